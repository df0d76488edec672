//! The document index in PostgreSQL: full-text search for keywords, and pgvector for meaning.

use std::sync::Arc;

use serde_json::{Value, json};
use sqlx::{Any, AssertSqlSafe, Transaction, query, query_as};

use super::{
    DocumentRef, Matches, Probe, Store, Stored,
    index::{Entry, Found},
};
use crate::domain::Collection;

type Row = (String, String, String, String, i64, f64);

const PLACE: &str = "d.id, d.collection, d.path, d.stamp, p.number";

fn words(terms: &[u32]) -> String {
    terms.iter().map(|term| format!("t{term:x}")).collect::<Vec<_>>().join(" ")
}

pub(super) async fn write_passages(
    transaction: &mut Transaction<'_, Any>,
    document: &str,
    entries: &[Entry],
) -> Stored<()> {
    let vector = |entry: &Entry| (!entry.vector.is_empty()).then(|| json!(entry.vector).to_string());
    let rows = entries
        .iter()
        .enumerate()
        .map(|(number, entry)| json!({"number": number, "words": words(&entry.terms), "embedding": vector(entry)}));
    let upsert = query(
        "INSERT INTO passages AS p SELECT d.id, r.number, d.collection, d.embedder, \
         array_to_tsvector(string_to_array(r.words, ' ')), r.embedding::halfvec \
         FROM documents d, json_to_recordset($2::json) AS r (number BIGINT, words TEXT, embedding TEXT) WHERE d.id = $1 \
         ON CONFLICT (document, number) DO UPDATE SET embedder = excluded.embedder, words = excluded.words, embedding = excluded.embedding \
         WHERE (p.embedder, p.words, p.embedding::text) IS DISTINCT FROM (excluded.embedder, excluded.words, excluded.embedding::text)",
    );
    upsert.bind(document).bind(rows.collect::<Value>().to_string()).execute(&mut **transaction).await?;
    let delete = query("DELETE FROM passages WHERE document = $1 AND number >= $2");
    delete.bind(document).bind(entries.len() as i64).execute(&mut **transaction).await?;
    Ok(())
}

impl Store {
    pub(super) async fn search_postgres(&self, collections: &[Collection], probe: &Probe) -> Stored<Matches> {
        let ids = collections.iter().map(|collection| &*collection.id).collect::<Vec<_>>().join(" ");
        // PostgreSQL's own ranking knows nothing of a word's rarity, so that is summed here.
        let by_words = query_as(AssertSqlSafe(format!(
            "WITH held AS (SELECT term, h.* FROM unnest(string_to_array($3, ' ')) term, LATERAL (SELECT document, number \
             FROM passages WHERE collection = ANY (string_to_array($1, ' ')) AND words @@ term::tsquery LIMIT 10000) h), \
             rarity AS (SELECT term, ln(1 + 10000.0 / COUNT(*)) AS weight FROM held GROUP BY term), \
             p AS (SELECT document, number, SUM(weight) AS score FROM held JOIN rarity USING (term) \
             GROUP BY document, number ORDER BY score DESC, document, number LIMIT $2) \
             SELECT {PLACE}, p.score::float8 FROM p JOIN documents d ON d.id = p.document"
        )));
        let by_words =
            by_words.bind(&ids).bind(probe.count as i64).bind(words(&probe.terms)).fetch_all(&self.pool).await?;
        let mut by_meaning = Vec::new();
        for (embedder, vector) in &probe.vectors {
            let length = vector.len();
            let select = query_as(AssertSqlSafe(format!(
                "SELECT {PLACE}, 1 - p.distance FROM (SELECT document, number, \
                 embedding::halfvec({length}) <=> $3::halfvec({length}) AS distance FROM passages \
                 WHERE collection = ANY (string_to_array($1, ' ')) AND embedder = $4 AND vector_dims(embedding) = {length} \
                 ORDER BY distance LIMIT $2) p JOIN documents d ON d.id = p.document"
            )));
            let select = select.bind(&ids).bind(probe.count as i64).bind(json!(vector).to_string()).bind(embedder);
            by_meaning.extend(select.fetch_all(&self.pool).await?);
        }
        Ok(Matches { by_words: best_first(by_words), by_meaning: best_first(by_meaning) })
    }
}

fn best_first(mut rows: Vec<Row>) -> Vec<Found> {
    rows.sort_by(|a, b| b.5.total_cmp(&a.5));
    let found = |(id, collection, path, stamp, passage, score): Row| Found {
        document: Arc::new(DocumentRef { id, collection, path, stamp }),
        passage: passage as usize,
        score: score as f32,
    };
    rows.into_iter().map(found).collect()
}
