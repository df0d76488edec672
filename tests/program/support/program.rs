//! Starts the real program. Every setting that could reach outside is pointed at the test's own web.

use std::{
    process::{Output, Stdio},
    sync::{Arc, Mutex},
};

use reqwest::{Client, RequestBuilder, Response, redirect::Policy};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    sync::OnceCell,
};

use super::{Web, eventually, text};

const PROGRAM: &str = env!("CARGO_BIN_EXE_ibid");
const PROVIDERS: [&str; 9] =
    ["SEARXNG", "TAVILY", "WIKIPEDIA", "BRAVE", "SERPER", "OPENALEX", "ARXIV", "HACKERNEWS", "STACKEXCHANGE"];

/// Tests need the real models, and fail without them.
async fn fetch_models() {
    static FETCHED: OnceCell<()> = OnceCell::const_new();
    let fetch = async || {
        let output = Command::new(PROGRAM).args(["models", "fetch"]).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    FETCHED.get_or_init(fetch).await;
}

/// `{web}` in a setting's value stands for the web's URL.
pub async fn command(web: &Web, settings: &[(&str, &str)]) -> (Command, TempDir) {
    fetch_models().await;
    let (mut command, folder) = (Command::new(PROGRAM), TempDir::new().unwrap());
    std::fs::write(folder.path().join("ibid.toml"), "").unwrap();
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("IBID_") && name != "IBID_MODELS_DIR") {
        command.env_remove(name);
    }
    command
        .current_dir(folder.path())
        .kill_on_drop(true)
        .envs(PROVIDERS.map(|name| (format!("IBID_{name}_URL"), &web.url)));
    command.env("IBID_DATA_DIR", folder.path().join("data"));
    command.env("HF_ENDPOINT", &web.url).env("PIP_NO_INDEX", "1").env("NO_PROXY", "*");
    command.envs([("IBID_SEARCH", "searxng"), ("IBID_FETCH_ALLOW", "127.0.0.0/8"), ("IBID_LISTEN", "127.0.0.1:0")]);
    // No test depends on the machine's speed: one that is about a deadline sets its own.
    command.envs([("IBID_PAGE_TIMEOUT", "100"), ("IBID_PARSE_TIMEOUT", "100")]);
    command.envs(settings.iter().map(|(name, value)| (name, value.replace("{web}", &web.url))));
    (command, folder)
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}

pub async fn run(web: &Web, settings: &[(&str, &str)], arguments: &[&str]) -> Ran {
    let (mut command, _folder) = command(web, settings).await;
    command.args(arguments).output().await.unwrap().into()
}

pub struct Ibid {
    pub url: String,
    pub process: Child,
    client: Client,
    log: Arc<Mutex<String>>,
    _folder: TempDir,
}

impl Ibid {
    pub async fn start(web: &Web, settings: &[(&str, &str)]) -> Self {
        let ibid = Self::spawn(web, settings).await;
        eventually("the server was ready", async || ibid.get("/readyz").send().await.unwrap().status() == 200).await;
        ibid
    }

    /// Returns as soon as it listens.
    pub async fn spawn(web: &Web, settings: &[(&str, &str)]) -> Self {
        let (mut command, folder) = command(web, settings).await;
        let mut process = command.arg("serve").stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let log = Arc::new(Mutex::new(String::new()));
        let url = loop {
            let line =
                lines.next_line().await.unwrap().unwrap_or_else(|| panic!("it did not start: {}", log.lock().unwrap()));
            match line.split_once("serving on ") {
                Some((_, url)) => break url.trim_end_matches('/').to_owned(),
                None => log.lock().unwrap().push_str(&line),
            }
        };
        let writing = log.clone();
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                writing.lock().unwrap().push_str(&(line + "\n"));
            }
        });
        let client = Client::builder()
            .no_proxy()
            .redirect(Policy::none())
            .timeout(std::time::Duration::from_secs(90))
            .build()
            .unwrap();
        Self { url, process, client, log, _folder: folder }
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("{}{path}", self.url))
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.client.post(format!("{}{path}", self.url))
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(method.parse().unwrap(), format!("{}{path}", self.url))
    }

    pub async fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.page(path).await).unwrap()
    }

    /// Sends a multipart form. A part with a dot in its name is a file.
    pub async fn send_parts(&self, path: &str, parts: &[(&str, &[u8])]) -> Response {
        let mut body = Vec::new();
        for (name, content) in parts {
            let name = if name.contains('.') { format!("files\"; filename=\"{name}") } else { name.to_string() };
            body.extend(
                [
                    format!("--edge\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n").as_bytes(),
                    content,
                    b"\r\n",
                ]
                .concat(),
            );
        }
        body.extend(b"--edge--\r\n");
        self.post(path).header("content-type", "multipart/form-data; boundary=edge").body(body).send().await.unwrap()
    }

    /// Makes a collection of these files, waits until they are indexed, and gives its id.
    pub async fn collection(&self, settings: Value, files: &[(&str, &[u8])]) -> String {
        let made: Value = self.post("/api/v1/collections").json(&settings).send().await.unwrap().json().await.unwrap();
        let path = format!("/api/v1/collections/{}", text(&made["id"]));
        assert_eq!(self.send_parts(&format!("{path}/documents"), files).await.status(), 200);
        eventually("it was indexed", async || self.json(&path).await["pending"] == 0).await;
        text(&made["id"]).to_owned()
    }

    pub async fn page(&self, path: &str) -> String {
        self.get(path).send().await.unwrap().text().await.unwrap()
    }

    pub async fn ask(&self, question: &str) -> Value {
        self.ask_with(json!({"question": question})).await
    }

    pub async fn ask_with(&self, request: Value) -> Value {
        let response = self.post("/api/v1/ask").json(&request).send().await.unwrap();
        assert_eq!(response.status(), 200);
        response.json().await.unwrap()
    }

    /// Asks as the form does, and gives the answer's id without waiting for it.
    pub async fn begin(&self, question: &str) -> String {
        let response = self.get("/search").query(&[("q", question)]).send().await.unwrap();
        let thread = self.thread(location(&response).rsplit('/').next().unwrap()).await;
        text(&thread["turns"][0]["answer"]["id"]).to_owned()
    }

    pub async fn follow_up(&self, answer: &Value, question: &str) -> Value {
        self.ask_with(json!({"question": question, "thread": answer["thread"]})).await
    }

    pub async fn thread(&self, id: &str) -> Value {
        self.json(&format!("/threads/{id}/export/json")).await
    }

    pub async fn page_of(&self, answer: &Value) -> String {
        self.page(&thread_path(answer)).await
    }

    pub async fn share_link(&self, answer: &Value) -> String {
        format!("/shared/{}", &self.page_of(answer).await.split("/shared/").nth(1).unwrap()[..32])
    }

    pub async fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Response {
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.post(path).header("content-type", "application/x-www-form-urlencoded").body(body).send().await.unwrap()
    }

    /// Submits a form that asks, and waits for the answer.
    pub async fn answer_to_form(&self, path: &str, fields: &[(&str, &str)]) -> Value {
        self.answer_after(self.submit(path, fields).await).await
    }

    pub async fn answer_after(&self, response: Response) -> Value {
        let place = location(&response).rsplit('/').next().unwrap();
        let id = match place.split_once('#') {
            Some((_, id)) => id.to_owned(),
            None => text(&self.thread(place).await["turns"][0]["answer"]["id"]).to_owned(),
        };
        self.page(&format!("/api/v1/answers/{id}/events")).await;
        self.answer(&id).await
    }

    pub async fn status_of(&self, path: &str) -> u16 {
        self.get(path).send().await.unwrap().status().as_u16()
    }

    pub async fn answer(&self, id: &str) -> Value {
        self.json(&format!("/api/v1/answers/{id}")).await
    }
}

pub fn thread_path(answer: &Value) -> String {
    format!("/threads/{}", text(&answer["thread"]))
}

#[track_caller]
pub fn location(response: &Response) -> &str {
    response
        .headers()
        .get("location")
        .unwrap_or_else(|| panic!("{} is no redirect", response.status()))
        .to_str()
        .unwrap()
}
