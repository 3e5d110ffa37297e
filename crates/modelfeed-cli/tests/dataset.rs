//! `modelfeed dataset`, through the real binary.
#![cfg(feature = "dataset")]

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::Path,
    process::{Command, Output},
    thread,
    time::Duration,
};

use modelfeed::dataset::{Dataset, Error};
use serde_json::{Value, json};
use tempfile::TempDir;

const FIXTURES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../vlm-processors/tests/fixtures"
);

/// A folder with `rows.jsonl`, whose rows ask about these pictures.
fn scene<'a>(pictures: impl IntoIterator<Item = &'a str>) -> TempDir {
    let row = |(number, picture)| {
        let question = json!({"from": "human", "value": "<image>\nWhat?"});
        let answer = json!({"from": "gpt", "value": format!("{number:04}")});
        json!({"image": picture, "conversations": [question, answer]}).to_string() + "\n"
    };
    let (folder, rows) = (TempDir::new().unwrap(), pictures.into_iter().enumerate());
    fs::write(
        folder.path().join("rows.jsonl"),
        rows.map(row).collect::<String>(),
    )
    .unwrap();
    folder
}

fn dataset(scene: &TempDir, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_modelfeed"));
    command
        .current_dir(scene)
        .arg("dataset")
        .args(args.split(' '))
        .arg("rows.jsonl");
    command.arg(format!("--model={FIXTURES}/models/qwen2-vl"));
    command.arg(format!("--media-root={FIXTURES}/pictures"));
    command
}

/// Standard output and standard error.
#[track_caller]
fn expect(status: i32, command: &mut Command) -> [String; 2] {
    let Output {
        status: found,
        stdout,
        stderr,
    } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(found.code(), Some(status), "{stderr}");
    [stdout, stderr]
}

fn files(folder: &Path) -> BTreeMap<OsString, Vec<u8>> {
    let read = |entry: fs::DirEntry| (entry.file_name(), fs::read(entry.path()).unwrap());
    folder
        .read_dir()
        .unwrap()
        .map(Result::unwrap)
        .map(read)
        .collect()
}

#[test]
fn check_prints_json_and_exits_by_whether_a_row_is_refused() {
    let scene = scene(["dot.png", "../models", "dot.png", "large.jpg"]);
    let [stdout, stderr] = expect(1, &mut dataset(&scene, "check --json --max-tokens 60"));
    assert_eq!(stderr, "error: rows.jsonl: 2 of 4 rows refused\n");
    let report: Value = serde_json::from_str(&stdout).unwrap();
    let over = format!(
        "{} tokens are over the budget of 60",
        report["tokens"]["max"]
    );
    let refused = json!([
        {"line": 2, "row": 2, "error": "../models: it is outside the media root"},
        {"line": 4, "row": 4, "error": over},
    ]);
    assert_eq!(report["refused"], refused);
    assert_eq!(
        ["rows", "accepted", "over_budget"].map(|key| &report[key]),
        [4, 2, 1]
    );
    let bins = report["histogram"].as_array().unwrap();
    assert_eq!(
        bins.iter()
            .map(|bin| bin["rows"].as_u64().unwrap())
            .sum::<u64>(),
        3
    );

    let [stdout, stderr] = expect(0, &mut dataset(&self::scene(["dot.png"]), "check --json"));
    assert!(stdout.starts_with(r#"{"rows":1,"refused":[],"#) && stderr.is_empty());
}

#[test]
fn check_lists_refused_rows_and_sums_up_warnings() {
    let scene = scene(["large.jpg", "none.png", "large.jpg", "large.jpg"]);
    let [stdout, stderr] = expect(
        1,
        &mut dataset(&scene, "check --max-tokens 60 --overflow shrink-images"),
    );
    assert!(stdout.starts_with("row 2 (line 2): none.png: "), "{stdout}");
    assert!(stdout.contains("4 rows: 3 accepted, 1 refused\n") && stdout.contains("p99"));
    assert!(stderr.starts_with("warning: row 1 (line 1) and 2 more like it: shrank image [0]"));
    assert_eq!(stderr.lines().count(), 2);
}

#[test]
fn encode_stops_at_a_bad_row_unless_told_to_skip() {
    let scene = scene(["dot.png", "../pictures/../models/qwen2-vl/config.json"]);
    let [_, stderr] = expect(1, &mut dataset(&scene, "encode --out out"));
    assert!(
        stderr.starts_with("error: rows.jsonl: row 2 (line 2): "),
        "{stderr}"
    );
    assert!(stderr.contains("outside the media root") && stderr.contains("--skip-bad"));
    assert!(!scene.path().join("out").exists());

    let [_, stderr] = expect(0, &mut dataset(&scene, "encode --out out --skip-bad"));
    assert!(stderr.contains("refused.jsonl"));
    assert_eq!(Dataset::open(scene.path().join("out")).unwrap().len(), 1);
}

#[test]
fn verify_lists_every_damaged_shard() {
    let scene = scene(["dot.png"; 3]);
    expect(0, &mut dataset(&scene, "encode --shard-bytes 1 --out out"));
    let verify = |status, folder| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_modelfeed"));
        command
            .current_dir(&scene)
            .args(["dataset", "verify", folder]);
        expect(status, &mut command)
    };
    assert_eq!(
        verify(0, "out"),
        ["3 of 3 shards match their checksums\n", ""]
    );
    let old = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../modelfeed/tests/data/dataset/v1"
    );
    assert!(verify(0, old)[1].starts_with("warning: 2 shards have no checksum"));

    let names = ["shard-00000.safetensors", "shard-00002.safetensors"];
    for path in names.map(|name| scene.path().join("out").join(name)) {
        let mut bytes = fs::read(&path).unwrap();
        bytes[5000..5064].fill(7);
        fs::write(path, bytes).unwrap();
    }
    let [stdout, stderr] = verify(1, "out");
    assert!(names.iter().all(|name| stdout.contains(name)), "{stdout}");
    assert!(stderr.contains("2 of 3 shards are damaged"), "{stderr}");
}

#[test]
fn encode_resumes_after_being_killed() {
    let scene = scene(["tie.png", "dot.png", "none.png", "clear.png"].repeat(400));
    let encode = |args| {
        dataset(
            &scene,
            &format!("encode --labels --skip-bad --shard-bytes 100000 {args}"),
        )
    };
    let [report, _] = expect(0, &mut encode("--out whole --threads 1"));

    let out = scene.path().join("out");
    for shard in [0, 7, 20] {
        let mut child = encode("--out out --threads 3").spawn().unwrap();
        while !out.join(format!("shard-{shard:05}.safetensors")).exists() {
            assert_eq!(child.try_wait().unwrap(), None);
            thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(matches!(Dataset::open(&out), Err(Error::Unfinished { .. })));
    }
    assert_eq!(expect(0, &mut encode("--out out"))[0], report);
    assert!(files(&out) == files(&scene.path().join("whole")));
}

/// A limit on the size of a file makes a write fail partway, as a full disk does.
#[cfg(unix)]
#[test]
fn encode_resumes_after_a_write_fails() {
    let scene = scene(["dot.png", "dot.png", "large.jpg", "dot.png"]);
    let encode = |out| dataset(&scene, &format!("encode --shard-bytes 1 --out {out}"));
    expect(0, &mut encode("whole"));

    let (command, mut limited) = (encode("out"), Command::new("sh"));
    limited
        .current_dir(&scene)
        .args(["-c", r#"trap '' XFSZ; ulimit -f 64; exec "$@""#, "sh"]);
    let [_, stderr] = expect(
        1,
        limited.arg(command.get_program()).args(command.get_args()),
    );
    assert!(
        stderr.starts_with("error: cannot write to out: "),
        "{stderr}"
    );
    let out = scene.path().join("out");
    let left: Vec<_> = files(&out).into_keys().collect();
    assert_eq!(
        left,
        [
            "shard-00000.safetensors",
            "shard-00001.safetensors",
            "unfinished.json"
        ]
    );

    expect(0, &mut encode("out"));
    assert!(files(&out) == files(&scene.path().join("whole")));
}
