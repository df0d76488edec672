//! The DevTools protocol over a pair of pipes: JSON messages, each ended by a zero byte.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};

use super::{BrowserError, MEGABYTE};

/// Room for the largest page, as JSON escapes it.
const MAX_MESSAGE_BYTES: usize = 32 * MEGABYTE;

/// Sends commands, to a tab's session or else to the browser. They move only while the [`Wire`] is polled.
pub struct Protocol {
    /// Unbounded, as it holds only answers to what Chromium sent, and responses, which have a budget.
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    waiting: Mutex<HashMap<u64, oneshot::Sender<Value>>>,
    next_id: AtomicU64,
    answered: AtomicBool,
}

pub struct Wire {
    outbox: mpsc::UnboundedReceiver<Vec<u8>>,
    commands: ChildStdin,
    messages: BufReader<ChildStdout>,
}

impl Protocol {
    pub fn over(commands: ChildStdin, messages: ChildStdout) -> (Self, Wire) {
        let (sender, outbox) = mpsc::unbounded_channel();
        let protocol =
            Self { outbox: sender, waiting: Mutex::default(), next_id: AtomicU64::new(1), answered: false.into() };
        (protocol, Wire { outbox, commands, messages: BufReader::new(messages) })
    }

    pub fn has_answered(&self) -> bool {
        self.answered.load(Relaxed)
    }

    /// Sends a command whose result does not matter.
    pub fn tell(&self, session: Option<&str>, method: &str, params: Value) {
        self.send(self.next_id.fetch_add(1, Relaxed), session, method, params);
    }

    pub async fn ask(&self, session: Option<&str>, method: &'static str, params: Value) -> Result<Value, BrowserError> {
        let id = self.next_id.fetch_add(1, Relaxed);
        let (sender, reply) = oneshot::channel();
        self.waiting.lock().insert(id, sender);
        self.send(id, session, method, params);
        let mut reply = reply.await.map_err(|_| BrowserError::Crashed)?;
        if let Some(reason) = reply["error"]["message"].as_str() {
            return Err(BrowserError::Refused { method, reason: reason.to_owned() });
        }
        Ok(reply["result"].take())
    }

    fn send(&self, id: u64, session: Option<&str>, method: &str, params: Value) {
        let mut command = json!({ "id": id, "method": method });
        command["params"] = params;
        if let Some(session) = session {
            command["sessionId"] = session.into();
        }
        let mut bytes = command.to_string().into_bytes();
        bytes.push(0);
        // The wire is gone only when the render has ended.
        let _ = self.outbox.send(bytes);
    }

    /// Hands a reply to whoever waits for it, or gives back an event.
    fn deliver(&self, message: Value) -> Option<Value> {
        self.answered.store(true, Relaxed);
        let Some(id) = message["id"].as_u64() else { return Some(message) };
        let _ = self.waiting.lock().remove(&id)?.send(message);
        None
    }
}

impl Wire {
    /// Carries commands out, and replies and events in, until Chromium fails.
    pub async fn carry(self, protocol: &Protocol, events: mpsc::Sender<Value>) -> BrowserError {
        let Self { mut outbox, mut commands, mut messages } = self;
        let writing = async {
            while let Some(command) = outbox.recv().await
                && commands.write_all(&command).await.is_ok()
            {}
            BrowserError::Crashed
        };
        let reading = async {
            loop {
                let mut bytes = Vec::new();
                let read = (&mut messages).take(MAX_MESSAGE_BYTES as u64).read_until(0, &mut bytes).await;
                match (read, bytes.pop()) {
                    (Ok(_), Some(0)) => {}
                    (Ok(MAX_MESSAGE_BYTES), _) => return BrowserError::TooLarge { limit_bytes: MAX_MESSAGE_BYTES },
                    _ => return BrowserError::Crashed,
                }
                if let Some(event) = serde_json::from_slice(&bytes).ok().and_then(|message| protocol.deliver(message)) {
                    let _ = events.send(event).await;
                }
            }
        };
        tokio::select! {
            error = writing => error,
            error = reading => error,
        }
    }
}
