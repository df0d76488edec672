//! Chat completions, in a shape that is both OpenAI's and Perplexity's.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response, sse},
};
use futures::{Stream, StreamExt, stream::BoxStream};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Dialect,
    filters::{self, Filters, Message},
    reply::{self, Ending, Limits, Piece},
};
use crate::{
    app::App,
    domain::{Source, User},
    server::{Shared, body::Sent, error::Refusal},
    ui::pages::Site,
};

#[derive(Deserialize)]
pub struct Request {
    model: Option<String>,
    messages: Vec<Message>,
    stream: Option<bool>,
    stream_mode: Option<String>,
    store: Option<bool>,
    max_tokens: Option<usize>,
    max_completion_tokens: Option<usize>,
    #[serde(default)]
    stop: Value,
    language_preference: Option<String>,
    return_related_questions: Option<bool>,
    #[serde(flatten)]
    filters: Filters,
}

struct Completion {
    site: Site,
    /// The fields that every chunk has.
    head: Value,
    /// For whom to suggest related questions, if they were asked for.
    suggesting: Option<User>,
}

impl Completion {
    /// Perplexity's clients need both `delta` and `message` in every choice.
    fn chunk(&self, object: &str, delta: &str, message: &str, sources: Option<&[Source]>) -> Value {
        let said = |content: &str| json!({"role": "assistant", "content": content});
        let mut chunk = self.head.clone();
        chunk["object"] = object.into();
        chunk["choices"] = json!([{"index": 0, "finish_reason": null, "delta": said(delta), "message": said(message)}]);
        if let Some(results) = sources.map(|sources| reply::results(&self.site, sources)) {
            chunk["citations"] = results.iter().map(|result| result["url"].clone()).collect();
            chunk["search_results"] = results.into();
        }
        chunk
    }

    async fn last(&self, app: &App, object: &str, Ending { answer, text, is_too_long }: &Ending) -> Value {
        let (mut last, usage) = (self.chunk(object, "", text, Some(&answer.sources)), answer.usage);
        last["choices"][0]["finish_reason"] = if *is_too_long { "length" } else { "stop" }.into();
        last["usage"] = json!({
            "prompt_tokens": usage.prompt_tokens,
            "completion_tokens": usage.completion_tokens,
            "total_tokens": usage.total(),
            "cost": {"input_tokens_cost": 0.0, "output_tokens_cost": 0.0, "total_cost": 0.0},
        });
        last["ibid"] = reply::verdicts(answer);
        if let Some(user) = &self.suggesting {
            last["related_questions"] = app.answers.suggest(user, answer).await.unwrap_or_default().into();
        }
        last
    }

    fn reasoning(&self, query: &str) -> Value {
        let mut chunk = self.chunk("chat.reasoning", "", "", None);
        let search = json!({"search_keywords": [query], "search_results": []});
        let step = json!({"thought": "Searching", "type": "web_search", "web_search": search});
        chunk["choices"][0]["delta"]["reasoning_steps"] = json!([step]);
        chunk
    }

    fn chunks(
        self,
        app: Arc<App>,
        mut pieces: BoxStream<'static, Piece>,
        is_concise: bool,
    ) -> impl Stream<Item = Value> {
        let object = move |concise| if is_concise { concise } else { "chat.completion.chunk" };
        async_stream::stream! {
            let mut text = String::new();
            while let Some(piece) = pieces.next().await {
                yield match piece {
                    Piece::Searched(query) if is_concise => self.reasoning(&query),
                    Piece::Searched(_) => continue,
                    Piece::Sources(sources) => self.chunk(object("chat.reasoning.done"), "", &text, Some(&sources)),
                    Piece::Text(more) => {
                        text += if is_concise { "" } else { &more };
                        self.chunk("chat.completion.chunk", &more, &text, None)
                    }
                    Piece::End(ending) => match &ending.answer.error {
                        Some(problem) => json!({"error": super::error(problem, StatusCode::BAD_GATEWAY)}),
                        None => self.last(&app, object("chat.completion.done"), &ending).await,
                    },
                };
            }
        }
    }
}

pub(super) async fn complete(
    State(server): Shared,
    site: Site,
    user: User,
    dialect: Dialect,
    Sent(request): Sent<Request>,
) -> Result<Response, Refusal> {
    let (app, model) = (server.app.clone(), request.model.as_deref().unwrap_or(super::QUICK));
    let language = request.language_preference.as_deref();
    let (scope, is_stored) = (request.filters.scope()?, request.store == Some(true));
    let mut ask = filters::ask(&app, model, &request.messages, scope, language, is_stored)?;
    ask.question.force_search = request.filters.forces_a_search();
    let run = app.answers.ask(&user, ask).await?;
    let stops = request
        .stop
        .as_array()
        .map_or(std::slice::from_ref(&request.stop), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str);
    let limits = Limits {
        tokens: request.max_completion_tokens.or(request.max_tokens),
        stops: stops.take(16).map(str::to_owned).collect(),
    };
    let head = json!({"id": run.id, "created": jiff::Timestamp::now().as_second(), "model": model});
    let completion =
        Completion { site, head, suggesting: Some(user).filter(|_| request.return_related_questions == Some(true)) };
    if request.stream != Some(true) {
        let ending = reply::whole(run, limits).await?;
        return Ok(Json(completion.last(&app, "chat.completion", &ending).await).into_response());
    }
    let is_concise = request.stream_mode.as_deref() == Some("concise");
    let chunks = completion.chunks(app, reply::pieces(run, limits).boxed(), is_concise).enumerate();
    Ok(super::event_stream(chunks.flat_map(move |(number, chunk)| {
        futures::stream::iter(events(chunk, number == 0 || dialect == Dialect::Perplexity))
    })))
}

/// OpenAI's client joins the roles of all chunks, and Perplexity's needs one in each.
fn events(mut chunk: Value, keeps_role: bool) -> Vec<sse::Event> {
    let data = |text: String| sse::Event::default().data(text);
    if chunk.get("error").is_some() {
        return vec![data(chunk.to_string()).event("error")];
    }
    if !keeps_role && let Some(delta) = chunk["choices"][0]["delta"].as_object_mut() {
        delta.remove("role");
    }
    let done = chunk.get("usage").map(|_| "[DONE]".to_owned());
    [chunk.to_string()].into_iter().chain(done).map(data).collect()
}
