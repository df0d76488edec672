//! Lists of threads: the latest, the pinned, those of a project, and those that hold some words.

use sqlx::{AssertSqlSafe, Row, query, query_as};

use super::{Store, Stored, collections::is_open_to, time};
use crate::{
    domain::{Answer, Matched, Question, ThreadSummary, User},
    text::sought::{Fit, Sought},
};

#[derive(Clone, Copy, Default)]
pub enum Among<'a> {
    #[default]
    Own,
    Pinned,
    /// Everyone's, in a project that the user may see.
    Project(&'a str),
}

/// The latest `count` that were last added to before `before`, and hold every word of `search`.
#[derive(Clone, Copy, Default)]
pub struct Listing<'a> {
    pub among: Among<'a>,
    pub search: &'a str,
    pub before: Option<i64>,
    pub count: usize,
}

/// Whether the thread `t` is in the project `$project`, for the user `$1`. One whose owner has left the project is not.
pub(super) fn is_in_project(project: &str) -> String {
    format!(
        "t.project = {project} AND t.id NOT LIKE 'p%' AND t.owner NOT IN (SELECT id FROM users WHERE disabled <> 0) \
         AND EXISTS (SELECT 1 FROM collections c WHERE c.id = t.project AND {} AND {})",
        is_open_to("$1"),
        is_open_to("t.owner")
    )
}

/// Conditions on a thread and on one of its answers, for the word that is bound as `$n`.
fn holding(fit: Fit, n: usize) -> [String; 2] {
    let texts = match fit {
        Fit::AsTyped => ["lower(t.title)", "lower(COALESCE(answer, question))"],
        _ => ["' ' || t.words || ' '", "' ' || words || ' '"],
    };
    texts.map(|text| format!("{text} LIKE ${n}"))
}

fn pattern((word, fit): &(String, Fit)) -> String {
    match fit {
        Fit::Whole => format!("% {word} %"),
        Fit::Start => format!("% {word}%"),
        Fit::Anywhere | Fit::AsTyped => format!("%{word}%"),
    }
}

impl Store {
    pub async fn threads(&self, user: &User, listing: Listing<'_>) -> Stored<Vec<ThreadSummary>> {
        let sought = Sought::of(listing.search);
        let holds = sought.0.iter().zip(5..).map(|((_, fit), n)| {
            let [thread, answer] = holding(*fit, n);
            format!(" AND ({thread} OR EXISTS (SELECT 1 FROM answers WHERE thread = t.id AND {answer}))")
        });
        // Another's answers may be partly withheld, so their words must not be found.
        let own = if sought.0.is_empty() { "" } else { " AND t.owner = $1" };
        let (among, project) = match listing.among {
            Among::Own => ("t.owner = $1 AND $4 = ''".to_owned(), ""),
            Among::Pinned => ("t.owner = $1 AND pinned = 1 AND $4 = ''".to_owned(), ""),
            Among::Project(id) => (is_in_project("$4") + own, id),
        };
        let select = query(AssertSqlSafe(format!(
            "SELECT id, title, updated, share, pinned, project, \
             (SELECT name FROM users WHERE id = t.owner AND id <> $1) AS asked_by, \
             (SELECT COUNT(DISTINCT position) FROM answers WHERE thread = t.id) AS questions \
             FROM threads t WHERE {among} AND id NOT LIKE 'p%' AND updated < $2{} ORDER BY updated DESC LIMIT $3",
            holds.collect::<String>()
        )));
        let select =
            select.bind(&*user.id).bind(listing.before.unwrap_or(i64::MAX)).bind(listing.count as i64).bind(project);
        let select = sought.0.iter().fold(select, |select, word| select.bind(pattern(word)));
        let mut summaries = Vec::new();
        for row in select.fetch_all(&self.pool).await? {
            let (id, asked_by): (String, Option<String>) = (row.try_get("id")?, row.try_get("asked_by")?);
            summaries.push(ThreadSummary {
                title: row.try_get("title")?,
                updated: time(row.try_get("updated")?),
                questions: row.try_get::<i64, _>("questions")? as usize,
                is_shared: asked_by.is_none() && row.try_get::<Option<String>, _>("share")?.is_some(),
                is_pinned: asked_by.is_none() && row.try_get::<i64, _>("pinned")? != 0,
                project: row.try_get::<Option<String>, _>("project")?.map(Into::into),
                matched: self.best_match(&id, &sought).await?,
                id: id.into(),
                asked_by,
            });
        }
        Ok(summaries)
    }

    /// None if only the title has the words.
    async fn best_match(&self, thread: &str, sought: &Sought) -> Stored<Option<Matched>> {
        if sought.0.is_empty() {
            return Ok(None);
        }
        let scores = sought.0.iter().zip(2..).map(|((_, fit), n)| {
            let [_, answer] = holding(*fit, n);
            format!("CASE WHEN {answer} THEN 1 ELSE 0 END")
        });
        let select = query_as(AssertSqlSafe(format!(
            "SELECT id, question, answer FROM answers WHERE thread = $1 ORDER BY {} DESC, position, asked DESC LIMIT 1",
            scores.collect::<Vec<_>>().join(" + ")
        )));
        let select = sought.0.iter().fold(select.bind(thread), |select, word| select.bind(pattern(word)));
        let found: Option<(String, String, Option<String>)> = select.fetch_optional(&self.pool).await?;
        let Some((id, question, answer)) = found else { return Ok(None) };
        let question: Question = serde_json::from_str(&question)?;
        let answer: Answer = answer.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        let sentences = answer.sentences.iter().map(|sentence| &sentence.text);
        let texts = sentences.chain([&question.text]).chain(answer.sources.iter().map(|source| &source.title));
        Ok(sought.excerpt(texts.map(String::as_str)).map(|text| Matched { answer: id.into(), text }))
    }
}
