//! Video files through the FFmpeg on `PATH`.

use std::{env, fs};

use serde_json::{Value, json};

use crate::{Desk, Outcome, model, source};

fn clip(name: &str) -> Vec<u8> {
    fs::read(source("video-frames/tests/clips").join(name)).unwrap()
}

/// It holds `plain.mp4` too.
fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("plain.mp4", clip("plain.mp4"));
    desk
}

fn run(desk: &Desk, words: &str) -> Outcome {
    let path = env::var_os("PATH").unwrap();
    desk.run_with(&model("qwen3.5"), words, |command| {
        _ = command.env("PATH", path)
    })
}

fn encoded(desk: &Desk, words: &str) -> Vec<u8> {
    run(desk, &format!("encode --out x {words}")).done();
    fs::read(desk.path("x")).unwrap()
}

fn row(video: &str) -> String {
    let turns =
        json!([{"from": "human", "value": "<video>\nWhat?"}, {"from": "gpt", "value": "Bars"}]);
    json!({"video": video, "conversations": turns}).to_string() + "\n"
}

#[test]
fn a_plan_lists_the_chosen_frames_and_runs_no_decoder() {
    let desk = desk();
    let words = "plan --video plain.mp4 --num-frames 3 --ffprobe ffprobe --ffmpeg absent --json";
    let plan: Value = serde_json::from_str(&run(&desk, words).done()).unwrap();
    let video = &plan["videos"][0];
    assert_eq!(
        [&video["frame_count"], &video["fps"]],
        [&json!(60), &json!(30.0)]
    );
    let frames = [0, 30, 59].map(|index| json!({"index": index, "time": f64::from(index) / 30.0}));
    assert_eq!(video["frames"], json!(frames));

    let report = run(&desk, "plan --video plain.mp4 --fps 10 --preview sheet.png").done();
    assert!(
        report.contains("plain.mp4: 20 of 60 frames at 30.00 fps: 0 (0.00 s), 3 (0.10 s)"),
        "{report}"
    );
    assert!(
        fs::read(desk.path("sheet.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
}

#[test]
fn a_name_is_only_a_name() {
    let desk = desk();
    let expected = encoded(&desk, "--video plain.mp4");
    desk.write("other.mp4", clip("uneven.mp4"));
    for name in [
        "-i",
        "-version.mp4",
        "concat:other.mp4",
        "pipe:0",
        "file:other.mp4",
        "a%01d.jpg",
        "it's;$(x).m3u8",
    ] {
        desk.write(name, clip("plain.mp4"));
        assert!(
            encoded(&desk, &format!("--video={name}")) == expected,
            "{name}"
        );
    }
}

#[test]
fn a_playlist_does_not_lead_out_of_the_media_root() {
    let desk = desk();
    desk.write("secret.ts", clip("stream.ts"));
    desk.write(
        "root/list.m3u8",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n../secret.ts\n#EXT-X-ENDLIST\n",
    );
    run(&desk, "encode --media-root root --video list.m3u8 --out x")
        .refused(&["list.m3u8", "not a video"]);
    assert!(!desk.path("x").exists());
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_the_cause() {
    let desk = desk();
    for (name, bytes, cause) in [
        ("cut.mp4", &clip("plain.mp4")[..5000], "truncated"),
        ("empty.mp4", &[], "empty"),
        ("sound.mp4", &clip("sound-only.m4a"), "no video stream"),
    ] {
        desk.write(name, bytes);
        run(&desk, &format!("plan --video {name}")).refused(&[&format!("{name}: it"), cause]);
    }
    for limit in [
        "max_video_bytes",
        "max_video_packets",
        "max_video_pixels",
        "max_video_frames",
        "max_decode_seconds",
    ] {
        let words = format!("encode --video plain.mp4 --out x --limit {limit}=0");
        run(&desk, &words).refused(&["plain.mp4", &format!("--limit {limit}=N")]);
    }
}

#[cfg(feature = "fetch")]
#[test]
fn a_url_gives_what_the_file_does() {
    let desk = desk();
    let url = crate::server::serve(|_, _| ("200 OK".into(), clip("plain.mp4")));
    let words = format!("--video {url}/a.mp4 --fetch --fetch-private");
    assert!(encoded(&desk, &words) == encoded(&desk, "--video plain.mp4"));
    run(&desk, &format!("plan {words} --limit max_video_bytes=99"))
        .refused(&["raise max_video_bytes"]);
}

#[cfg(feature = "dataset")]
#[test]
fn a_dataset_is_checked_encoded_and_watched_for_changes() {
    let (desk, mut damaged) = (desk(), clip("plain.mp4"));
    damaged[3000..3400].fill(0xff);
    desk.write("damaged.mp4", damaged);
    let text = json!({"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yo"}]});
    desk.write(
        "rows.jsonl",
        format!("{}{text}\n{}", row("plain.mp4"), row("damaged.mp4")),
    );

    let report = run(&desk, "dataset check rows.jsonl --labels").done();
    assert!(
        report.contains("3 accepted") && report.contains("2 videos"),
        "{report}"
    );
    let outcome = run(&desk, "dataset check rows.jsonl --labels --decode");
    assert!(
        outcome
            .out
            .contains("damaged.mp4: it is truncated or damaged"),
        "{outcome:?}"
    );
    outcome.refused(&["1 of 3 rows"]);

    let words = "dataset encode rows.jsonl --labels --skip-bad --out shards";
    run(&desk, words).done();
    let stored = modelfeed::dataset::Dataset::open(desk.path("shards")).unwrap();
    desk.write("row.json", row("plain.mp4"));
    stored.get(0).unwrap().save(desk.path("stored")).unwrap();
    assert!(encoded(&desk, "row.json --labels") == fs::read(desk.path("stored")).unwrap());

    desk.write("plain.mp4", clip("uneven.mp4"));
    run(&desk, words).refused(&["plain.mp4", "has changed"]);
}
