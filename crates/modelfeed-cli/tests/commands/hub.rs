//! Models by id, from a stand-in for the Hub.

use std::{
    fs,
    net::TcpListener,
    path::Path,
    sync::{Arc, Mutex},
};

use serde_json::json;

use crate::{Desk, Outcome, model, server::serve};

/// Serves `us/toy`: LLaVA-NeXT on `main`, and Granite at the revision `v2`. `us/gated` is the same
/// for the holder of a token, and `us/flaky` fails to send its template at first. `us/encoder` has
/// nothing but image settings. Also returns the paths asked for.
fn hub() -> (String, Arc<Mutex<Vec<String>>>) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let url = serve(move |path, head| {
        let mut log = log.lock().unwrap();
        log.push(path.to_owned());
        let times = log.iter().filter(|&earlier| earlier == path).count();
        let ["", "us", name, "resolve", revision, file] = path.split('/').collect::<Vec<_>>()[..]
        else {
            assert!(path.contains("/additional_chat_templates"), "{path}");
            return ("404 No\r\nX-Error-Code: EntryNotFound".into(), vec![]);
        };
        let commits = ["a", "b"].map(|digit| digit.repeat(40));
        let (commit, folder) = match (name, revision) {
            ("gated", _) if !head.contains("authorization: bearer secret") => {
                return ("401 No\r\nX-Error-Code: GatedRepo".into(), vec![]);
            }
            ("flaky", _) if file == "chat_template.json" && times == 2 => {
                return ("403 No".into(), br#"{"chat_template": "Try later"}"#.into());
            }
            ("absent", _) => return ("401 No\r\nX-Error-Code: RepoNotFound".into(), vec![]),
            ("encoder", _) => (&commits[0], "clip"),
            _ if revision == "main" || revision == commits[0] => (&commits[0], "llava-next"),
            _ if revision == "v2" || revision == commits[1] => (&commits[1], "granite-4"),
            _ => return ("404 No\r\nX-Error-Code: RevisionNotFound".into(), vec![]),
        };
        let body = match file {
            "generation_config.json" => Ok(br#"{"eos_token_id": [7, 8]}"#.into()),
            _ => fs::read(Path::new(&model(folder)).join(file)),
        };
        match body {
            Ok(body) => (
                format!("200 OK\r\nX-Repo-Commit: {commit}\r\nETag: \"{folder}-{file}\""),
                body,
            ),
            Err(_) => (
                format!("404 No\r\nX-Repo-Commit: {commit}\r\nX-Error-Code: EntryNotFound"),
                vec![],
            ),
        }
    });
    (url, asked)
}

const PLAN: &str = "plan --image wide.png --prompt Hi --json";

fn online(desk: &Desk, url: &str, id: &str, words: &str, token: Option<&str>) -> Outcome {
    desk.run_with(id, words, |command| {
        command
            .env("HF_ENDPOINT", url)
            .env("HF_HUB_OFFLINE", "0")
            .envs(token.map(|token| ("HF_TOKEN", token)));
    })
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
    let (desk, (url, asked)) = (Desk::new(), hub());
    let expected = desk.run(&model("llava-next"), PLAN).done();
    assert_eq!(online(&desk, &url, "us/toy", PLAN, None).done(), expected);
    assert!(desk.path("cache/hub/models--us--toy/refs/main").exists());
    let snapshot = format!("cache/hub/models--us--toy/snapshots/{}", "a".repeat(40));
    let info = modelfeed::ModelInfo::from_path(desk.path(&snapshot)).unwrap();
    assert_eq!(info.stop_ids(), [7, 8]);
    asked.lock().unwrap().clear();
    assert_eq!(online(&desk, &url, "us/toy", PLAN, None).done(), expected);
    assert!(
        asked
            .lock()
            .unwrap()
            .iter()
            .all(|path| path.ends_with("/main/config.json")),
        "{asked:?}"
    );
    assert_eq!(desk.run("us/toy", PLAN).done(), expected);
    assert_eq!(
        online(&desk, &closed_port(), "us/toy", PLAN, None).done(),
        expected
    );

    let other = online(
        &desk,
        &url,
        "us/toy",
        &format!("{PLAN} --revision v2"),
        None,
    )
    .done();
    assert_eq!(other, desk.run(&model("granite-4"), PLAN).done());
}

#[test]
fn an_encoder_needs_only_its_image_settings() {
    let (desk, (url, _)) = (Desk::new(), hub());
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
    let (desk, (url, _)) = (Desk::new(), hub());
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
    online(&desk, &closed_port(), "us/toy", PLAN, None).refused(&["unreachable"]);
    desk.run("us/toy", PLAN).refused(&["HF_HUB_OFFLINE"]);
    desk.run(&model("llava-next"), &format!("{PLAN} --revision v2"))
        .refused(&["no revisions"]);
    online(&desk, &url, "us/gated", PLAN, Some("secret\n")).done();
    online(&desk, &url, "us/gated", PLAN, None).done();
}

#[test]
fn an_error_page_is_not_kept_as_the_file() {
    let (desk, (url, _)) = (Desk::new(), hub());
    online(&desk, &url, "us/flaky", PLAN, None).refused(&["chat_template.json", "30 bytes"]);
    desk.run("us/flaky", PLAN).refused(&[]);
    assert_eq!(
        online(&desk, &url, "us/flaky", PLAN, None).done(),
        desk.run(&model("llava-next"), PLAN).done()
    );
}

#[test]
fn a_silent_hub_is_given_up_on() {
    let (desk, (url, _)) = (Desk::new(), hub());
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let ask = || {
        desk.run_with("us/toy", PLAN, |command| {
            command
                .env(
                    "HF_ENDPOINT",
                    format!("http://{}", silent.local_addr().unwrap()),
                )
                .env("HF_HUB_ETAG_TIMEOUT", "1")
                .env_remove("HF_HUB_OFFLINE");
        })
    };
    ask().refused(&["no answer in 1 s"]);
    let expected = online(&desk, &url, "us/toy", PLAN, None).done();
    assert_eq!(ask().done(), expected);
}

#[test]
fn the_variables_mean_what_they_mean_to_python() {
    let (desk, (url, _)) = (Desk::new(), hub());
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
        if path.starts_with("/api/") {
            let entry = json!({"type": "file", "oid": "1", "size": 1, "path": "additional_chat_templates/rag.jinja"});
            return ("200 OK".into(), json!([entry]).to_string().into());
        }
        match fs::read(Path::new(&files).join(path.splitn(6, '/').last().unwrap())) {
            Ok(body) => (format!("200 OK\r\n{head}"), body),
            Err(_) => (
                format!("404 No\r\n{head}\r\nX-Error-Code: EntryNotFound"),
                vec![],
            ),
        }
    });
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
