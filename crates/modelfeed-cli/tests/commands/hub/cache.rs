//! The cache, which is shared with other processes and with Python.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
};

use super::{
    PLAN, assert_arrives, online,
    stand_in::{StandIn, snapshot, usual, wait_until},
};
use crate::Desk;

const TOY: &str = "cache/hub/models--us--toy";

#[test]
fn eight_processes_share_one_slow_download() {
    let may_go_on = Arc::new(AtomicBool::new(false));
    let gate = may_go_on.clone();
    let hub = StandIn::with(move |asked| {
        wait_until(|| !asked.gets("tokenizer.json") || gate.load(Relaxed));
        asked.answer()
    });
    let desk = Desk::new();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_arrives(&desk, &hub.url, &[]));
        }
        // All have asked about the last file, so all have yet to get the vocabulary.
        wait_until(|| hub.count("/qwen.tiktoken") == 8 && hub.downloads("tokenizer.json") > 0);
        assert!(!desk.path(TOY).join("snapshots").exists());
        may_go_on.store(true, Relaxed);
    });
    assert_eq!(hub.downloads("tokenizer.json"), 1);
    assert_eq!(hub.downloads("config.json"), 1);
}

#[cfg(unix)]
#[test]
fn the_layout_is_that_of_python() {
    let (desk, commit) = (Desk::new(), "a".repeat(40));
    assert_arrives(&desk, &StandIn::new().url, &[]);
    let toy = desk.path(TOY);
    assert_eq!(fs::read_to_string(toy.join("refs/main")).unwrap(), commit);
    let file = desk
        .path("cache/hub")
        .join(snapshot("toy"))
        .join("config.json");
    let target = fs::read_link(&file).unwrap();
    assert_eq!(target.to_str(), Some("../../blobs/llava-next-config.json"));
    let permissions = |path| fs::metadata(path).unwrap().permissions();
    assert_eq!(permissions(file), permissions(desk.path("wide.png")));
    assert_eq!(fs::read_dir(toy.join("blobs")).unwrap().count(), 7);
    for name in [
        &format!("models--us--toy/.no_exist/{commit}/added_tokens.json"),
        ".locks/models--us--toy/llava-next-config.json.lock",
        "CACHEDIR.TAG",
    ] {
        assert!(desk.path("cache/hub").join(name).is_file(), "{name}");
    }
}

#[test]
fn without_links_a_new_blob_is_moved_and_an_old_one_is_copied() {
    let (desk, hub) = (Desk::new(), StandIn::new());
    let (_, config) = usual("/us/toy/resolve/main/config.json", "");
    desk.write(&format!("{TOY}/blobs/llava-next-config.json"), config);
    desk.write(
        &format!("{TOY}/blobs/llava-next-tokenizer.json"),
        "of the wrong size",
    );
    assert_arrives(&desk, &hub.url, &[("HF_HUB_DISABLE_SYMLINKS", "1")]);
    let entries = |path| Vec::from_iter(fs::read_dir(path).unwrap().map(Result::unwrap));
    let files = entries(desk.path("cache/hub").join(snapshot("toy")));
    assert!(files.iter().all(|it| it.file_type().unwrap().is_file()));
    assert_eq!(entries(desk.path(TOY).join("blobs")).len(), 1);
    assert_eq!(
        ["config.json", "tokenizer.json"].map(|it| hub.downloads(it)),
        [0, 1]
    );
}

#[test]
fn a_failed_download_leaves_nothing_that_loads() {
    for (status, words) in [
        ("403 No", "the server answered 403"),
        ("200 OK", "arrived with 9 bytes"),
        ("200 OK\r\nContent-Encoding: br", "unknown encoding"),
    ] {
        let hub =
            StandIn::with(
                move |asked| match asked.gets("tokenizer.json") && asked.earlier == 0 {
                    true => asked.send((status.into(), "Try later".into())),
                    false => asked.answer(),
                },
            );
        let desk = Desk::new();
        online(&desk, &hub.url, "us/toy", PLAN, None).refused(&["tokenizer.json", words]);
        let pinned = format!("{PLAN} --revision {}", "a".repeat(40));
        desk.run("us/toy", &pinned)
            .refused(&["not in the Hugging Face cache"]);
        assert_arrives(&desk, &hub.url, &[]);
    }
}

#[test]
fn a_failed_update_keeps_the_older_commit() {
    let desk = Desk::new();
    assert_arrives(&desk, &StandIn::new().url, &[]);
    let expected = desk.run("us/toy", PLAN).done();
    let moved_on = |is_broken: bool| {
        StandIn::with(
            move |asked| match is_broken && asked.gets("tokenizer.json") {
                true => asked.send(("200 OK".into(), vec![b' '; 1 << 20])),
                false => {
                    let answer = usual(&asked.path.replace("/main/", "/v2/"), asked.head);
                    asked.send(answer)
                }
            },
        )
    };
    online(&desk, &moved_on(true).url, "us/toy", PLAN, None).refused(&["more than"]);
    assert_eq!(desk.run("us/toy", PLAN).done(), expected);
    let updated = online(&desk, &moved_on(false).url, "us/toy", PLAN, None).done();
    assert_ne!(updated, expected);
    assert_eq!(desk.run("us/toy", PLAN).done(), updated);
}

#[test]
fn a_cache_that_cannot_be_written_serves_what_it_holds() {
    let (desk, hub) = (Desk::new(), StandIn::new());
    assert_arrives(&desk, &hub.url, &[]);
    // Permissions would not stop root, but a file in place of a folder does.
    for folder in ["cache/hub/.locks", &format!("{TOY}/.no_exist")] {
        fs::remove_dir_all(desk.path(folder)).unwrap();
        desk.write(folder, "");
    }
    let folder = desk.path("cache/hub").join(snapshot("toy"));
    assert_arrives(&desk, &hub.url, &[]);
    fs::remove_file(folder.join("generation_config.json")).unwrap();
    assert_arrives(&desk, &hub.url, &[]);
    fs::remove_file(folder.join("processor_config.json")).unwrap();
    online(&desk, &hub.url, "us/toy", PLAN, None).refused(&["cannot be written"]);
}

#[test]
fn no_name_from_the_server_or_the_user_leaves_the_cache() {
    let (desk, commit) = (Desk::new(), "a".repeat(40));
    for (headers, words) in [
        (
            format!("X-Repo-Commit: {commit}\r\nETag: \"../../../x\""),
            "invalid ETag",
        ),
        (
            format!("X-Repo-Commit: {commit}\r\nETag: \"..\""),
            "invalid ETag",
        ),
        (
            "X-Repo-Commit: ../../../x\r\nETag: \"1\"".into(),
            "invalid commit",
        ),
        ("ETag: \"1\"".into(), "no X-Repo-Commit"),
        (format!("X-Repo-Commit: {commit}"), "no ETag"),
    ] {
        let hub = StandIn::with(move |asked| asked.status(&format!("200 OK\r\n{headers}")));
        online(&desk, &hub.url, "us/toy", PLAN, None).refused(&[words]);
    }
    let hub = StandIn::new();
    for revision in ["../../../x", "/x", "a//b", "..", "a\\b"] {
        let words = format!("{PLAN} --revision {revision}");
        online(&desk, &hub.url, "us/toy", &words, None).refused(&["not the name of a branch"]);
    }
    online(&desk, &hub.url, "us--toy", PLAN, None).refused(&["no model folder"]);
    assert_eq!(hub.count(""), 0);
    assert!(!desk.path("cache").exists());
}
