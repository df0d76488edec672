//! Asks a chat server how large its model's window really is. Each kind of server tells in its own place.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::Chat;
use crate::net;

const TIMEOUT: Duration = Duration::from_secs(4);
const MAX_BYTES: usize = 8 << 20;

impl Chat {
    /// Ollama knows only while the model is loaded, so ask after a reply.
    pub async fn reported_window(&self) -> Option<usize> {
        let base = &self.client.config().base;
        let mut root = base.clone();
        root.set_path(base.path().trim_end_matches('/').trim_end_matches("/v1"));
        let (listed, ollama, llama_cpp, lm_studio) = tokio::join!(
            self.json(net::under(base, "/models")),
            self.json(net::under(&root, "/api/ps")),
            self.json(net::under(&root, "/props")),
            self.json(net::under(&root, "/api/v1/models")),
        );
        let listed = self.entry(&listed["data"], "id");
        let places = [
            &self.entry(&ollama["models"], "name")["context_length"],
            &llama_cpp["default_generation_settings"]["n_ctx"],
            &self.entry(&lm_studio["models"], "key")["loaded_instances"][0]["config"]["context_length"],
            &listed["max_model_len"],
            &listed["context_length"],
        ];
        places.into_iter().find_map(Value::as_u64).map(|tokens| tokens as usize)
    }

    fn entry<'a>(&self, list: &'a Value, key: &str) -> &'a Value {
        let is_ours = |entry: &&Value| {
            entry[key].as_str().is_some_and(|name| name == self.model || name.trim_end_matches(":latest") == self.model)
        };
        list.as_array().and_then(|entries| entries.iter().find(is_ours)).unwrap_or(&Value::Null)
    }

    async fn json(&self, url: Url) -> Value {
        let mut body = Vec::new();
        if let Ok(mut response) =
            self.http.get(url).headers(self.client.config().headers.clone()).timeout(TIMEOUT).send().await
        {
            let _ = net::read_past(&mut response, &mut body, MAX_BYTES).await;
        }
        serde_json::from_slice(&body).unwrap_or_default()
    }
}
