//! Getting the local models, and doing without them.

use futures::StreamExt;

use crate::support::*;

const EMBEDDER: &str = "Xenova/all-MiniLM-L6-v2";
const FILES: [&str; 5] =
    ["config.json", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json", "onnx/model_quantized.onnx"];

async fn usual_folder(web: &Web) -> std::path::PathBuf {
    run(web, &[], &["models", "fetch"]).await.out.trim().trim_start_matches("The models are in ").into()
}

#[tokio::test]
async fn without_models_it_ranks_by_keywords_and_names_the_fix() {
    let (web, empty) = (Web::start().await, tempfile::tempdir().unwrap());
    web.results(&[web.page("/rent", article("Rent", &filler(5))), web.page("/moon", paragraph_page(FACT))]);
    let ibid = Ibid::spawn(&web, &[("IBID_MODELS_DIR", empty.path().to_str().unwrap())]).await;
    let answer = ibid.ask(QUESTION).await;
    assert_eq!(answer["sentences"][0]["text"], FACT);
    assert_has(&answer["notices"], "ibid models fetch");
    assert_has(ibid.page("/").await, "ibid models fetch");
    eventually("it was logged", async || ibid.log().contains("ibid models fetch")).await;
    assert_eq!(ibid.get("/readyz").send().await.unwrap().status(), 503);
}

#[tokio::test]
async fn a_pinned_file_that_was_altered_is_refused() {
    let (web, empty) = (Web::start().await, tempfile::tempdir().unwrap());
    web.serve(&format!("/{EMBEDDER}/resolve/main/config.json"), "{}");
    let ran = run(&web, &[("IBID_MODELS_DIR", empty.path().to_str().unwrap())], &["models", "fetch"]).await;
    assert_eq!(ran.code, 1);
    assert_has(ran.err, "does not match its pinned SHA-256");
    assert!(!empty.path().join(EMBEDDER).join("config.json").exists());
}

#[tokio::test]
async fn a_download_survives_a_kill_and_two_starts_at_once() {
    let (web, shelf) = (Web::start().await, tempfile::tempdir().unwrap());
    let source = usual_folder(&web).await.join(EMBEDDER);
    let publish = |file: &str| {
        web.serve(&format!("/team/embedder/resolve/main/{file}"), std::fs::read(source.join(file)).unwrap())
    };
    FILES.into_iter().for_each(|file| drop(publish(file)));
    let weights = "/team/embedder/resolve/main/onnx/model_quantized.onnx";
    web.on(weights, |_| stream(futures::stream::iter(["a start"]).chain(futures::stream::pending())));
    let settings = [("IBID_MODELS_DIR", shelf.path().to_str().unwrap()), ("IBID_EMBEDDING_MODEL", "team/embedder")];

    let mut interrupted = Ibid::spawn(&web, &settings).await;
    eventually("the download began", async || !web.requests(weights).is_empty()).await;
    interrupted.process.kill().await.unwrap();
    publish(FILES[4]);
    tokio::join!(run(&web, &settings, &["models", "fetch"]), run(&web, &settings, &["models", "fetch"]));
    assert!(
        std::fs::read(shelf.path().join("team/embedder").join(FILES[4])).unwrap()
            == std::fs::read(source.join(FILES[4])).unwrap()
    );
    assert_eq!(web.requests(weights).len(), 2);
}

#[tokio::test]
async fn a_model_may_be_a_folder() {
    let folder = usual_folder(&Web::start().await).await.join(EMBEDDER);
    let (_web, ibid) = tides(&[("IBID_EMBEDDING_MODEL", folder.to_str().unwrap())]).await;
    assert_eq!(ibid.ask(QUESTION).await["notices"], serde_json::json!([]));
}

/// A folder of links to the usual one's files, in which one of them is a copy that has been changed.
#[cfg(unix)]
async fn with_damaged(
    web: &Web,
    ending: &str,
    damage: fn(&mut Vec<u8>),
) -> (tempfile::TempDir, std::path::PathBuf, Vec<u8>) {
    let (usual, own, mut damaged) = (usual_folder(web).await, tempfile::tempdir().unwrap(), None);
    for entry in walkdir::WalkDir::new(&usual).min_depth(1).into_iter().flatten() {
        let path = own.path().join(entry.path().strip_prefix(&usual).unwrap());
        if entry.file_type().is_dir() {
            std::fs::create_dir(path).unwrap();
        } else if path.to_str().unwrap().ends_with(ending) {
            let whole = std::fs::read(entry.path()).unwrap();
            let mut bytes = whole.clone();
            damage(&mut bytes);
            std::fs::write(&path, bytes).unwrap();
            damaged = Some((path, whole));
        } else if path.extension().is_none_or(|extension| extension != "lock") {
            std::os::unix::fs::symlink(entry.path(), path).unwrap();
        }
    }
    let (path, whole) = damaged.unwrap();
    (own, path, whole)
}

#[cfg(unix)]
#[tokio::test]
async fn a_model_with_one_wrong_byte_is_fetched_again_before_it_is_loaded() {
    let (web, file) = (Web::start().await, format!("{EMBEDDER}/{}", FILES[4]));
    let (own, path, whole) = with_damaged(&web, &file, |bytes| bytes[9_000_000] ^= 1).await;
    web.serve(&format!("/{EMBEDDER}/resolve/main/{}", FILES[4]), whole.clone());
    let ibid = Ibid::start(&web, &[("IBID_MODELS_DIR", own.path().to_str().unwrap())]).await;
    assert!(std::fs::read(path).unwrap() == whole && ibid.log().contains("is damaged"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_runtime_that_was_cut_short_is_named_and_never_loaded() {
    let web = Web::start().await;
    let (own, ..) = with_damaged(&web, "/libonnxruntime.so", |bytes| bytes.truncate(bytes.len() / 2)).await;
    let ran = run(&web, &[("IBID_MODELS_DIR", own.path().to_str().unwrap())], &["models", "fetch"]).await;
    assert_eq!(ran.code, 1);
    assert_has(ran.err, "libonnxruntime.so is damaged");
}

#[cfg(unix)]
#[tokio::test]
async fn an_optimised_copy_that_was_cut_short_is_made_again() {
    let web = Web::start().await;
    let (own, ..) = with_damaged(&web, "/weights", |bytes| bytes.truncate(1000)).await;
    web.results(&[web.page("/moon", paragraph_page(FACT))]);
    chat::says(&web, "The Moon causes ocean tides [1].");
    let settings = [chat::URL, chat::MODEL, ("IBID_MODELS_DIR", own.path().to_str().unwrap())];
    assert_eq!(Ibid::start(&web, &settings).await.ask(QUESTION).await["sentences"][0]["verdict"], "supported");
}
