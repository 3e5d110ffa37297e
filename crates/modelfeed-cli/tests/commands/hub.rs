//! Models by id, from a stand-in for the Hub.

use std::{
    fs,
    net::TcpListener,
    path::Path,
    sync::{Arc, Mutex},
};

use crate::{Desk, Outcome, model, server::serve};

/// Serves `us/toy`: LLaVA-NeXT on `main`, and Granite at the revision `v2`. `us/gated` is the same
/// for the holder of a token. Also returns the paths asked for.
fn hub() -> (String, Arc<Mutex<Vec<String>>>) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let url = serve(move |path, head| {
        log.lock().unwrap().push(path.to_owned());
        let ["", "us", name, "resolve", revision, file] = path.split('/').collect::<Vec<_>>()[..]
        else {
            panic!("{path}")
        };
        let commits = ["a", "b"].map(|digit| digit.repeat(40));
        let (commit, folder) = match (name, revision) {
            ("gated", _) if !head.contains("authorization: bearer secret") => {
                return ("401 No\r\nX-Error-Code: GatedRepo".into(), vec![]);
            }
            ("absent", _) => return ("401 No\r\nX-Error-Code: RepoNotFound".into(), vec![]),
            _ if revision == "main" || revision == commits[0] => (&commits[0], "llava-next"),
            _ if revision == "v2" || revision == commits[1] => (&commits[1], "granite-4"),
            _ => return ("404 No\r\nX-Error-Code: RevisionNotFound".into(), vec![]),
        };
        match fs::read(Path::new(&model(folder)).join(file)) {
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
    online(&desk, &url, "us/gated", PLAN, Some("secret")).done();
}
