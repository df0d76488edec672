//! Perplexity's Agent API, which is OpenAI's Responses API with search results.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response, sse},
};
use futures::StreamExt;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    filters::{self, Filters, Message},
    reply::{self, Ending, Limits, Piece},
};
use crate::{
    app::Refused,
    domain::{Scope, User},
    server::{Shared, body::Sent, error::Refusal},
    ui::pages::Site,
};

#[derive(Deserialize)]
pub struct Request {
    input: Input,
    model: Option<String>,
    preset: Option<String>,
    instructions: Option<String>,
    stream: Option<bool>,
    store: Option<bool>,
    max_output_tokens: Option<usize>,
    language_preference: Option<String>,
    tools: Option<Vec<Tool>>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`input` must be text or a list of messages")]
enum Input {
    Text(String),
    Messages(Vec<Message>),
}

#[derive(Deserialize)]
struct Tool {
    r#type: String,
    filters: Option<Filters>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl Request {
    fn scope(&self) -> Result<Scope, Refused> {
        filters::refuse_unsupported(&self.others)?;
        let mut scope = Scope::default();
        for tool in self.tools.iter().flatten() {
            if !(tool.r#type.starts_with("web_search") || tool.r#type == "fetch_url") {
                return Err(filters::unsupported("tools", "only web_search and fetch_url can be used"));
            }
            filters::refuse_unsupported(&tool.others)?;
            scope = tool.filters.as_ref().map_or(Ok(scope), Filters::scope)?;
        }
        Ok(scope)
    }
}

struct Responding {
    site: Site,
    /// The response as it is before there is any output.
    open: Value,
    item_id: String,
}

impl Responding {
    fn part(text: &str) -> Value {
        json!({"type": "output_text", "text": text, "annotations": []})
    }

    fn message(&self, status: &str, content: Value) -> Value {
        json!({"type": "message", "id": self.item_id, "role": "assistant", "status": status, "content": content})
    }

    fn ended(&self, Ending { answer, text, is_too_long }: &Ending) -> Value {
        let (mut response, usage) = (self.open.clone(), answer.usage);
        let queries: Vec<&String> = answer.searches.iter().map(|search| &search.query).collect();
        let results = json!({"type": "search_results", "queries": queries, "results": reply::results(&self.site, &answer.sources)});
        response["output"] = json!([results, self.message("completed", json!([Self::part(text)]))]);
        response["status"] = if *is_too_long { "incomplete" } else { "completed" }.into();
        response["usage"] = json!({"input_tokens": usage.prompt_tokens, "output_tokens": usage.completion_tokens, "total_tokens": usage.total()});
        response["ibid"] = reply::verdicts(answer);
        response
    }

    /// Each an event's type, and its other fields.
    fn events(&self, piece: Piece, has_text: &mut bool) -> Vec<(&'static str, Value)> {
        let text = |field: &str, value: Value| json!({"item_id": self.item_id, "output_index": 1, "content_index": 0, field: value});
        let item = |index: usize, item: &Value| json!({"output_index": index, "item": item});
        let mut events = Vec::new();
        if matches!(&piece, Piece::Text(_) | Piece::End(_)) && !std::mem::replace(has_text, true) {
            events
                .push(("output_item.added", item(0, &json!({"type": "search_results", "queries": [], "results": []}))));
            events.push(("output_item.added", item(1, &self.message("in_progress", json!([])))));
            events.push(("content_part.added", text("part", Self::part(""))));
        }
        match piece {
            Piece::Searched(query) => events.push(("reasoning.search_queries", json!({"queries": [query]}))),
            Piece::Sources(sources) => {
                events.push(("reasoning.search_results", json!({"results": reply::results(&self.site, &sources)})))
            }
            Piece::Text(more) => events.push(("output_text.delta", text("delta", more.into()))),
            Piece::End(ending) => {
                if let Some(problem) = &ending.answer.error {
                    return vec![("failed", json!({"error": super::error(problem, StatusCode::BAD_GATEWAY)}))];
                }
                let response = self.ended(&ending);
                events.push(("output_text.done", text("text", ending.text.into())));
                events.extend([0, 1].map(|index| ("output_item.done", item(index, &response["output"][index]))));
                events.push(("completed", json!({"response": response})));
            }
        }
        events
    }
}

pub async fn respond(
    State(server): Shared,
    site: Site,
    user: User,
    Sent(request): Sent<Request>,
) -> Result<Response, Refusal> {
    let scope = request.scope()?;
    let model = match (request.preset.as_deref(), request.model.as_deref()) {
        (Some("high" | "xhigh" | "deep-research"), _) => super::RESEARCH,
        (_, model) => model.unwrap_or(super::QUICK),
    };
    let message = |role: &str, text: String| Message { role: role.to_owned(), content: text.into() };
    let mut messages = match request.input {
        Input::Text(text) => vec![message("user", text)],
        Input::Messages(messages) => messages,
    };
    messages.splice(..0, request.instructions.map(|text| message("system", text)));
    let ask = filters::ask(
        &server.app,
        model,
        &messages,
        scope,
        request.language_preference.as_deref(),
        request.store == Some(true),
    )?;
    let (run, limits) =
        (server.app.ask(&user, ask).await?, Limits { tokens: request.max_output_tokens, stops: Vec::new() });
    let open = json!({"id": run.id, "object": "response", "created_at": jiff::Timestamp::now().as_second(), "model": model, "status": "in_progress", "output": []});
    let responding = Responding { site, open, item_id: format!("message-{}", run.id) };
    if request.stream != Some(true) {
        return Ok(Json(responding.ended(&reply::whole(run, limits).await?)).into_response());
    }
    let opening = ["created", "in_progress"].map(|kind| (kind, json!({"response": responding.open})));
    let mut has_text = false;
    let rest = reply::pieces(run, limits)
        .flat_map(move |piece| futures::stream::iter(responding.events(piece, &mut has_text)));
    Ok(super::event_stream(futures::stream::iter(opening).chain(rest).enumerate().map(
        |(number, (kind, mut event))| {
            let kind = format!("response.{kind}");
            (event["type"], event["sequence_number"]) = (kind.as_str().into(), number.into());
            sse::Event::default().event(kind).data(event.to_string())
        },
    )))
}
