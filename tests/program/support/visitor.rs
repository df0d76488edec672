//! Someone who sends requests to ibid.

use reqwest::{Client, RequestBuilder, Response, header::HeaderMap, redirect::Policy};
use serde_json::{Value, json};

use super::{eventually, text};

#[derive(Clone)]
pub struct Visitor {
    pub url: String,
    client: Client,
    headers: HeaderMap,
}

impl Visitor {
    pub fn of(url: String) -> Self {
        let client = Client::builder().no_proxy().redirect(Policy::none()).timeout(std::time::Duration::from_secs(90));
        Self { url, client: client.build().unwrap(), headers: HeaderMap::new() }
    }

    pub fn at(&self, url: &str) -> Self {
        Self { url: url.to_owned(), ..self.clone() }
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut visitor = self.clone();
        visitor.headers.insert(name, value.parse().unwrap());
        visitor
    }

    pub fn with_token(&self, token: &str) -> Self {
        self.with_header("authorization", &format!("Bearer {token}"))
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request("GET", path)
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.request("POST", path)
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(method.parse().unwrap(), format!("{}{path}", self.url)).headers(self.headers.clone())
    }

    /// Gives the status.
    pub async fn patch(&self, path: &str, change: Value) -> u16 {
        self.request("PATCH", path).json(&change).send().await.unwrap().status().as_u16()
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

    pub async fn submitted(&self, path: &str, fields: &[(&str, &str)]) -> (u16, String) {
        let response = self.submit(path, fields).await;
        (response.status().as_u16(), response.text().await.unwrap())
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

pub fn source_path(answer: &Value) -> String {
    format!("{}/answers/{}/sources/1", thread_path(answer), text(&answer["id"]))
}

/// Of the first field of that name in a page.
#[track_caller]
pub fn value_of<'a>(page: &'a str, name: &str) -> &'a str {
    let field = page.split(&format!(r#" name="{name}" value=""#)).nth(1);
    field.unwrap_or_else(|| panic!("there is no field {name} in {page}")).split('"').next().unwrap()
}

/// A page without its sidebar.
#[track_caller]
pub fn main_of(page: &str) -> &str {
    page.split_once("<main").expect("a whole page").1
}
