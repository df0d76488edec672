//! The log, on standard error.

use std::io::{IsTerminal, stderr};

use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{Layer, filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use crate::config::ServerSettings;

const WAITING_LINES: usize = 10_000;

/// Dropping the guard writes the lines that are still waiting.
pub fn start(settings: &ServerSettings) -> WorkerGuard {
    // A reader that stalls costs lines, not answers.
    let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(WAITING_LINES).finish(stderr());
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
    let lines = match settings.log_json {
        true => lines.json().flatten_event(true).with_span_list(false).boxed(),
        false => lines.with_ansi(stderr().is_terminal()).boxed(),
    };
    // Libraries log URLs and bodies, which may hold keys.
    let only_ours = Targets::new().with_target("ibid", settings.log);
    tracing_subscriber::registry().with(lines).with(only_ours).init();
    guard
}
