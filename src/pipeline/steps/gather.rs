//! Reads the pages at once, and ranks them. Past their time, only weak evidence is a reason to wait for the slow ones.
//! If none of a provider's pages can be read, those of the next are.

use std::{sync::Arc, time::Duration};

use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use percent_encoding::percent_decode_str;
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::{
    chunk,
    domain::{BlockKind, Evidence, Hit, Metadata, Origin, Page, PageRead, Problem, Progress, Reference, Skip},
    fetch::FetchError,
    pipeline::{
        Aim, Asking, Findings,
        library::{Read, ReadError},
        steps::{find::Leads, waiting::Waiting},
    },
    rank::{Relevance, copies},
    search::Untried,
};

/// A pause in arrivals this long is used to rank what is there.
const LULL: Duration = Duration::from_millis(60);
const LEAST_SNIPPET_BYTES: usize = 30;

/// What has been read so far.
struct Pile<'a> {
    asking: &'a Asking<'a>,
    /// Those of one provider, after so many that the question named.
    hits: Vec<Hit>,
    named: usize,
    has_search_page: bool,
    started: Instant,
    waiting: Waiting,
    pages: Vec<Evidence>,
    snippets: Vec<Evidence>,
    unreadable: usize,
}

impl Asking<'_> {
    pub(in crate::pipeline) async fn gather(&self, leads: Leads) -> Result<Findings, Problem> {
        let Leads { hits, named, documents, reused, mut untried, most_pages } = leads;
        let reused_urls: Vec<String> = reused.iter().map(|page| page.url.clone()).collect();
        let (has_documents, ranker) = (!documents.is_empty(), self.ranker());
        let mut tried: Vec<Url> = hits.iter().map(|hit| hit.url.clone()).collect();
        let mut pile = Pile::of(self, hits, named, [documents, reused].concat(), has_documents);
        pile.read().await;
        while let Some(next) = untried.take().filter(Untried::has_time) {
            let room = most_pages.map_or(usize::MAX, |most| most.saturating_sub(tried.len()));
            if room == 0 || !pile.needs_another_provider().await {
                break;
            }
            let mut further = self.search_further(next).await;
            // A page that could not be fetched may come with its text this time.
            let is_new = |hit: &Hit| !tried.contains(&hit.url) || (hit.text.is_some() && !pile.has(&hit.url));
            further.hits.retain(is_new);
            further.hits.truncate(room);
            tried.extend(further.hits.iter().map(|hit| hit.url.clone()));
            untried = further.untried;
            let Pile { pages, snippets, unreadable, .. } = pile;
            pile = Pile { snippets, unreadable, ..Pile::of(self, further.hits, 0, pages, has_documents) };
            pile.read().await;
        }
        pile.snippets.retain(|snippet| pile.pages.iter().all(|page| page.url != snippet.url));
        let read = pile.pages.iter().map(|page| PageRead {
            url: page.url.clone(),
            passages: page.document.passages.len(),
            reused: reused_urls.contains(&page.url),
        });
        self.output.read(read.collect());
        self.output.progress(Progress::Ranking);
        let has_pages = !pile.pages.is_empty();
        let mut evidence = [pile.pages, pile.snippets].concat();
        // Two drafts of one text may be just what is to be compared.
        match self.aim {
            Aim::Anywhere => evidence = copies::merge(&self.words, evidence),
            Aim::Within | Aim::Whole => evidence.sort_by_key(|text| text.rank),
        }
        let mut ranking = ranker.rank(self.subject(), &evidence).await;
        if !self.has_attachments() {
            ranking.drop_stray_documents(&evidence);
        }
        if !has_pages && pile.unreadable > 0 && ranking.relevance < Relevance::Fair {
            return Err(Problem::new(
                "pages_unreadable",
                "None of the pages could be read. See why under skipped pages, then ask again or in other words.",
            ));
        }
        Ok(Findings { evidence, ranking, parts: Vec::new() })
    }
}

impl<'a> Pile<'a> {
    fn of(asking: &'a Asking<'a>, hits: Vec<Hit>, named: usize, mut pages: Vec<Evidence>, has_documents: bool) -> Self {
        let (mut ranks, mut has_search_page) = (Vec::new(), false);
        for (rank, hit) in hits.iter().enumerate() {
            match pages.iter_mut().find(|page| page.url == hit.url.as_str()) {
                Some(page) => {
                    page.rank = rank;
                    has_search_page |= rank >= named;
                }
                None => ranks.push(rank),
            }
        }
        let (waiting, started) = (Waiting::new(ranks, hits.len(), named, has_documents), Instant::now());
        Self { asking, hits, named, has_search_page, started, waiting, pages, snippets: Vec::new(), unreadable: 0 }
    }

    async fn read(&mut self) {
        let (pipeline, started) = (self.asking.pipeline, self.started);
        let mut reads = FuturesUnordered::new();
        for &rank in &self.waiting.ranks {
            reads.push(pipeline.library.start(&self.hits[rank]).map(move |read| (rank, read)));
        }
        let mut relevance = None;
        self.report();
        while !self.waiting.ranks.is_empty() {
            let extra_times = self.waiting.ranks.iter().map(|&rank| pipeline.library.extra_time(&self.hits[rank].url));
            let deadline = started + pipeline.page_timeout + extra_times.max().unwrap_or_default();
            if let Ok(Some((rank, read))) = timeout_at(deadline.min(Instant::now() + LULL), reads.next()).await {
                if self.add(rank, read) {
                    relevance = None;
                }
                self.report();
                continue;
            }
            let now = Instant::now();
            let may_leave =
                self.waiting.may_end(now - started, |rank| pipeline.library.is_parsing(&self.hits[rank].url));
            let is_worth_ranking = may_leave || (self.waiting.has_half() && pipeline.models.is_idle());
            if now < deadline && relevance.is_none() && is_worth_ranking {
                relevance = Some(self.relevance().await);
                // Pages may have come meanwhile.
                if let Some(Some((rank, read))) = reads.next().now_or_never() {
                    self.add(rank, read);
                    relevance = None;
                }
            }
            if now >= deadline || (may_leave && relevance == Some(Relevance::Strong)) {
                break;
            }
        }
        for rank in self.waiting.ranks.clone() {
            self.add(rank, Err(FetchError::Timeout.into()));
        }
    }

    async fn relevance(&self) -> Relevance {
        let pages = copies::merge(&self.asking.words, self.pages.clone());
        self.asking.ranker().rank(self.asking.subject(), &pages).await.relevance
    }

    /// Not if documents, named pages or the thread's pages answer well enough.
    async fn needs_another_provider(&self) -> bool {
        !self.has_search_page && (self.pages.is_empty() || self.relevance().await < Relevance::Strong)
    }

    fn has(&self, url: &Url) -> bool {
        self.pages.iter().any(|page| page.url == url.as_str())
    }

    fn report(&self) {
        if !self.hits.is_empty() {
            self.asking.output.progress(Progress::Reading {
                done: self.hits.len() - self.waiting.ranks.len(),
                total: self.hits.len(),
            });
        }
    }

    /// Whether it gave a page.
    fn add(&mut self, rank: usize, read: Result<Read, ReadError>) -> bool {
        let is_page = self.take(rank, read);
        self.has_search_page |= is_page && rank >= self.named;
        self.waiting.ended(rank, self.started.elapsed(), !self.pages.is_empty());
        is_page
    }

    fn take(&mut self, rank: usize, read: Result<Read, ReadError>) -> bool {
        let hit = &self.hits[rank];
        let is_left_out = |url: &Url| self.asking.question.without.iter().any(|left| left == url.as_str());
        let reason = match read {
            _ if is_left_out(&hit.url) || read.as_ref().is_ok_and(|read| is_left_out(&read.url)) => {
                "left out, as you asked".to_owned()
            }
            Ok(read) => {
                let page = evidence(hit, rank, &read, Origin::Page);
                if !self.asking.domains().permits(&read.url) {
                    "it leads to a site outside the domain filter".to_owned()
                } else if let Some(published) =
                    page.metadata.published.filter(|day| self.asking.is_outside_the_period(Some(*day)))
                {
                    format!("published on {published}, outside the period asked for")
                } else {
                    self.pages.push(page);
                    return true;
                }
            }
            Err(error) => {
                self.unreadable += 1;
                if !error.is_forbidden()
                    && !self.asking.is_outside_the_period(hit.published)
                    && hit.snippet.len() >= LEAST_SNIPPET_BYTES
                {
                    let mut page = Page::default();
                    page.push(BlockKind::Paragraph, &hit.snippet, None);
                    self.snippets.push(evidence(
                        hit,
                        rank,
                        &Read::now(hit.url.clone(), Arc::new(chunk::chunk(page))),
                        Origin::Snippet,
                    ));
                }
                error.to_string()
            }
        };
        self.asking.output.skipped(Skip { url: hit.url.to_string(), reason });
        false
    }
}

/// What the page says of itself comes first, then what the provider said of it.
fn evidence(hit: &Hit, rank: usize, read: &Read, origin: Origin) -> Evidence {
    let (own, host) = (read.document.page.metadata.clone(), Hit::site(&read.url));
    // Text that a provider sent has no title of its own, only a first heading.
    let titles = if hit.text.is_some() { [&hit.title, &own.title] } else { [&own.title, &hit.title] };
    let doi = Hit::site(&hit.url).ends_with("doi.org").then(|| percent_decode_str(hit.url.path()).decode_utf8_lossy());
    let metadata = Metadata {
        title: titles.into_iter().find(|title| !title.is_empty()).unwrap_or(&host).clone(),
        author: own.author.or_else(|| hit.author.clone()),
        published: own.published.or(hit.published),
        reference: own.reference.or(&hit.reference).or(&Reference::new([], None, doi.as_deref())),
        image: own.image.as_ref().or(hit.image.as_ref()).and_then(|image| Hit::picture_at(&read.url, image)),
        // A page can claim any name, so readers are shown where it really is.
        site: Some(host),
    };
    Evidence {
        fetched: read.fetched,
        rank,
        ..Evidence::new(read.url.to_string(), origin, metadata, read.document.clone())
    }
}
