//! Finds the user's documents that bear on a question. Their passages are then ranked with those from the web.

use std::{collections::HashMap, sync::Arc, time::Duration};

use crate::{
    domain::{Collection, Document, Evidence, Metadata, NoticeCode, Origin, links, privacy::Reach},
    models::{EmbedderKind, chat::Picture},
    pipeline::{Aim, Asking, Findings},
    store::{self, DocumentRef, Matches, Probe, Store, Stored},
    text,
};

const PASSAGES: usize = 40;
/// The closest passages by meaning go to the reranker whatever words they have.
const KEPT_BY_MEANING: usize = 10;
const LEAST_COSINE: f32 = 0.2;
const MOST_PICTURES: usize = 4;
const FUSION_OFFSET: f32 = 10.0;
/// So many are read for every question. Any more are searched, as a collection is.
const ATTACHED_FILES: usize = 50;
/// A file that came with the question is worth waiting for.
const ATTACHMENT_PATIENCE: Duration = Duration::from_secs(6);

/// Collections that the asker may search, and the store that holds them. Nothing else can be retrieved.
pub struct Shelf {
    pub store: Store,
    pub collections: Vec<Collection>,
}

struct Candidate<'a> {
    shelf: &'a Shelf,
    place: Arc<DocumentRef>,
    score: f32,
    similar: Vec<(usize, f32)>,
}

impl Shelf {
    pub fn attachments(&self) -> Option<&Collection> {
        self.collections.iter().find(|collection| collection.thread.is_some())
    }

    /// None if the collection is on none of the shelves.
    pub fn reach_of(shelves: &[Self], id: &str) -> Option<Reach> {
        shelves.iter().flat_map(|shelf| &shelf.collections).find(|each| *each.id == *id).map(Collection::reach)
    }

    /// The addresses of those that can be read. If the store fails, retrieving will say so.
    pub async fn attached_files(shelves: &[Self], base: &str) -> Vec<String> {
        let mut urls = Vec::new();
        for (shelf, attached) in shelves.iter().filter_map(|shelf| Some((shelf, shelf.attachments()?))) {
            let files = shelf.store.documents(&attached.id, 0, ATTACHED_FILES).await.unwrap_or_default();
            let readable = files.into_iter().filter(|file| file.error.is_none());
            urls.extend(readable.map(|file| links::document_url(base, &attached.id, &file.path)));
        }
        urls
    }

    /// Gives the attached documents, and the collections as they are once those have been embedded.
    async fn await_attachments(&self, patience: Duration) -> Stored<(Vec<DocumentRef>, Vec<Collection>)> {
        let (mut places, mut collections) = (Vec::new(), self.collections.clone());
        let Some(attached) = collections.iter_mut().find(|collection| collection.thread.is_some()) else {
            return Ok((places, collections));
        };
        let started = tokio::time::Instant::now();
        while started.elapsed() < patience && self.store.pending_in(&[&attached.id]).await? > 0 {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        self.store.refresh(attached).await?;
        for summary in self.store.documents(&attached.id, 0, ATTACHED_FILES + 1).await? {
            let found = self.store.document_at(&attached.id, &summary.path).await?;
            places.extend(found.map(|(id, stamp)| DocumentRef {
                id,
                collection: attached.id.to_string(),
                path: summary.path,
                stamp,
            }));
        }
        Ok((places, collections))
    }
}

impl Asking<'_> {
    /// Best first, with the attached files besides.
    pub(in crate::pipeline) async fn retrieve(&self) -> Stored<Vec<Evidence>> {
        let probe = self.probe().await;
        let (mut candidates, mut pending): (HashMap<String, Candidate>, _) = (HashMap::new(), 0);
        let mut most = self.pipeline.results;
        for shelf in self.shelves {
            // What is read whole need not have been embedded.
            let patience = if self.aim == Aim::Whole { Duration::ZERO } else { ATTACHMENT_PATIENCE };
            let (mut attached, mut collections) = shelf.await_attachments(patience).await?;
            collections.retain(|each| self.aim == Aim::Anywhere || (self.aim == Aim::Within && each.thread.is_some()));
            if self.aim == Aim::Whole && attached.len() > ATTACHED_FILES {
                let message = format!(
                    "Only the first {ATTACHED_FILES} attached files were read. Ask about the others by their subject."
                );
                self.output.notice(NoticeCode::AttachmentsUnread, message);
            }
            attached.truncate(ATTACHED_FILES);
            most += attached.len();
            let Matches { by_words, mut by_meaning } = shelf.store.search(&collections, probe.clone()).await?;
            by_meaning.retain(|found| found.score >= LEAST_COSINE);
            let mut add = |place: Arc<DocumentRef>, score: f32, similar: Option<(usize, f32)>| {
                let new = Candidate { shelf, place, score: 0.0, similar: Vec::new() };
                let candidate = candidates.entry(new.place.id.clone()).or_insert(new);
                candidate.score += score;
                candidate.similar.extend(similar);
            };
            attached.into_iter().for_each(|place| add(Arc::new(place), 1.0, None));
            for (list, is_by_meaning) in [(by_words, false), (by_meaning, true)] {
                for (rank, found) in list.iter().enumerate() {
                    // A document counts by its best passage in each list, so that length alone does not win.
                    let is_best = list[..rank].iter().all(|other| other.document.id != found.document.id);
                    let similar = (is_by_meaning && rank < KEPT_BY_MEANING).then_some((found.passage, found.score));
                    add(found.document.clone(), f32::from(is_best) / (FUSION_OFFSET + rank as f32), similar);
                }
            }
            let ids: Vec<&str> = collections.iter().map(|collection| &*collection.id).collect();
            pending += shelf.store.pending_in(&ids).await?;
        }
        if pending > 0 {
            let message =
                format!("{pending} of your documents are still being indexed, and were searched by keywords only.");
            self.output.notice(NoticeCode::DocumentsIndexing, message);
        }
        let mut candidates: Vec<Candidate> = candidates.into_values().collect();
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.place.path.cmp(&b.place.path)));
        candidates.truncate(most);
        let mut found = Vec::new();
        for Candidate { shelf, place, similar, .. } in candidates {
            if let Some(document) = shelf.store.content(&place.id, &place.stamp).await? {
                let reach = Shelf::reach_of(self.shelves, &place.collection).unwrap_or(Origin::Document.reach());
                found.push(Evidence { rank: found.len(), similar, reach, ..self.evidence_of(&place, document) });
            }
        }
        if self.aim != Aim::Anywhere {
            let place = |file: &Evidence| self.files.iter().position(|url| *url == file.url);
            found.retain(|file| place(file).is_some());
            found.iter_mut().for_each(|file| file.rank = place(file).unwrap_or_default());
        }
        Ok(found)
    }

    /// The attached pictures among the sources, each with its number.
    pub(in crate::pipeline) async fn pictures(&self, sources: &[Evidence]) -> Vec<(usize, Picture)> {
        let mut pictures = Vec::new();
        let Some((shelf, attached)) = self.shelves.iter().find_map(|shelf| Some((shelf, shelf.attachments()?))) else {
            return pictures;
        };
        let is_attached =
            |source: &Evidence| links::document_at(&source.url).is_some_and(|(id, _)| *id == *attached.id);
        for (source, n) in sources.iter().zip(1..).filter(|(source, _)| is_attached(source)) {
            let path = source.metadata.site.as_deref().unwrap_or_default();
            if Picture::kind(path).is_some() && pictures.len() < MOST_PICTURES {
                let bytes = shelf.store.upload(&attached.id, path).await.ok().flatten();
                pictures.extend(
                    bytes.and_then(|bytes| Picture::new(path, &bytes, source.reach)).map(|picture| (n, picture)),
                );
            }
        }
        pictures
    }

    pub(in crate::pipeline) fn has_attachments(&self) -> bool {
        self.shelves.iter().any(|shelf| shelf.attachments().is_some())
    }

    pub(in crate::pipeline) fn is_led_by_an_attachment(&self, findings: &Findings) -> bool {
        let best = findings
            .ranking
            .passages
            .first()
            .and_then(|best| links::document_at(&findings.evidence[best.evidence].url));
        best.is_some_and(|(id, _)| {
            self.shelves.iter().filter_map(Shelf::attachments).any(|attached| *attached.id == *id)
        })
    }

    /// Without an embedder only keywords are used, and ranking will say why.
    async fn probe(&self) -> Probe {
        let (models, question) = (&self.pipeline.models, text::first_chars(&self.words, 400));
        let is_multilingual = self.shelves.iter().flat_map(|shelf| &shelf.collections).any(|each| each.is_multilingual);
        let mut vectors = Vec::new();
        for (kind, is_wanted) in EmbedderKind::ALL.into_iter().zip([self.brief.language.is_english(), is_multilingual])
        {
            if is_wanted && let Ok(embeddings) = models.embed(kind, vec![question.to_owned()]).await {
                vectors.push((models.embedder_name(kind).to_owned(), store::quantised(&embeddings[0])));
            }
        }
        Probe { terms: self.brief.language.telling_terms(question).into_iter().collect(), vectors, count: PASSAGES }
    }

    fn evidence_of(&self, place: &DocumentRef, document: Arc<Document>) -> Evidence {
        let (own, path) = (document.page.metadata.clone(), place.path.clone());
        let title = if own.title.is_empty() { path.clone() } else { own.title };
        let url = links::document_url(&self.pipeline.base_path, &place.collection, &path);
        Evidence::new(url, Origin::Document, Metadata { title, site: Some(path), image: None, ..own }, document)
    }
}
