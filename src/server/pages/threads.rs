//! Reading a thread, by its own address or by a share link: the page, its exports and its sources.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::Body,
    extract::{FromRequestParts, Path},
    http::{header, request::Parts},
    response::{Html, IntoResponse},
    routing::get,
};
use futures::StreamExt;
use serde::Deserialize;
use tokio::task::block_in_place;

use super::{Page, Visit, html};
use crate::{
    app::{self, Refused},
    domain::{Answer, AnswerId, Collection, Id, Source, Status, Thread, ThreadId, Turn},
    export::Format,
    server::{Server, UNBUFFERED, error::Refusal},
    text::terms,
    ui::pages::{Site, View, reader, stream::StreamedPage, thread},
};

/// Proxies close a response that is silent for long, and a local model can be.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// All the text is laid out for each batch of events, so a long answer gets fewer batches and this share of a core.
const RENDERING_SHARE: u32 = 10;
const FREE_RENDERING: Duration = Duration::from_millis(1);
const NAMED_FILES: usize = 10;
const BLANK_ICON: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 14 14"><circle cx="7" cy="7" r="5" fill="none" stroke="#8a887f" stroke-width="1.5"/></svg>"##;

pub fn readable(root: &str) -> Router<Arc<Server>> {
    Router::new()
        .route(root, get(show))
        .route(&format!("{root}/export/{{format}}"), get(export))
        .route(&format!("{root}/answers/{{answer}}/sources/{{n}}"), get(source))
        .route(&format!("{root}/answers/{{answer}}/sources/{{n}}/icon"), get(icon))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Address {
    thread: ThreadId,
    token: Option<String>,
    format: String,
    answer: AnswerId,
    n: usize,
}

struct Reading {
    server: Arc<Server>,
    site: Site,
    address: Address,
    /// None for the reader of a share link.
    owner: Option<Visit>,
}

impl FromRequestParts<Arc<Server>> for Reading {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let Path(address) =
            Path::<Address>::from_request_parts(parts, server).await.map_err(|_| Refused::NotFound("page"))?;
        let owner = if address.token.is_none() { Some(Visit::from_request_parts(parts, server).await?) } else { None };
        Ok(Self { server: server.clone(), site: Site::from_request_parts(parts, server).await?, address, owner })
    }
}

impl Visit {
    async fn view(&self, thread: &ThreadId) -> Result<View, Refusal> {
        let root = format!("{}/threads/{thread}", self.site.base);
        let (mut attached, count) = self.app.collections.attached(&self.user, thread, NAMED_FILES).await?;
        attached.extend((count > attached.len()).then(|| format!("and {} more", count - attached.len())));
        let link = format!("{}/collections/{}", self.site.base, Collection::of_attachments(thread));
        let attached = (!attached.is_empty()).then(|| (attached.join(", "), link));
        Ok(View { site: self.site.clone(), root, choices: Some(self.choices().await?), attached })
    }

    /// The last answer that is being written is streamed, and any others are shown as far as they have come.
    pub(super) async fn thread(&self, id: &ThreadId) -> Page {
        let (mut thread, view) = (self.app.threads.get(&self.user, id).await?, self.view(id).await?);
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

impl Reading {
    fn token(&self) -> &str {
        self.address.token.as_deref().unwrap_or_default()
    }

    async fn thread(&self) -> Result<Thread, Refused> {
        match &self.owner {
            Some(visit) => visit.app.threads.get(&visit.user, &self.address.thread).await,
            None => self.server.app.threads.shared(self.token()).await.map(Thread::from),
        }
    }

    async fn view(&self) -> Result<View, Refusal> {
        match &self.owner {
            Some(visit) => visit.view(&self.address.thread).await,
            None => Ok(View {
                site: self.site.clone(),
                root: format!("{}/shared/{}", self.site.base, self.token()),
                choices: None,
                attached: None,
            }),
        }
    }

    async fn source(&self) -> Result<(Answer, Source), Refused> {
        let Turn { answer, .. } = match &self.owner {
            Some(visit) => visit.app.threads.turn(&visit.user, &self.address.answer).await?,
            None => {
                let mut turns = self.thread().await?.turns.into_iter();
                turns.find(|turn| turn.answer.id == self.address.answer).ok_or(Refused::NotFound("shared answer"))?
            }
        };
        let source = answer.source(self.address.n).cloned().ok_or(Refused::NotFound("source"))?;
        Ok((answer, source))
    }
}

async fn show(reading: Reading) -> Page {
    if let Some(visit) = &reading.owner {
        return visit.thread(&reading.address.thread).await;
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
    let words = terms::words(&thread.title)
        .map(terms::folded)
        .filter(|word| word.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    let name = ["ibid".to_owned()].into_iter().chain(words.take(8)).collect::<Vec<_>>().join("-");
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}.{extension}\"")),
    ];
    Ok((headers, block_in_place(|| format.write(&thread))).into_response())
}

async fn source(reading: Reading) -> Page {
    let ((answer, source), view) = (reading.source().await?, reading.view().await?);
    let page = reading.server.app.threads.page_as_read(&answer, &source).await?;
    html(block_in_place(|| reader::source(&view, &answer, &source, &page)))
}

async fn icon(reading: Reading) -> Page {
    let (answer, source) = reading.source().await?;
    let icon = match source.url.parse() {
        Ok(url) => reading.server.app.pipeline.library.icon(&url).await,
        Err(_) => None,
    };
    let (media_type, bytes) =
        icon.map_or(("image/svg+xml", BLANK_ICON.into()), |icon| (icon.media_type, icon.bytes.to_vec()));
    let keeping = if answer.id.is_private() { "no-store" } else { "private, max-age=86400" };
    Ok(([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, keeping)], bytes).into_response())
}
