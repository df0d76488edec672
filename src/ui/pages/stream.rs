//! A running answer as HTML that only ever grows, for browsers without the island.
//! What must disappear later, such as old progress lines, is hidden by the style sheet.

use std::ops::Range;

use leptos::prelude::*;

use super::{ToHtml, View, outcome, render, thread};
use crate::{
    domain::{Event, Mode, Settled, Thread, Turn},
    ui::{
        answer,
        layout::{self, Block},
        prose,
    },
};

/// The id of the element that holds the streamed HTML.
const STREAMED: &str = "streamed";
const GAP: &str = "<slot></slot>";
/// The style sheet hides the text before it.
const RESET: &str = r#"<div class="reset"></div>"#;

pub struct StreamedPage {
    view: View,
    turn: Turn,
    settled: Settled,
    /// The blocks that are open, if the text has begun.
    open: Option<Vec<Block>>,
    /// Whether a sentence has had its mark changed since it was sent.
    is_stale: bool,
    closing: String,
}

impl StreamedPage {
    /// The page, and the HTML with which it begins.
    pub fn begin(view: View, thread: &Thread, turn: Turn, page: &str) -> (Self, String) {
        let (site, id) = (&view.site, &turn.answer.id);
        let button = |action| answer::action_button(site.posting(&format!("/answers/{id}/{action}")), action, drop);
        let whole = thread::with_live_turn(&view, thread, Some(id), || {
            let boot = site
                .has_bundle
                .then(|| view! { <script type="module" async src=format!("{}/boot.js", site.assets)></script> });
            let island = (thread::island(site, id, STREAMED, page), boot);
            view! { {island}<div class="answer" id=STREAMED>{button("stop")}{(turn.question.mode == Mode::Research).then(|| button("now"))}{leptos::html::slot()}</div> }.html()
        });
        let (opening, closing) = whole.rsplit_once(GAP).unwrap_or((&whole, ""));
        (
            Self { view, turn, settled: Settled::default(), open: None, is_stale: false, closing: closing.to_owned() },
            opening.to_owned(),
        )
    }

    /// Text that comes together is laid out once.
    pub fn push(&mut self, events: &[Event]) -> String {
        let is_text = |event: &Event| matches!(event, Event::Text { .. } | Event::Sentence(_));
        let groups = events.chunk_by(|a, b| is_text(a) && is_text(b));
        groups
            .map(|group| {
                let fresh = group.iter().map(|event| self.settled.apply(event)).reduce(|a, b| a.start..b.end);
                self.text(fresh.unwrap_or_default()) + &self.around_text(&group[0])
            })
            .collect()
    }

    fn text(&mut self, fresh: Range<usize>) -> String {
        let mut html = String::new();
        if !fresh.is_empty() {
            let answer = &self.settled.answer;
            let open = self.open.get_or_insert_with(|| {
                html.push_str(r#"<div class="prose">"#);
                Vec::new()
            });
            for segment in layout::segments(&answer.sentences, answer.is_written())
                .iter()
                .filter(|segment| fresh.contains(&segment.sentence))
            {
                move_to(open, &segment.blocks, &prose::heading_id(answer, segment), &mut html);
                html += &render(|| prose::segment(answer, segment));
            }
        }
        html
    }

    fn around_text(&mut self, event: &Event) -> String {
        let mut html = String::new();
        match event {
            Event::Progress(progress) if self.open.is_none() => html += &render(|| answer::progress(Some(progress))),
            Event::Plan { steps } if self.open.is_none() => html += &render(|| answer::plan(steps)),
            // A report or an audit gains sources as it goes, and has them all in its evidence at the end.
            Event::Sources { .. } if self.open.is_some() && self.turn.question.mode != Mode::Quick => {}
            Event::Sources { sources } => html = self.close_text() + &render(|| answer::source_cards(sources)),
            Event::Reset => html = self.close_text() + RESET,
            Event::Verdict(_) => self.is_stale = true,
            Event::Done(answer) => {
                if self.is_stale {
                    html = self.close_text()
                        + RESET
                        + &render(|| view! { <div class="prose">{prose::prose(answer)}</div> }.html());
                }
                self.turn.answer = (**answer).clone();
                html += &(self.close_text() + &render(|| outcome::outcome(&self.view, &self.turn)));
            }
            _ => {}
        }
        html
    }

    pub fn end(mut self) -> String {
        self.close_text() + &self.closing
    }

    fn close_text(&mut self) -> String {
        let mut html = String::new();
        if let Some(mut open) = self.open.take() {
            move_to(&mut open, &[], "", &mut html);
            html.push_str("</div>");
        }
        html
    }
}

/// `id` is for a heading, if one is opened.
fn move_to(open: &mut Vec<Block>, wanted: &[Block], id: &str, html: &mut String) {
    let shared = open.iter().zip(wanted).take_while(|(a, b)| a == b).count();
    for block in open.drain(shared..).rev() {
        html.push_str(&format!("</{}>", block.tag));
        html.extend((block.tag == "table").then(|| render(prose::table_copier) + "</div>"));
    }
    for block in &wanted[shared..] {
        let (around, own) = match (block.tag, block.start) {
            ("ol", Some(start)) => ("", format!(r#" start="{start}""#)),
            ("h2" | "h3", _) => ("", format!(r#" id="{id}""#)),
            ("table", _) => (r#"<div class="table">"#, r#" tabindex="0""#.to_owned()),
            _ => ("", String::new()),
        };
        let direction = if open.is_empty() { r#" dir="auto""# } else { "" };
        html.push_str(&format!("{around}<{}{own}{direction}>", block.tag));
        open.push(*block);
    }
}
