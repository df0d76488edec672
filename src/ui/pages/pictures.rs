//! The strip under an answer: its cited pages' own pictures, and videos. The browser gets every picture from ibid.

use std::collections::HashSet;

use leptos::prelude::*;

use super::{
    Html, ToHtml, View,
    icons::{self, icon},
};
use crate::domain::{Answer, Kind, Source, Status};

const MOST_PICTURES: usize = 4;

/// Pages about code have only decoration to show.
fn is_helped(answer: &Answer) -> bool {
    answer.status == Status::Answered
        && matches!(answer.kind, Kind::Question | Kind::Document)
        && !answer.text.contains("```")
}

pub fn strip(view: &View, answer: &Answer) -> Html {
    if !view.shows_pictures || !is_helped(answer) {
        return ().html();
    }
    let (root, mut seen) = (format!("{}/answers/{}", view.root, answer.id), HashSet::new());
    let is_shown =
        |source: &&Source| answer.cites(source.n) && source.image.clone().is_some_and(|image| seen.insert(image));
    let pictures = answer.sources.iter().filter(is_shown).take(MOST_PICTURES).map(|source| {
        let caption = view! { <span class="number">{source.n}</span><span>{source.site.clone()}</span> };
        tile(&source.url, &source.title, format!("{root}/sources/{}/picture", source.n), caption.html(), false)
    });
    let videos = answer.videos().iter().enumerate().map(|(n, video)| {
        let caption = view! { <span>{format!("Video · {}", video.site)}</span> };
        tile(&video.url, &video.title, format!("{root}/videos/{}/picture", n + 1), caption.html(), true)
    });
    let tiles: Vec<Html> = pictures.chain(videos).collect();
    (!tiles.is_empty()).then(|| view! { <ul class="pictures" aria-label="Pictures and videos">{tiles}</ul> }).html()
}

/// Its size is fixed, so nothing moves when its picture comes or fails to.
fn tile(link: &str, title: &str, picture: String, caption: Html, is_video: bool) -> Html {
    view! {
        <li class=if is_video { "video" } else { "picture" }>
            <a href=link.to_owned() target="_blank" rel="noopener noreferrer">
                <span class="still">{icon(if is_video { icons::PLAY } else { icons::PICTURE })}<img src=picture alt="" loading="lazy" decoding="async" /></span>
                <span class="title" dir="auto">{title.to_owned()}</span>
                <span class="byline">{caption}</span>
            </a>
        </li>
    }
    .html()
}
