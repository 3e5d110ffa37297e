//! Models by id, from a stand-in for the Hub.

mod cache;
mod options;
mod redirects;
mod setbacks;
mod stand_in;

use std::{fs, net::TcpListener, path::Path};

use serde_json::json;

use self::stand_in::{StandIn, snapshot};
use crate::{Desk, Outcome, model, server::serve};

const PLAN: &str = "plan --image wide.png --prompt Hi --json";

fn online(desk: &Desk, url: &str, id: &str, words: &str, token: Option<&str>) -> Outcome {
    let token = token.map(|token| ("HF_TOKEN", token));
    online_with(desk, url, id, words, token.as_slice())
}

fn online_with(
    desk: &Desk,
    url: &str,
    id: &str,
    words: &str,
    variables: &[(&str, &str)],
) -> Outcome {
    desk.run_with(id, words, |command| {
        command
            .env("HF_ENDPOINT", url)
            .env("HF_HUB_OFFLINE", "0")
            .envs(variables.iter().copied());
    })
}

/// Asserts that `us/toy` comes from `url`, byte for byte.
#[track_caller]
fn assert_arrives(desk: &Desk, url: &str, variables: &[(&str, &str)]) {
    online_with(desk, url, "us/toy", PLAN, variables).done();
    assert_holds(&desk.path("cache/hub").join(snapshot("toy")), "llava-next");
}

/// Asserts that `folder` has each file of a fixture.
#[track_caller]
fn assert_holds(folder: &Path, fixture: &str) {
    for file in fs::read_dir(model(fixture)).unwrap().map(Result::unwrap) {
        let found = fs::read(folder.join(file.file_name())).ok();
        assert!(
            found == fs::read(file.path()).ok(),
            "{file:?} in {folder:?}"
        );
    }
}

fn closed_port() -> String {
    format!(
        "http://{}",
        TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
    )
}

#[test]
fn a_model_is_downloaded_once_and_then_needs_no_hub() {
    let (desk, hub) = (Desk::new(), StandIn::new());
    let url = hub.url.clone();
    let expected = desk.run(&model("llava-next"), PLAN).done();
    assert_eq!(online(&desk, &url, "us/toy", PLAN, None).done(), expected);
    assert!(desk.path("cache/hub/models--us--toy/refs/main").exists());
    let info =
        modelfeed::ModelInfo::from_path(desk.path("cache/hub").join(snapshot("toy"))).unwrap();
    assert_eq!(info.stop_ids(), [7, 8]);
    let before = hub.count("");
    assert_eq!(online(&desk, &url, "us/toy", PLAN, None).done(), expected);
    let pinned = format!("{PLAN} --revision {}", "a".repeat(40));
    assert_eq!(
        online(&desk, &url, "us/toy", &pinned, None).done(),
        expected
    );
    assert_eq!(hub.count(""), before + 1);
    assert_eq!(desk.run("us/toy", PLAN).done(), expected);
    assert_eq!(
        online(&desk, &closed_port(), "us/toy", PLAN, None).done(),
        expected
    );

    let other = desk.run(&model("granite-4"), PLAN).done();
    for revision in ["v2", "refs/pr/1"] {
        let words = format!("{PLAN} --revision {revision}");
        assert_eq!(online(&desk, &url, "us/toy", &words, None).done(), other);
        assert_eq!(desk.run("us/toy", &words).done(), other);
    }
}

#[test]
fn an_encoder_needs_only_its_image_settings() {
    let (desk, url) = (Desk::new(), StandIn::new().url);
    let words = |out| format!("encode --image wide.png wide.png --out {out}");
    let listed = online(&desk, &url, "us/encoder", &words("hub"), None).done();
    assert!(listed.contains("[2, 3, 32, 32]"), "{listed}");
    desk.run(&model("clip"), &words("folder")).done();
    let [from_hub, from_folder] = ["hub", "folder"].map(|it| fs::read(desk.path(it)).unwrap());
    assert!(from_hub == from_folder);
    let with_text = format!("{} --prompt Hi", words("no"));
    desk.run("us/encoder", &with_text)
        .refused(&["images alone"]);
}

#[test]
fn each_failure_says_which_it_is() {
    let (desk, url) = (Desk::new(), StandIn::new().url);
    online(&desk, &url, "us/absent", PLAN, None)
        .refused(&["us/absent is not a folder", "no such model"]);
    online(
        &desk,
        &url,
        "us/toy",
        &format!("{PLAN} --revision v9"),
        None,
    )
    .refused(&["v9"]);
    online(&desk, &url, "us/gated", PLAN, None).refused(&["is gated", "HF_TOKEN"]);
    online(&desk, "hub.example", "us/toy", PLAN, None).refused(&["HF_ENDPOINT"]);
    desk.run("us/toy", PLAN).refused(&["HF_HUB_OFFLINE"]);
    desk.run(&model("llava-next"), &format!("{PLAN} --revision v2"))
        .refused(&["no revisions"]);
    online(&desk, &url, "us/gated", PLAN, Some("secret\n")).done();
    online(&desk, &url, "us/gated", PLAN, None).done();
}

#[test]
fn the_variables_mean_what_they_mean_to_python() {
    let (desk, url) = (Desk::new(), StandIn::new().url);
    fs::create_dir_all(desk.path("home/hf")).unwrap();
    fs::write(desk.path("home/hf/token"), "secret\n").unwrap();
    let with = |name, value| {
        desk.run_with("us/gated", PLAN, |command| {
            command
                .env("HOME", desk.path("home"))
                .env("HF_HOME", "~/hf")
                .env("HF_ENDPOINT", &url)
                .env_remove("HF_HUB_OFFLINE")
                .env(name, value);
        })
    };
    with("TRANSFORMERS_OFFLINE", "true").refused(&["not in the Hugging Face cache"]);
    with("HUGGING_FACE_HUB_TOKEN", "wrong").refused(&["is gated"]);
    with("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1").refused(&["is gated"]);
    with("HF_HUB_DISABLE_IMPLICIT_TOKEN", "0").done();
    assert!(desk.path("home/hf/hub/models--us--gated").exists());
    with("HF_HUB_CACHE", "${HOME}/models").done();
    assert!(desk.path("home/models/models--us--gated").exists());
}

#[test]
fn additional_templates_are_downloaded_too() {
    let (desk, folder, commit) = (Desk::new(), model("../text/llama"), "c".repeat(40));
    let files = folder.clone();
    let url = serve(move |path, _| {
        let head = format!(
            "X-Repo-Commit: {commit}\r\nETag: \"{}\"",
            path.rsplit('/').next().unwrap()
        );
        if path.contains("..") {
            return ("400 Outside".into(), vec![]);
        }
        if path.starts_with("/api/") {
            let entry =
                |name| json!({"type": "file", "path": format!("additional_chat_templates/{name}")});
            let entries = ["rag.jinja", "../chat_template.jinja"].map(entry);
            return ("200 OK".into(), json!(entries).to_string().into());
        }
        match fs::read(Path::new(&files).join(path.splitn(6, '/').last().unwrap())) {
            Ok(body) => (format!("200 OK\r\n{head}"), body),
            Err(_) => (
                format!("404 No\r\n{head}\r\nX-Error-Code: EntryNotFound"),
                vec![],
            ),
        }
    });
    // Python has fetched the vocabulary alone.
    let snapshot = format!("cache/hub/models--us--text/snapshots/{}", "c".repeat(40));
    let vocabulary = fs::read(Path::new(&folder).join("tokenizer.json")).unwrap();
    desk.write(&format!("{snapshot}/tokenizer.json"), vocabulary);
    let chat = json!({"tools": [{"name": "f"}], "documents": [], "messages": [{"role": "user", "content": "Hi"}]});
    desk.write("request.json", chat.to_string());
    for words in [
        "render request.json",
        "render request.json --chat-template rag",
    ] {
        let expected = desk.run(&folder, words).done();
        assert_eq!(online(&desk, &url, "us/text", words, None).done(), expected);
    }
}
