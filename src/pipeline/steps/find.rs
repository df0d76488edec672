//! Finds what to read: addresses in the question, the user's documents, and search results.

use url::Url;

use crate::{
    domain::{Event, Evidence, Hit, Page, Problem, Progress, Search, Source, Video, Within},
    net::DomainFilter,
    pipeline::{Aim, Asking},
    search::{Outcome, Query, Untried},
    text::{dates, terms},
};

#[derive(Default)]
pub struct Leads {
    /// Those that the question names come first.
    pub hits: Vec<Hit>,
    pub named: usize,
    pub documents: Vec<Evidence>,
    /// Pages that earlier turns read.
    pub reused: Vec<Evidence>,
    /// For when none of the search's hits can be read.
    pub untried: Option<Untried>,
    /// Of the hits of all providers together.
    pub most_pages: Option<usize>,
}

impl Leads {
    pub fn limit_pages(&mut self, most: usize) {
        self.hits.truncate(most);
        self.most_pages = Some(most);
    }

    pub fn is_empty(&self) -> bool {
        self.hits.is_empty() && self.documents.is_empty() && self.reused.is_empty()
    }
}

impl Asking<'_> {
    pub(in crate::pipeline) fn domains(&self) -> DomainFilter {
        DomainFilter {
            include: self.question.scope.include_domains.clone(),
            exclude: self.question.scope.exclude_domains.clone(),
        }
    }

    pub(in crate::pipeline) fn is_outside_the_period(&self, published: Option<jiff::civil::Date>) -> bool {
        self.question.scope.is_outside_the_period(published, dates::today())
    }

    pub(in crate::pipeline) async fn find(
        &self,
        named: &[Url],
        earlier: Vec<(Source, Page)>,
    ) -> Result<Leads, Problem> {
        let (found, reused) = tokio::join!(self.search(named), self.reusable(earlier));
        let mut leads = match found {
            Err(problem) if !reused.is_empty() => {
                let message = format!("{} Only this thread's pages were read.", problem.message);
                self.output.add_notice(Problem { message, ..problem });
                Leads::default()
            }
            found => found?,
        };
        leads.documents.retain(|document| !self.question.without.contains(&document.url));
        // "Summarise this page" is not about the pages before it.
        let is_wanted =
            |page: &Evidence| !self.is_only_about(named) || named.iter().any(|url| url.as_str() == page.url);
        leads.reused = reused.into_iter().filter(is_wanted).collect();
        Ok(leads)
    }

    /// Whether the person has said what to read.
    pub(in crate::pipeline) fn is_pointed(&self, named: &[Url]) -> bool {
        !named.is_empty() || self.aim == Aim::Whole
    }

    fn is_only_about(&self, named: &[Url]) -> bool {
        let least = if self.question.force_search { 1 } else { 3 };
        self.aim != Aim::Anywhere || (!named.is_empty() && terms::term_set(&self.words).len() < least)
    }

    fn wants_the_web(&self) -> bool {
        self.words.for_search().is_some()
            && self.aim == Aim::Anywhere
            && !self.providers.searcher.names(self.question.scope.focus).is_empty()
    }

    async fn search(&self, named: &[Url]) -> Result<Leads, Problem> {
        let mut leads =
            Leads { hits: named.iter().cloned().map(Hit::at).collect(), named: named.len(), ..Leads::default() };
        if self.is_only_about(named) && self.files.is_empty() {
            return Ok(leads);
        }
        if !self.wants_the_web() && self.shelves.is_empty() && named.is_empty() {
            let advice = match self.question.scope.within {
                Within::Documents => "Add files to a project and ask in it, or search the web.",
                _ => "Add a provider in Setup, set IBID_SEARCH or IBID_DOCS, or put a page's address in the question.",
            };
            return Err(Problem::new("no_search", format!("There is nowhere to search. {advice}")));
        }
        let (web, documents) = tokio::join!(self.search_web(), self.search_documents());
        let failures = [
            web.map(|found| {
                leads.hits.extend(found.hits.into_iter().filter(|hit| !named.contains(&hit.url)));
                leads.untried = found.untried;
            }),
            documents.map(|found| leads.documents = found),
        ];
        for problem in failures.into_iter().filter_map(Result::err) {
            if leads.is_empty() {
                return Err(problem);
            }
            self.output.add_notice(problem);
        }
        Ok(leads)
    }

    async fn search_web(&self) -> Result<Leads, Problem> {
        let Some(words) = self.words.for_search().filter(|_| self.wants_the_web()) else { return Ok(Leads::default()) };
        let (mut domains, operator) = (self.domains(), &self.pipeline.operator_domains);
        domains.exclude.extend_from_slice(&operator.exclude);
        if domains.include.is_empty() {
            domains.include.clone_from(&operator.include);
        }
        let (mut query, scope) = (Query::new(&words, self.pipeline.results), &self.question.scope);
        (query.focus, query.recency, query.domains) = (scope.focus, scope.period(dates::today()), domains);
        Ok(self.leads_in(self.providers.searcher.search(&query).await?, &query))
    }

    /// Asks the providers behind one whose pages could not be read. If they fail too, that is only noted.
    pub(super) async fn search_further(&self, untried: Untried) -> Leads {
        let query = untried.query().clone();
        self.output.progress(Progress::Searching);
        let outcome = self.providers.searcher.go_on(untried).await;
        self.leads_in(outcome.map_err(|problem| self.output.add_notice(problem)).unwrap_or_default(), &query)
    }

    fn leads_in(&self, outcome: Outcome, query: &Query) -> Leads {
        let operator = &self.pipeline.operator_domains;
        outcome.notices.into_iter().for_each(|notice| self.output.add_notice(notice));
        let mut found = Vec::new();
        for (provider, hits) in outcome.answers {
            let first = found.len();
            let (videos, pages): (Vec<_>, Vec<_>) =
                hits.iter().filter(|hit| operator.permits(&hit.url)).partition(|hit| hit.is_video);
            found.extend(pages.into_iter().cloned());
            let sites = found[first..].iter().map(|hit| Hit::site(&hit.url)).collect();
            self.output.emit(Event::Searched(Search {
                provider: provider.to_owned(),
                query: query.words().to_owned(),
                sites,
                videos: videos.into_iter().map(video).collect(),
            }));
        }
        Leads { hits: found, untried: outcome.untried, ..Leads::default() }
    }

    async fn search_documents(&self) -> Result<Vec<Evidence>, Problem> {
        if self.shelves.is_empty() {
            return Ok(Vec::new());
        }
        let failed =
            |cause: String| Problem::new("documents_failed", format!("Your documents could not be searched. {cause}"));
        let found = tokio::time::timeout(self.pipeline.search_timeout, self.retrieve()).await;
        let found = found
            .map_err(|_| failed("It took too long. Ask again.".to_owned()))?
            .map_err(|error| failed(error.to_string()))?;
        let sites = found.iter().filter_map(|evidence| evidence.metadata.site.clone()).collect();
        self.output.emit(Event::Searched(Search {
            provider: Search::DOCUMENTS.to_owned(),
            query: self.words.to_string(),
            sites,
            videos: Vec::new(),
        }));
        Ok(found)
    }
}

fn video(hit: &Hit) -> Video {
    let image = hit.image.as_ref().and_then(|image| Hit::picture_at(&hit.url, image));
    Video { url: hit.url.to_string(), title: hit.title.clone(), site: Hit::site(&hit.url), image }
}
