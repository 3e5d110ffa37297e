//! A Hub that is busy, slow or gone. These tests mostly sleep, so their cases run side by side.

use std::{
    fs,
    io::Write,
    thread,
    time::{Duration, Instant},
};

use super::{
    PLAN, assert_arrives, closed_port, online_with,
    stand_in::{StandIn, snapshot},
};
use crate::{Desk, model, server::write_head};

const FILE: &str = "tokenizer.json";

fn side_by_side(cases: &[&(dyn Fn() + Sync)]) {
    thread::scope(|scope| {
        for &case in cases {
            scope.spawn(case);
        }
    });
}

#[test]
fn a_busy_hub_is_asked_again_when_it_says() {
    let check = |request: &'static str, status: &'static str, seconds| {
        let hub = StandIn::with(move |asked| {
            let (method, file) = request.split_once(' ').unwrap();
            match asked.head.starts_with(method) && asked.path.ends_with(file) && asked.earlier == 0
            {
                true => asked.status(status),
                false => asked.answer(),
            }
        });
        let (desk, start) = (Desk::new(), Instant::now());
        // What Python has only begun is no reason to give up early.
        desk.write("cache/hub/models--us--toy/refs/main", "c".repeat(40));
        desk.write(
            &format!(
                "cache/hub/{}/config.json",
                snapshot("toy").replace("aa", "cc")
            ),
            "{}",
        );
        assert_arrives(&desk, &hub.url, &[]);
        assert!(start.elapsed() >= Duration::from_secs(seconds), "{status}");
    };
    side_by_side(&[
        &|| check("head /main/config.json", "503 Busy", 1),
        &|| check("head /tokenizer.json", "429 Slow\r\nRetry-After: 1", 2),
        &|| check("get /tokenizer.json", "502 Bad", 1),
        &|| {
            check(
                "get /tokenizer.json",
                "429 Slow\r\nRateLimit: \"resolvers\";r=0;t=1",
                2,
            )
        },
    ]);
}

#[test]
fn a_broken_transfer_is_resumed() {
    let check = |stalls: bool, takes_ranges: bool| {
        let hub = StandIn::with(move |mut asked| {
            if asked.gets(FILE) && asked.earlier == 0 {
                asked.begin()?;
                return if stalls { asked.stall() } else { Ok(()) };
            }
            let (_, body) = asked.usual();
            if !(takes_ranges && asked.head.contains("range: bytes=100-")) {
                return asked.answer();
            }
            let range = format!("bytes 100-{}/{}", body.len() - 1, body.len());
            asked.send((
                format!("206 Part\r\nContent-Range: {range}"),
                body[100..].into(),
            ))
        });
        assert_arrives(&Desk::new(), &hub.url, &[("HF_HUB_DOWNLOAD_TIMEOUT", "2")]);
        assert_eq!(hub.count("range: bytes=100-"), 1);
    };
    let slow_is_not_stalled = || {
        let hub = StandIn::with(|asked| {
            if !asked.gets(FILE) {
                return asked.answer();
            }
            let (head, body) = asked.usual();
            write_head(asked.stream, &head)?;
            body.chunks(body.len() / 30).try_for_each(|piece| {
                thread::sleep(Duration::from_millis(100));
                asked.stream.write_all(piece)
            })
        });
        assert_arrives(&Desk::new(), &hub.url, &[("HF_HUB_DOWNLOAD_TIMEOUT", "2")]);
        assert_eq!(hub.downloads(FILE), 1);
    };
    side_by_side(&[
        &|| check(true, true),
        &|| check(false, true),
        &|| check(false, false),
        &slow_is_not_stalled,
    ]);
}

#[test]
fn the_sixth_failure_is_the_last() {
    let check = |url: &str, variables: &[(&str, &str)], words| {
        online_with(&Desk::new(), url, "us/toy", PLAN, variables).refused(&["unreachable", words]);
    };
    side_by_side(&[
        &|| check(&closed_port(), &[], "config.json"),
        &|| {
            let hub = StandIn::with(|asked| asked.status("500 No\r\nRetry-After: 0"));
            check(&hub.url, &[], "answered 500");
            assert_eq!(hub.count(""), 6);
        },
        &|| {
            let hub = StandIn::with(|asked| asked.stall());
            check(
                &hub.url,
                &[("HF_HUB_ETAG_TIMEOUT", "0.1")],
                "no answer in 0.1 s",
            );
        },
        &|| {
            let hub = StandIn::with(|mut asked| match asked.gets("config.json") {
                true => asked.begin().and_then(|()| asked.stall()),
                false => asked.answer(),
            });
            check(
                &hub.url,
                &[("HF_HUB_DOWNLOAD_TIMEOUT", "0.2")],
                "no answer in 0.2 s",
            );
        },
    ]);
}

#[test]
fn a_cache_with_only_the_tokenizer_does_not_stand_in_for_a_busy_hub() {
    let desk = Desk::new();
    desk.write("cache/hub/models--us--toy/refs/main", "a".repeat(40));
    for file in [FILE, "tokenizer_config.json"] {
        let bytes = fs::read(format!("{}/{file}", model("llava-next"))).unwrap();
        desk.write(&format!("cache/hub/{}/{file}", snapshot("toy")), bytes);
    }
    let hub = StandIn::with(
        |asked| match asked.path.contains("/main/") && asked.earlier == 0 {
            true => asked.status("429 Slow"),
            false => asked.answer(),
        },
    );
    assert_arrives(&desk, &hub.url, &[]);
}

#[test]
fn a_listing_that_never_comes_is_not_taken_for_an_empty_one() {
    let hub = StandIn::with(|asked| match asked.path.starts_with("/api/") {
        true => asked.status("503 Busy\r\nRetry-After: 0"),
        false => asked.answer(),
    });
    let words = "encode --image wide.png --out out";
    online_with(&Desk::new(), &hub.url, "us/encoder", words, &[])
        .refused(&["additional_chat_templates", "503"]);
}

#[test]
fn the_cache_stands_in_after_one_try() {
    let desk = Desk::new();
    assert_arrives(&desk, &StandIn::new().url, &[]);
    let busy = StandIn::with(|asked| asked.status("503 Busy"));
    assert_arrives(&desk, &busy.url, &[]);
    assert_eq!(busy.count(""), 1);
    // As `hf download` leaves it.
    fs::remove_dir_all(desk.path("cache/hub/models--us--toy/.no_exist")).unwrap();
    let silent = StandIn::with(|asked| asked.stall());
    assert_arrives(&desk, &silent.url, &[("HF_HUB_ETAG_TIMEOUT", "0.2")]);
    assert!(silent.count("") <= 1);
}
