//! A keyword index over the user's own documents, in memory. It finds the documents with the best
//! passages, which then go through the same ranking as pages from the web.

use std::sync::Arc;

use tantivy::{
    Index, IndexReader, IndexWriter, ReloadPolicy, TantivyDocument, Term,
    collector::TopDocs,
    query::BooleanQuery,
    schema::{FAST, Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions},
};

use crate::{domain::Document, text::terms};

const WRITER_BYTES: usize = 32 << 20;
const PASSAGES_CONSIDERED: usize = 80;
const NUMBER: &str = "document";

pub struct Indexed {
    /// Relative to the folder, with `/` between its parts.
    pub path: String,
    pub document: Arc<Document>,
}

pub struct DocumentIndex {
    documents: Vec<Indexed>,
    reader: IndexReader,
    terms: Field,
}

impl DocumentIndex {
    pub fn build(mut documents: Vec<Indexed>) -> tantivy::Result<Self> {
        documents.sort_by(|a, b| a.path.cmp(&b.path));
        let mut schema = Schema::builder();
        // Terms come ready made, so that the index and the ranker agree on what a word is.
        let indexing =
            TextFieldIndexing::default().set_tokenizer("whitespace").set_index_option(IndexRecordOption::WithFreqs);
        let terms = schema.add_text_field("terms", TextOptions::default().set_indexing_options(indexing));
        let number = schema.add_u64_field(NUMBER, FAST);
        let index = Index::create_in_ram(schema.build());
        let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_BYTES)?;
        for (position, Indexed { document, .. }) in documents.iter().enumerate() {
            let title = terms::hashed_terms(&document.page.metadata.title);
            for passage in &document.passages {
                let mut entry = TantivyDocument::new();
                entry.add_text(terms, passage.terms.iter().chain(&title).map(spelled).collect::<Vec<_>>().join(" "));
                entry.add_u64(number, position as u64);
                writer.add_document(entry)?;
            }
        }
        writer.commit()?;
        writer.wait_merging_threads()?;
        Ok(Self { documents, reader: index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?, terms })
    }

    pub fn len(&self) -> usize {
        self.documents.len()
    }

    pub fn get(&self, path: &str) -> Option<&Indexed> {
        self.documents
            .binary_search_by(|indexed| indexed.path.as_str().cmp(path))
            .ok()
            .map(|found| &self.documents[found])
    }

    /// Best first.
    pub fn search(&self, question: &str, count: usize) -> tantivy::Result<Vec<&Indexed>> {
        let wanted =
            terms::term_set(question).into_iter().map(|term| Term::from_field_text(self.terms, &spelled(&term)));
        let searcher = self.reader.searcher();
        let best = searcher.search(
            &BooleanQuery::new_multiterms_query(wanted.collect()),
            &TopDocs::with_limit(PASSAGES_CONSIDERED).order_by_score(),
        )?;
        let mut numbers = Vec::new();
        for (_, address) in best {
            let number = searcher.segment_reader(address.segment_ord).fast_fields().u64(NUMBER)?.first(address.doc_id);
            numbers.extend(number.filter(|number| !numbers.contains(number)));
        }
        Ok(numbers.into_iter().take(count).map(|number| &self.documents[number as usize]).collect())
    }
}

fn spelled(term: &u32) -> String {
    format!("{term:x}")
}
