//! `locate_with`, whose options the command does not have.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use modelfeed::{Cancel, Error, ErrorKind, HubProblem, LocateOptions, Token, locate_with};

use super::{
    assert_holds,
    stand_in::{StandIn, snapshot},
};
use crate::{Desk, model};

/// A process cannot safely set its own variables. So the test `name` is run again in a child that
/// has the stand-in for its Hub and an empty working directory, and there it calls `body`.
fn in_child(name: &str, hub: impl FnOnce() -> StandIn, body: impl FnOnce()) {
    const MARK: &str = "MODELFEED_TEST_CHILD";
    if env::var_os(MARK).is_some() {
        return body();
    }
    let desk = Desk::new();
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", &format!("hub::options::{name}")])
        .current_dir(desk.path(""))
        .env_clear()
        .envs([
            (MARK, "1"),
            ("HF_HOME", "home"),
            ("HF_ENDPOINT", &hub().url),
        ])
        .envs(["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"].map(|it| (it, "600")))
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}

fn locate(model: impl AsRef<Path>, set: impl FnOnce(&mut LocateOptions)) -> Result<PathBuf, Error> {
    let mut options = LocateOptions::default();
    set(&mut options);
    locate_with(model, &options)
}

#[track_caller]
fn problem(result: Result<PathBuf, Error>) -> HubProblem {
    match result {
        Err(Error::Hub { problem, .. }) => problem,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_subfolder_has_all_the_files() {
    in_child("a_subfolder_has_all_the_files", StandIn::new, || {
        let within = |model: &str, name: &str| locate(model, |it| it.subfolder = Some(name.into()));
        let folder = within("us/nested", "./parts/vision/").unwrap();
        assert!(folder.ends_with(snapshot("nested") + "/parts/vision"));
        assert_holds(&folder, "llava-next");
        let subfolder = "parts".into();
        assert_eq!(
            problem(within("us/nested", "parts")),
            HubProblem::NoSubfolder { subfolder }
        );
        assert!(matches!(
            problem(within("us/nested", "")),
            HubProblem::Missing { .. }
        ));
        for outside in ["..", "parts/../..", "/parts"] {
            assert_eq!(
                within("us/nested", outside).unwrap_err().kind(),
                ErrorKind::Option
            );
        }

        assert_eq!(
            within(&model(""), "clip").unwrap(),
            Path::new(&model("clip"))
        );
        // The two together read like a Hub id.
        fs::create_dir("us").unwrap();
        assert!(matches!(within("us", "toy"), Err(Error::NoFolder { .. })));
    });
}

#[test]
fn the_token_is_the_one_asked_for() {
    in_child("the_token_is_the_one_asked_for", StandIn::new, || {
        let with = |token| {
            let cache = tempfile::tempdir().unwrap();
            locate("us/gated", |it| {
                (it.token, it.cache_dir) = (token, Some(cache.path().into()))
            })
        };
        let given = |token: &str| Token::Given(token.into());
        assert_eq!(problem(with(Token::Saved)), HubProblem::Gated);
        assert_eq!(with(Token::Required).unwrap_err().kind(), ErrorKind::Option);
        assert_eq!(with(given("a\0b")).unwrap_err().kind(), ErrorKind::Option);
        with(given("secret")).unwrap();

        fs::create_dir("home").unwrap();
        fs::write("home/token", "secret\n").unwrap();
        with(Token::Saved).unwrap();
        with(Token::Required).unwrap();
        assert_eq!(problem(with(Token::Anonymous)), HubProblem::Gated);
        assert_eq!(problem(with(given("wrong"))), HubProblem::Gated);

        let mut options = LocateOptions::default();
        options.token = given("secret");
        assert!(!format!("{options:?}").contains("secret"));
    });
}

#[test]
fn the_cache_can_be_chosen_and_used_alone() {
    in_child(
        "the_cache_can_be_chosen_and_used_alone",
        StandIn::new,
        || {
            let from = |cache: Option<&str>, alone| {
                locate("us/toy", |it| {
                    (it.cache_dir, it.local_files_only) = (cache.map(Into::into), alone)
                })
            };
            assert_eq!(problem(from(Some("mine"), true)), HubProblem::Offline);
            let folder = from(Some("mine"), false).unwrap();
            assert_eq!(folder, Path::new("mine").join(snapshot("toy")));
            assert_holds(&folder, "llava-next");
            assert_eq!(from(Some("mine"), true).unwrap(), folder);
            assert_eq!(problem(from(None, true)), HubProblem::Offline);
        },
    );
}

#[test]
fn every_wait_can_be_stopped() {
    let hub = || {
        StandIn::with(|mut asked| match asked.path.split('/').nth(2) {
            Some("silent") => asked.stall(),
            Some("busy") => asked.status("429 Slow\r\nRetry-After: 600"),
            Some("stalled") if asked.gets("tokenizer.json") => {
                asked.begin().and_then(|()| asked.stall())
            }
            _ => asked.answer(),
        })
    };
    in_child("every_wait_can_be_stopped", hub, || {
        fs::create_dir_all("home/hub/.locks/models--us--locked").unwrap();
        let lock = "home/hub/.locks/models--us--locked/llava-next-tokenizer.json.lock";
        let lock = File::create(lock).unwrap();
        lock.lock().unwrap();
        let (cancel, start) = (Cancel::new(), Instant::now());
        let soon = Duration::from_secs(1);
        let stops = [
            (cancel.clone(), ErrorKind::Cancelled),
            (
                Cancel::new().with_deadline(start + soon),
                ErrorKind::Deadline,
            ),
        ];
        thread::scope(|scope| {
            for id in ["us/silent", "us/busy", "us/stalled", "us/locked"] {
                for (stop, kind) in stops.clone() {
                    let call = move || locate(id, |it| it.cancel = Some(stop));
                    scope.spawn(move || assert_eq!(call().unwrap_err().kind(), kind, "{id}"));
                }
            }
            thread::sleep(soon);
            cancel.cancel();
        });
        // Each would otherwise have waited for ten minutes.
        assert!(start.elapsed() < Duration::from_secs(60));
        assert!(!Path::new("home/hub/models--us--stalled/snapshots").exists());
        drop(lock);
        assert_holds(&locate("us/locked", |_| ()).unwrap(), "llava-next");
    });
}
