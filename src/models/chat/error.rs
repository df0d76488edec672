//! The ways in which chat servers fail, from their many shapes of error.

use std::{sync::LazyLock, time::Duration};

use async_openai::error::OpenAIError;
use regex::Regex;
use serde_json::Value;

use crate::{net, text};

static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)context[ _](length|size|window)|prompt is too long|too many tokens|request too large|input token count",
    )
    .expect("a valid pattern")
});
static WINDOW: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?:"n_ctx":\s*|maximum context length is )(\d{3,8})"#).expect("a valid pattern"));

#[derive(Debug, thiserror::Error)]
pub enum ChatError {
    #[error("These documents may not go to a hosted model. Choose a local one, or none.")]
    Barred,
    #[error("The model's server could not be reached ({0}). Check that it is running at IBID_LLM_URL.")]
    Unreachable(String),
    #[error("The model's server answered {status} ({message}). {}", advice(*status))]
    Refused { status: u16, message: String, retry_after: Option<Duration> },
    #[error("The prompt does not fit the model's window. Set IBID_LLM_CONTEXT to the window's size.")]
    Overflow { window: Option<usize> },
    #[error("The model sent nothing for {} s. Check its server, or raise IBID_LLM_FIRST_TOKEN_TIMEOUT.", .0.as_secs_f32())]
    Silent(Duration),
    #[error("The model stalled for {} s. Ask again, or raise IBID_LLM_TOKEN_TIMEOUT.", .0.as_secs_f32())]
    Stalled(Duration),
    #[error(
        "The model sent no answer. Check that IBID_LLM_URL is an OpenAI-compatible API and that IBID_LLM_CONTEXT fits the model."
    )]
    Empty,
    #[error("The model's server closed the connection early. Ask again, and look at its log.")]
    Closed,
    #[error("The model's server reported an error ({0}). Ask again.")]
    Reported(String),
    #[error("The model stopped early (`{0}`). Ask again, or ask for less.")]
    Ended(String),
    #[error("The model would not stop writing. Ask again, or use another model.")]
    Endless,
}

fn advice(status: u16) -> &'static str {
    match status {
        401 | 403 => "Check IBID_LLM_KEY.",
        300..=399 | 404 | 405 => "Check IBID_LLM_MODEL, and IBID_LLM_URL, which usually ends in /v1.",
        402 | 429 => "Check the account's credit and rate limits.",
        _ => "Run `ibid doctor`, and look at the server's log.",
    }
}

impl ChatError {
    pub(super) fn refusal(status: u16, body: &[u8], retry_after: Option<Duration>) -> Self {
        let body = String::from_utf8_lossy(body);
        let message = serde_json::from_str(&body).map_or_else(|_| body.to_string(), |json| message_in(&json));
        if status == 413 || OVERFLOW.is_match(&body) {
            return Self::overflow(&body);
        }
        Self::Refused { status, message: presentable(&message), retry_after }
    }

    pub(super) fn in_stream(chunk: &Value) -> Self {
        let whole = chunk.to_string();
        if OVERFLOW.is_match(&whole) { Self::overflow(&whole) } else { Self::Reported(presentable(&message_in(chunk))) }
    }

    fn overflow(body: &str) -> Self {
        Self::Overflow { window: WINDOW.captures(body).and_then(|found| found[1].parse().ok()) }
    }

    /// Whether the server named this part of the request as the reason for refusing it.
    pub(super) fn refuses(&self, part: &str) -> bool {
        matches!(self, Self::Refused { status: 400 | 422 | 500, message, .. } if message.to_lowercase().contains(part))
    }

    pub(super) fn pause_before_retry(&self, usual: Duration) -> Option<Duration> {
        match self {
            Self::Unreachable(_) => Some(usual),
            Self::Refused { status: 408 | 429 | 500.., message, retry_after } if !message.contains("quota") => {
                Some(retry_after.unwrap_or(usual))
            }
            _ => None,
        }
    }
}

fn message_in(json: &Value) -> String {
    let json = json.get(0).unwrap_or(json);
    let error = json.get("error").unwrap_or(json);
    let message =
        [&error["metadata"]["raw"], &error["message"], &error["detail"], error].into_iter().find_map(Value::as_str);
    let parameter = error["param"].as_str().map(|name| format!("{name}: ")).unwrap_or_default();
    parameter + &message.map_or_else(|| error.to_string(), str::to_owned)
}

/// Long unbroken words are left out: cutting one short could hide a key from the later search for it.
fn presentable(message: &str) -> String {
    if message.trim_start().starts_with('<') {
        return "a web page".to_owned();
    }
    let words = message.split_whitespace().map(|word| if word.len() > 48 { "…" } else { word });
    let kept = text::one_line(&words.take(40).collect::<Vec<_>>().join(" "));
    if kept.is_empty() { "no reason given".to_owned() } else { kept }
}

impl From<OpenAIError> for ChatError {
    fn from(error: OpenAIError) -> Self {
        match error {
            OpenAIError::Boxed(inner) => {
                inner.downcast().map_or_else(|other| Self::Unreachable(net::cause(&*other)), |ours| *ours)
            }
            OpenAIError::Reqwest(error) => Self::Unreachable(net::cause(&error)),
            OpenAIError::JSONDeserialize(..) => Self::Reported("a chunk that is not JSON".to_owned()),
            _ => Self::Closed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_of_error_gives_its_message() {
        for body in [
            r#"{"error":{"message":"no such model","code":404}}"#,
            r#"[{"error":{"code":400,"message":"no such model"}}]"#,
            r#"{"object":"error","message":"no such model"}"#,
            r#"{"error":"no such model"}"#,
            r#"{"error":{"message":"Provider returned error","metadata":{"raw":"no such model"}}}"#,
            "no such model",
        ] {
            assert!(ChatError::refusal(400, body.as_bytes(), None).to_string().contains("(no such model)"), "{body}");
        }
    }

    #[test]
    fn an_overflow_gives_the_real_window() {
        for body in [
            r#"{"error":{"type":"exceed_context_size_error","n_prompt_tokens":5200,"n_ctx":2048}}"#,
            r#"{"error":{"message":"This model's maximum context length is 2048 tokens."}}"#,
        ] {
            assert!(matches!(
                ChatError::refusal(400, body.as_bytes(), None),
                ChatError::Overflow { window: Some(2048) }
            ));
        }
    }
}
