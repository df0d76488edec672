//! Reading a thread, by its own address, in a project or by a share link: its page, exports, sources and pictures.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::Path,
    http::{StatusCode, header},
    response::{Html, IntoResponse, Redirect},
    routing::get,
};
use futures::StreamExt;
use serde::Deserialize;
use tokio::task::block_in_place;

use super::{
    Page, Visit, html,
    reading::{Reader, Reading},
};
use crate::{
    app::{self, Refused},
    domain::{Answer, AnswerId, Id, Origin, Status, ThreadId, Turn},
    export::{self, Format},
    fetch::Image,
    server::{Server, UNBUFFERED, body::Filled, download},
    ui::pages::{View, reader, stream::StreamedPage, thread},
};

/// Proxies close a response that is silent for long, and a local model can be.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// All the text is laid out for each batch of events, so a long answer gets fewer batches and this share of a core.
const RENDERING_SHARE: u32 = 10;
const FREE_RENDERING: Duration = Duration::from_millis(1);
/// The page's script knows it by its width.
const BLANK_PICTURE: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>"#;
const BLANK_ICON: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 14 14"><circle cx="7" cy="7" r="5" fill="none" stroke="#8a887f" stroke-width="1.5"/></svg>"##;

pub fn readable(root: &str) -> Router<Arc<Server>> {
    Router::new()
        .route(root, get(show))
        .route(&format!("{root}/export/{{format}}"), get(export))
        .route(&format!("{root}/answers/{{answer}}/sources/{{n}}"), get(source))
        .route(&format!("{root}/answers/{{answer}}/sources/{{n}}/icon"), get(icon))
        .route(&format!("{root}/answers/{{answer}}/sources/{{n}}/picture"), get(picture))
        .route(&format!("{root}/answers/{{answer}}/videos/{{n}}/picture"), get(still))
}

impl Visit {
    /// The last answer that is being written is streamed, and any others are shown as far as they have come.
    pub(super) async fn thread(&self, id: &ThreadId, may_fold: bool) -> Page {
        let (mut thread, view) = (self.app.threads.get(&self.user, id).await?, self.view(id).await?);
        let view = View { site: self.framed().await?, may_fold, ..view };
        let is_running = |turn: &Turn| turn.answer.status == Status::Running;
        let open = thread.versions().map(|(turn, _)| turn).filter(|turn| is_running(turn)).last().cloned();
        for turn in thread.turns.iter_mut().filter(|turn| is_running(turn)) {
            turn.answer = self.app.answers.follow(&self.user, &turn.answer.id).await?.answer();
        }
        let Some(turn) = open else { return html(block_in_place(|| thread::page(&view, &thread))) };
        let mut batches = self.app.answers.follow(&self.user, &turn.answer.id).await?.batches().boxed();
        let (load, mut takeovers) = (app::new_id(), self.server.takeovers.subscribe());
        let (mut page, opening) = block_in_place(|| StreamedPage::begin(view, &thread, turn, &load));
        let chunks = async_stream::stream! {
            yield opening;
            loop {
                tokio::select! {
                    events = batches.next() => {
                        let (Some(events), started) = (events, Instant::now()) else { break };
                        let (html, took) = block_in_place(|| (page.push(&events), started.elapsed()));
                        yield html;
                        if took > FREE_RENDERING {
                            tokio::time::sleep(took * RENDERING_SHARE).await;
                        }
                    }
                    taken = takeovers.recv() => if taken.as_ref() == Ok(&load) { break },
                    () = tokio::time::sleep(KEEP_ALIVE) => yield "<!---->".to_owned(),
                }
            }
            yield page.end();
        };
        Ok(([UNBUFFERED], Html(Body::from_stream(chunks.map(Ok::<_, Infallible>)))).into_response())
    }
}

#[derive(Deserialize)]
struct Shown {
    all: Option<String>,
}

async fn show(reading: Reading, Filled(shown): Filled<Shown>) -> Page {
    if let Reader::Owner(visit) = &reading.reader {
        let id = &reading.address.thread;
        let page = visit.thread(id, shown.all.is_none()).await;
        // People send each other the address that they see.
        if page.as_ref().is_err_and(|refusal| refusal.status == StatusCode::NOT_FOUND)
            && let Some(project) = visit.app.projects.showing(&visit.user, id).await?
        {
            return visit.redirect(&format!("/projects/{project}/threads/{id}"));
        }
        return page;
    }
    let (thread, view) = (reading.thread().await?, reading.view().await?);
    html(block_in_place(|| thread::page(&view, &thread)))
}

pub async fn finished(visit: Visit, Path(id): Path<AnswerId>) -> Page {
    let mut turn = visit.app.threads.turn(&visit.user, &id).await?;
    // An answer that could not be saved is still in memory.
    if turn.answer.status == Status::Running {
        turn.answer = visit.app.answers.follow(&visit.user, &id).await?.answer();
    }
    let view = visit.view(&turn.answer.thread).await?;
    html(block_in_place(|| thread::fragment(&view, &turn)))
}

pub async fn related(visit: Visit, Path(id): Path<AnswerId>) -> Page {
    let turn = visit.app.answers.related(&visit.user, &id).await?;
    html(thread::related(&visit.view(&turn.answer.thread).await?, &turn))
}

async fn export(reading: Reading) -> Page {
    let known = Format::ALL.into_iter().find(|(_, extension, ..)| *extension == reading.address.format);
    let ((format, extension, _, media_type), thread) =
        (known.ok_or(Refused::NotFound("format"))?, reading.thread().await?);
    // A file is read away from the server, so its links to documents must name the host.
    let thread = if format == Format::Json { thread } else { thread.rebased(&reading.site.url) };
    let name = format!("{}.{extension}", export::file_name(&thread.title));
    Ok(download::of(&name, media_type, block_in_place(|| format.write(&thread))))
}

async fn source(reading: Reading) -> Page {
    let (answer, view) = (reading.answer().await?, reading.view().await?);
    let source = reading.source_of(&answer)?;
    // The file may have been changed or removed since, to keep its former text from just this reader.
    if source.origin == Origin::Document && !matches!(reading.reader, Reader::Owner(_)) {
        return Ok(Redirect::to(source.passages.first().map_or(&source.url, |it| &it.link)).into_response());
    }
    let page = reading.server.app.threads.page_as_read(&answer, source).await?;
    html(block_in_place(|| reader::source(&view, &answer, source, &page)))
}

async fn icon(reading: Reading) -> Page {
    let answer = reading.answer_alone().await?;
    let icon = match reading.source_of(&answer)?.url.parse() {
        Ok(url) => reading.server.app.pipeline.library.icon(&url).await,
        Err(_) => None,
    };
    image(&answer, icon, BLANK_ICON)
}

async fn picture(reading: Reading) -> Page {
    let answer = reading.answer_alone().await?;
    picture_at(&reading, &answer, reading.source_of(&answer)?.image.as_ref()).await
}

async fn still(reading: Reading) -> Page {
    let answer = reading.answer_alone().await?;
    let video = answer.videos().get(reading.address.n.wrapping_sub(1)).ok_or(Refused::NotFound("video"))?;
    picture_at(&reading, &answer, video.image.as_ref()).await
}

/// Only an address that is stored with an answer is fetched, so ibid is nobody's proxy.
async fn picture_at(reading: &Reading, answer: &Answer, address: Option<&String>) -> Page {
    let app = &reading.server.app;
    let picture = match address.filter(|_| app.settings.fetch.pictures).map(|address| address.parse()) {
        Some(Ok(url)) => app.pipeline.library.picture(url).await,
        _ => None,
    };
    image(answer, picture, BLANK_PICTURE)
}

fn image(answer: &Answer, found: Option<Image>, blank: &'static str) -> Page {
    let keeping = match found {
        _ if answer.id.is_private() => "no-store",
        Some(_) => "private, max-age=86400",
        None => "private, max-age=600",
    };
    let (media_type, bytes) =
        found.map_or(("image/svg+xml", Bytes::from(blank)), |image| (image.media_type, Bytes::from_owner(image.bytes)));
    Ok(([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, keeping)], bytes).into_response())
}
