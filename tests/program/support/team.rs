//! A server with local accounts. `owner` is the administrator, and `member` is in the group `crew`.

use std::process::Stdio;

use reqwest::Response;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use super::{Ibid, Visitor, Web, command, program::Ran, run, tides};

pub const PASSWORD: &str = "correct horse café";

pub struct Team {
    pub web: Web,
    pub ibid: Ibid,
    pub owner: Visitor,
    pub member: Visitor,
    pub data: TempDir,
}

pub fn data_in(folder: &TempDir) -> (&'static str, &str) {
    ("IBID_DATA_DIR", folder.path().to_str().unwrap())
}

async fn run_with_password(web: &Web, data: &TempDir, arguments: &[&str]) -> Ran {
    let (mut command, _folder) = command(web, &[data_in(data)]).await;
    let mut running = command.args(arguments).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    running.stdin.take().unwrap().write_all(format!("{PASSWORD}\r\n").as_bytes()).await.unwrap();
    running.wait_with_output().await.unwrap().into()
}

/// Gives a token of theirs.
pub async fn add_user(web: &Web, data: &TempDir, name: &str, groups: &str) -> String {
    let added = run_with_password(web, data, &["user", "add", name, "--groups", groups]).await;
    assert_eq!(added.code, 0, "{}", added.err);
    run(web, &[data_in(data)], &["user", "token", name, "tests"]).await.out.trim().to_owned()
}

impl Team {
    pub async fn start(settings: &[(&str, &str)]) -> Self {
        let data = TempDir::new().unwrap();
        let (web, ibid) = tides(&[&[("IBID_AUTH", "local"), data_in(&data)], settings].concat()).await;
        let owner = ibid.with_token(&add_user(&web, &data, "Owner", "").await);
        let member = ibid.with_token(&add_user(&web, &data, "member", "Crew").await);
        Self { web, ibid, owner, member, data }
    }

    pub async fn run_with_password(&self, arguments: &[&str]) -> Ran {
        run_with_password(&self.web, &self.data, arguments).await
    }

    pub async fn run(&self, arguments: &[&str]) -> Ran {
        run(&self.web, &[data_in(&self.data)], arguments).await
    }
}

pub async fn sign_in(ibid: &Visitor, name: &str, password: &str) -> Response {
    ibid.submit("/sign-in", &[("name", name), ("password", password), ("next", "//elsewhere.test")]).await
}

pub fn session_in(response: &Response) -> &str {
    let cookies = response.headers().get_all("set-cookie").into_iter().map(|cookie| cookie.to_str().unwrap());
    cookies.into_iter().find(|cookie| cookie.starts_with("ibid_session=")).unwrap()
}

pub async fn signed_in(ibid: &Visitor, name: &str) -> Visitor {
    ibid.with_header("cookie", session_in(&sign_in(ibid, name, PASSWORD).await).split(';').next().unwrap())
}
