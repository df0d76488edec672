//! Collections that mirror a folder, and the index that lasts.

use std::{fs, path::PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::*;

struct Folders {
    root: TempDir,
    docs: String,
    data: String,
}

impl Folders {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        fs::create_dir_all(root.path().join("docs/sea notes")).unwrap();
        let [docs, data] = ["docs", "data"].map(|name| root.path().join(name).to_str().unwrap().to_owned());
        Self { root, docs, data }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.root.path().join("docs").join(name)
    }

    fn settings(&self) -> [(&str, &str); 3] {
        [("IBID_SEARCH", "none"), ("IBID_DOCS", &self.docs), ("IBID_DATA_DIR", &self.data)]
    }
}

async fn totals(ibid: &Ibid) -> Value {
    ibid.json("/api/v1/collections").await[0].take()
}

#[tokio::test]
async fn a_folder_answers_with_no_network_and_nothing_outside_it_can_be_reached() {
    let (web, folders) = (Web::start().await, Folders::new());
    for (name, content) in [
        ("sea notes/tides #1.html", paragraph_page(FACT)),
        ("empty.txt", String::new()),
        ("../outside.txt", OTHER_FACT.to_owned()),
    ] {
        fs::write(folders.file(name), content).unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside.txt", folders.file("link.txt")).unwrap();
    let ibid = Ibid::start(&web, &folders.settings()).await;
    let (answer, id) = (ibid.ask(QUESTION).await, totals(&ibid).await["id"].take());
    let root = format!("/documents/{}", text(&id));
    assert_eq!(each(&answer["sources"], "url"), [format!("{root}/sea%20notes/tides%20%231.html")]);
    assert_has(ibid.page(text(&answer["sources"][0]["passages"][0]["link"])).await, FACT);
    for path in ["..%2Foutside.txt", "link.txt", "..%2Foutside.txt?original", "link.txt?original"] {
        assert_eq!(ibid.status_of(&format!("{root}/{path}")).await, 404);
    }
    let listed = ibid.json(&format!("/api/v1/collections/{}/documents", text(&id))).await;
    assert!(listed[0]["path"] == "empty.txt" && text(&listed[0]["error"]).contains("no readable text"));
    assert_eq!(web.request_count(), 0);
}

#[tokio::test]
async fn a_file_that_is_added_changed_or_deleted_is_reflected_without_a_restart() {
    let (web, folders) = (Web::start().await, Folders::new());
    let ibid = Ibid::start(&web, &folders.settings()).await;
    let says = async |words: &str| text(&ibid.ask("When does the baker pay the rent?").await["text"]).contains(words);
    for day in ["Fridays", "Mondays"] {
        fs::write(folders.file("rent.md"), format!("The baker pays the rent on {day}.")).unwrap();
        eventually("the change was seen", async || says(day).await).await;
    }
    // A folder that is away keeps its index.
    fs::rename(&folders.docs, folders.root.path().join("away")).unwrap();
    eventually("it was missed", async || totals(&ibid).await["problem"].is_string()).await;
    assert!(says("Mondays").await);
    // So does one that gives way to an empty mount point.
    fs::create_dir(&folders.docs).unwrap();
    eventually("it was named", async || totals(&ibid).await["problem"].to_string().contains("not mounted")).await;
    assert!(says("Mondays").await);
    fs::rename(folders.root.path().join("away"), &folders.docs).unwrap();
    eventually("it was back", async || totals(&ibid).await["problem"].is_null()).await;
    fs::remove_dir(folders.file("sea notes")).unwrap();
    fs::remove_file(folders.file("rent.md")).unwrap();
    eventually("the deletion was seen", async || says("do not say").await).await;
}

#[tokio::test]
async fn a_drive_within_the_folder_keeps_its_index_through_a_restart_while_it_is_away() {
    let (web, folders) = (Web::start().await, Folders::new());
    // A mount point is older than what is mounted on it.
    fs::create_dir(folders.file("../mount point")).unwrap();
    fs::File::open(folders.file("../mount point")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::write(folders.file("sea notes/tides.txt"), FACT).unwrap();
    fs::write(folders.file("gone.txt"), OTHER_FACT).unwrap();
    assert_has(run(&web, &folders.settings(), &["collection", "index"]).await.out, "2 documents");
    fs::rename(folders.file("sea notes"), folders.file("../away")).unwrap();
    fs::rename(folders.file("../mount point"), folders.file("sea notes")).unwrap();
    fs::remove_file(folders.file("gone.txt")).unwrap();
    let listed = run(&web, &folders.settings(), &["collection", "index"]).await.out;
    assert!(listed.contains("1 document,") && listed.contains("sea notes has given way"), "{listed}");
}

#[tokio::test]
async fn the_index_lasts_embeds_only_what_is_new_and_is_rebuilt_for_another_embedder() {
    let (web, folders) = (Web::start().await, Folders::new());
    fs::write(folders.file("ledger.html"), article("Ledger", &filler(40))).unwrap();
    fs::write(folders.file("tides.txt"), FACT).unwrap();
    assert_eq!(run(&web, &folders.settings(), &["collection", "index"]).await.code, 0);

    // With no models at hand, whatever needs embedding stays pending.
    let empty = folders.root.path().join("no models");
    let idle = [&folders.settings()[..], &[("IBID_MODELS_DIR", empty.to_str().unwrap())]].concat();
    fs::write(
        folders.file("ledger.html"),
        article("Ledger", &(filler(40) + "<h2>Later</h2><p>The mason moved away.</p>")),
    )
    .unwrap();
    run(&web, &idle, &["collection", "index"]).await;
    assert_has(run(&web, &idle, &["collection", "list"]).await.out, ", 1 still to be indexed");

    let other = ("IBID_EMBEDDING_MODEL", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2");
    let waiting = Ibid::spawn(&web, &[&idle[..], &[other]].concat()).await;
    eventually("all was marked", async || totals(&waiting).await["pending"] == totals(&waiting).await["passages"])
        .await;
    drop(waiting);
    let ibid = Ibid::start(&web, &[&folders.settings()[..], &[other]].concat()).await;
    assert_eq!(totals(&ibid).await["pending"], 0);
    assert_has(&ibid.ask("Why does the sea rise and fall?").await["sources"][0], FACT);
}

#[tokio::test]
async fn indexing_goes_on_after_a_kill() {
    let (web, folders) = (Web::start().await, Folders::new());
    fs::write(folders.file("ledger.html"), filler(1500)).unwrap();
    let pending = async |ibid: &Ibid| {
        ["pending", "passages"].map({
            let totals = totals(ibid).await;
            move |name| totals[name].as_u64().unwrap()
        })
    };
    let mut ibid = Ibid::spawn(&web, &folders.settings()).await;
    eventually("some was embedded", async || matches!(pending(&ibid).await, [pending, all] if pending < all)).await;
    ibid.process.kill().await.unwrap();
    let ibid = Ibid::spawn(&web, &folders.settings()).await;
    assert!(matches!(pending(&ibid).await, [pending, all] if pending < all));
    eventually("all was embedded", async || pending(&ibid).await[0] == 0).await;
}

#[tokio::test]
async fn a_restart_keeps_the_bar_and_reads_again_what_a_limit_refused() {
    let (web, folders) = (Web::start().await, Folders::new());
    fs::write(folders.file("ledger.html"), filler(40)).unwrap();
    let ibid = Ibid::start(&web, &[&folders.settings()[..], &[("IBID_MAX_PAGE_MB", "0.001")]].concat()).await;
    assert_eq!(totals(&ibid).await["unreadable"], 1);
    let path = format!("/api/v1/collections/{}", text(&totals(&ibid).await["id"]));
    ibid.request("PATCH", &path).json(&serde_json::json!({"local_only": true})).send().await.unwrap();
    drop(ibid);
    assert_eq!(totals(&Ibid::start(&web, &folders.settings()).await).await["documents"], 1);
    drop(Ibid::spawn(&web, &[("IBID_DATA_DIR", &folders.data)]).await);
    assert_eq!(totals(&Ibid::start(&web, &folders.settings()).await).await["local_only"], true);
}
