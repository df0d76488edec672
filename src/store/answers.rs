//! Answers. One is recorded before it starts, its events as they come, and its final form before anyone hears of
//! the end. So a finished answer is whole after a kill, and an open one is known by its missing heartbeat.

use std::time::Duration;

use sqlx::{AssertSqlSafe, Row, any::AnyRow, query, query_scalar};

use super::{Store, Stored, ago, json, now, searchable, time};
use crate::{
    domain::{Answer, Event, Mode, Problem, Question, Status, Turn, User},
    text,
};

const SILENCE: Duration = Duration::from_secs(10);
const TITLE_CHARS: usize = 120;
const TURNS: &str = "SELECT a.id, a.thread, a.position, a.asked, a.beat, a.suggested, a.question, a.answer \
    FROM answers a JOIN threads t ON t.id = a.thread";

/// What someone has asked of an answer that another process may be writing.
#[derive(Clone, Copy, PartialEq)]
pub enum Interruption {
    Stop = 1,
    AnswerNow = 2,
}

pub struct Opening<'a> {
    pub id: &'a str,
    pub thread: &'a str,
    pub is_new_thread: bool,
    /// That of a new thread.
    pub project: Option<&'a str>,
    /// That of the turn which it answers again. With none, it comes last.
    pub position: Option<i64>,
    pub question: &'a Question,
}

/// Which of a thread's turns to load.
#[derive(Clone, Copy)]
pub enum Turns<'a> {
    All,
    /// In all its versions.
    First,
    /// The version with this answer.
    Only(&'a str),
}

pub fn title_for(question: &Question) -> String {
    let label = if question.mode == Mode::Audit { "Audit: " } else { "" };
    text::shortened(&format!("{label}{}", question.heading()), TITLE_CHARS)
}

fn stored(answer: &Answer) -> Stored<String> {
    json(&answer.clone().rebased(""))
}

impl Store {
    /// False if the thread is not the user's.
    pub async fn begin(&self, user: &User, opening: Opening<'_>) -> Stored<bool> {
        let Opening { id, thread, is_new_thread, project, position, question } = opening;
        let (mut transaction, now) = (self.pool.begin().await?, now());
        let title = title_for(question);
        let touch = if is_new_thread {
            query("INSERT INTO threads (project, title, words, id, owner, updated) VALUES ($1, $2, $3, $4, $5, $6)")
                .bind(project)
                .bind(&title)
                .bind(searchable(&title))
        } else {
            query("UPDATE threads SET updated = $3 WHERE id = $1 AND owner = $2")
        };
        if touch.bind(thread).bind(&*user.id).bind(now).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        query(
            "INSERT INTO answers (id, thread, position, asked, beat, words, question) VALUES \
             ($1, $2, COALESCE($3, (SELECT MAX(position) + 1 FROM answers WHERE thread = $2), 0), $4, $4, $5, $6)",
        )
        .bind(id)
        .bind(thread)
        .bind(position)
        .bind(now)
        .bind(searchable(&question.text))
        .bind(json(&question.clone().rebased(""))?)
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// Records a heartbeat, and the events after the first `first`. A deleted answer is told to stop.
    pub async fn append(&self, id: &str, first: usize, events: &[Event]) -> Stored<Option<Interruption>> {
        let mut transaction = self.pool.begin().await?;
        let beat = query_scalar("UPDATE answers SET beat = $2 WHERE id = $1 RETURNING must_stop").bind(id).bind(now());
        let interruption: Option<i64> = beat.fetch_optional(&mut *transaction).await?;
        if interruption.is_some() && !events.is_empty() {
            query(
                "INSERT INTO events (answer, first, batch) VALUES ($1, $2, $3) \
                 ON CONFLICT (answer, first) DO UPDATE SET batch = excluded.batch",
            )
            .bind(id)
            .bind(first as i64)
            .bind(json(&events)?)
            .execute(&mut *transaction)
            .await?;
        }
        transaction.commit().await?;
        Ok([Interruption::Stop, Interruption::AnswerNow]
            .into_iter()
            .find(|known| *known as i64 == interruption.unwrap_or(Interruption::Stop as i64)))
    }

    /// The recorded events of an open answer, after the first `seen`.
    pub async fn events(&self, id: &str, seen: usize) -> Stored<Vec<Event>> {
        let batches = query_scalar("SELECT batch FROM events WHERE answer = $1 AND first >= $2 ORDER BY first");
        let batches: Vec<String> = batches.bind(id).bind(seen as i64).fetch_all(&self.pool).await?;
        let batches = batches.iter().map(|batch| serde_json::from_str::<Vec<Event>>(batch));
        Ok(batches.collect::<Result<Vec<_>, _>>()?.concat())
    }

    pub async fn interrupt(&self, id: &str, interruption: Interruption) -> Stored<()> {
        let update = query("UPDATE answers SET must_stop = $2 WHERE id = $1 AND must_stop <> 1");
        update.bind(id).bind(interruption as i64).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn finish(&self, answer: &Answer) -> Stored<()> {
        self.save(answer, i64::MAX).await.map(drop)
    }

    /// False if the answer has had a heartbeat since `silent_since`.
    async fn save(&self, answer: &Answer, silent_since: i64) -> Stored<bool> {
        let titles = answer.sources.iter().map(|source| source.title.as_str());
        let words = [answer.question.as_str(), &answer.text].into_iter().chain(titles).map(searchable);
        let mut transaction = self.pool.begin().await?;
        let saved =
            query("UPDATE answers SET answer = $2, words = $3, beat = NULL WHERE id = $1 AND COALESCE(beat, $5) <= $4")
                .bind(&*answer.id)
                .bind(stored(answer)?)
                .bind(words.collect::<Vec<_>>().join(" "))
                .bind(silent_since)
                .bind(i64::MAX)
                .execute(&mut *transaction)
                .await?;
        if saved.rows_affected() == 0 {
            return Ok(false);
        }
        query("DELETE FROM events WHERE answer = $1").bind(&*answer.id).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(true)
    }

    pub async fn keep_suggestions(&self, answer: &Answer) -> Stored<()> {
        let update = query("UPDATE answers SET answer = $2, suggested = 1 WHERE id = $1");
        update.bind(&*answer.id).bind(stored(answer)?).execute(&self.pool).await?;
        Ok(())
    }

    /// For a server that starts with the database to itself, and so need not wait for heartbeats to lapse.
    pub async fn abandon_open_answers(&self) -> Stored<()> {
        query("UPDATE answers SET beat = 0 WHERE beat IS NOT NULL").execute(&self.pool).await?;
        Ok(())
    }

    /// An open turn's answer holds only its ids and its question.
    pub async fn turn(&self, user: &User, id: &str) -> Stored<Option<Turn>> {
        let select = query(AssertSqlSafe(format!("{TURNS} WHERE a.id = $1 AND t.owner = $2")));
        Ok(self.turns_in(select.bind(id).bind(&*user.id).fetch_all(&self.pool).await?).await?.pop())
    }

    /// The latest version of the last `count` turns before a position, oldest first.
    pub async fn turns_before(&self, user: &User, thread: &str, position: i64, count: i64) -> Stored<Vec<Turn>> {
        let select = query(AssertSqlSafe(format!(
            "{TURNS} WHERE a.thread = $1 AND t.owner = $2 AND a.position < $3 AND NOT EXISTS \
             (SELECT 1 FROM answers b WHERE b.thread = a.thread AND b.position = a.position AND b.asked > a.asked) \
             ORDER BY a.position DESC LIMIT $4"
        )));
        let mut rows = select.bind(thread).bind(&*user.id).bind(position).bind(count).fetch_all(&self.pool).await?;
        rows.reverse();
        self.turns_in(rows).await
    }

    pub async fn answer_count(&self, user: &User, thread: &str) -> Stored<usize> {
        let count = query_scalar(
            "SELECT COUNT(*) FROM answers a JOIN threads t ON t.id = a.thread WHERE t.id = $1 AND t.owner = $2",
        );
        let count: i64 = count.bind(thread).bind(&*user.id).fetch_one(&self.pool).await?;
        Ok(count as usize)
    }

    pub(super) async fn turns_until(&self, thread: &str, until: i64, which: Turns<'_>) -> Stored<Vec<Turn>> {
        let (condition, id) = match which {
            Turns::All => ("$3 = ''", ""),
            Turns::First => ("a.position = 0 AND $3 = ''", ""),
            Turns::Only(id) => ("a.id = $3", id),
        };
        let select =
            format!("{TURNS} WHERE a.thread = $1 AND a.asked <= $2 AND {condition} ORDER BY a.position, a.asked");
        self.turns_in(query(AssertSqlSafe(select)).bind(thread).bind(until).bind(id).fetch_all(&self.pool).await?).await
    }

    async fn turns_in(&self, rows: Vec<AnyRow>) -> Stored<Vec<Turn>> {
        let mut turns = Vec::new();
        for row in rows {
            let question: Question = serde_json::from_str(&row.try_get::<String, _>("question")?)?;
            let answer = match row.try_get::<Option<String>, _>("answer")? {
                Some(answer) => serde_json::from_str(&answer)?,
                None => {
                    let (id, thread) =
                        (row.try_get::<String, _>("id")?.into(), row.try_get::<String, _>("thread")?.into());
                    let open = Answer { id, thread, question: question.text.clone(), ..Answer::default() };
                    self.unless_interrupted(open, row.try_get("beat")?).await?
                }
            };
            turns.push(Turn {
                position: row.try_get("position")?,
                asked: time(row.try_get("asked")?),
                has_suggestions: row.try_get::<i64, _>("suggested")? != 0,
                question,
                answer,
            });
        }
        Ok(turns)
    }

    async fn unless_interrupted(&self, open: Answer, beat: i64) -> Stored<Answer> {
        if beat > ago(SILENCE) {
            return Ok(open);
        }
        let mut answer = open.clone();
        self.events(&open.id, 0).await?.iter().for_each(|event| answer.apply(event));
        let answer = answer.ended(Status::Failed, Some(Problem::interrupted()));
        Ok(if self.save(&answer, beat).await? { answer } else { open })
    }
}
