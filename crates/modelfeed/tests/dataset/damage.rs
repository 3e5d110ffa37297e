//! Files that were damaged after they were written.

use std::fs;

use modelfeed::dataset::{Change, Dataset, Error};
use serde_json::Value;

use crate::{
    Scene, files, json_lines, llava,
    resume::{ROWS, scene, stop_after},
};

fn shard(folder: &str, number: usize) -> String {
    format!("{folder}/shard-{number:05}.safetensors")
}

fn overwrite(scene: &Scene, name: &str, at: usize) {
    let mut bytes = scene.read(name);
    bytes[at..at + 64].iter_mut().for_each(|byte| *byte ^= 0x2a);
    scene.write(name, bytes);
}

fn verify(scene: &Scene) -> Result<bool, Error> {
    Dataset::open(scene.path("out"))?.verify()
}

#[track_caller]
fn assert_blames<T: std::fmt::Debug>(result: Result<T, Error>, name: &str) {
    let blames = matches!(&result, Err(Error::Damaged { path, .. }) if path.ends_with(name));
    assert!(blames, "{result:?}");
}

#[test]
fn any_64_bytes_of_a_shard_are_covered() {
    let scene = Scene::new(json_lines(&[llava(Some("dot.png"), "?")]));
    scene.encode("out").unwrap();
    assert!(verify(&scene).unwrap());
    let name = shard("out", 0);
    let intact = scene.read(&name);
    for at in (0..intact.len() - 64)
        .step_by(64)
        .chain([intact.len() - 64])
    {
        overwrite(&scene, &name, at);
        assert_blames(verify(&scene), &name);
        scene.write(&name, &intact);
    }
    // This header is valid, and means the same.
    let mut respaced = intact;
    respaced[4095] = b'\n';
    scene.write(&name, respaced);
    assert_blames(verify(&scene), &name);
}

#[test]
fn each_shard_gets_its_own_verdict() {
    let scene = scene();
    scene.encode("out").unwrap();
    overwrite(&scene, &shard("out", 1), 5000);
    let dataset = Dataset::open(scene.path("out")).unwrap();
    let verdicts = Vec::from_iter(dataset.verify_shards().map(Result::ok));
    assert_eq!(verdicts[..3], [Some(true), None, Some(true)]);
}

#[test]
fn a_rerun_names_a_damaged_shard_and_writes_it_again_once_it_is_deleted() {
    let scene = scene();
    let (report, expected) = (scene.encode("whole").unwrap(), files(&scene.path("whole")));
    scene.encode("finished").unwrap();
    for (out, number) in [("finished", 0), ("finished", 1), ("cut0", 0), ("cut1", 1)] {
        if out != "finished" {
            stop_after(&scene, ROWS, out);
        }
        let name = shard(out, number);
        overwrite(&scene, &name, 5000);
        let before = files(&scene.path(out));
        assert_blames(scene.encode(out), &name);
        assert!(files(&scene.path(out)) == before);

        fs::remove_file(scene.path(&name)).unwrap();
        assert_eq!(scene.encode(out).unwrap(), report);
        assert!(files(&scene.path(out)) == expected, "{name}");
    }
}

#[test]
fn any_shards_of_a_finished_folder_can_be_written_again() {
    let scene = scene();
    scene.encode("out").unwrap();
    let expected = files(&scene.path("out"));
    let last = expected.len() - 3;
    for lost in [vec![last], vec![0, 1], vec![0, last], (0..=last).collect()] {
        for &number in &lost {
            fs::remove_file(scene.path(&shard("out", number))).unwrap();
        }
        scene.encode("out").unwrap();
        assert!(files(&scene.path("out")) == expected, "{lost:?}");
    }
}

#[test]
fn a_lost_shard_is_not_replaced_by_one_of_other_rows() {
    type Edit = fn(&Scene);
    let edits: [Edit; 3] = [
        |scene| scene.write("pictures/dot.png", scene.read("pictures/tall.png")),
        |scene| fs::remove_file(scene.path("pictures/dot.png")).unwrap(),
        |scene| scene.write("pictures/later.png", scene.read("pictures/dot.png")),
    ];
    for edit in edits {
        let rows = ["later.png", "dot.png", "wide.png"].map(|it| llava(Some(it), "?"));
        let scene = Scene::new(json_lines(&rows));
        let encoder = scene.encoder().with_skip_bad(true);
        let encoder = encoder.with_shard_bytes(u64::MAX);
        let run = || encoder.run(scene.path("input"), scene.path("out"), |_| Ok(()));
        run().unwrap();
        fs::remove_file(scene.path(&shard("out", 0))).unwrap();
        edit(&scene);
        let (before, run) = (files(&scene.path("out")), run());
        assert!(
            matches!(&run, Err(Error::Changed { change: Change::Shard(name), .. }) if name == "shard-00000.safetensors"),
            "{run:?}"
        );
        assert!(files(&scene.path("out")) == before);
    }
}

#[test]
fn a_folder_without_checksums_is_checked_and_resumed() {
    let scene = scene();
    scene.encode("out").unwrap();
    let mut index: Value = serde_json::from_slice(&scene.read("out/index.json")).unwrap();
    for shard in index["shards"].as_array_mut().unwrap() {
        shard.as_object_mut().unwrap().remove("crc32").unwrap();
    }
    scene.write("out/index.json", index.to_string());
    scene.encode("out").unwrap();
    assert!(!verify(&scene).unwrap());
    let lost = scene.read(&shard("out", 1));
    fs::remove_file(scene.path(&shard("out", 1))).unwrap();
    assert_blames(scene.encode("out"), &shard("out", 1));

    // Release 0.1.0 listed no shard until the end.
    (index["rows"], index["shards"]) = (0.into(), Value::Array(Vec::new()));
    scene.write("out/unfinished.json", index.to_string());
    fs::remove_file(scene.path("out/index.json")).unwrap();
    scene.encode("out").unwrap();
    assert!(scene.read(&shard("out", 1)) == lost);
    let dataset = Dataset::open(scene.path("out")).unwrap();
    let verdicts = Vec::from_iter(dataset.verify_shards().map(Result::unwrap));
    assert_eq!(verdicts[..3], [false, true, true]);
}

#[test]
fn a_cut_or_garbled_file_is_called_so() {
    let scene = scene();
    scene.encode("out").unwrap();
    stop_after(&scene, ROWS, "begun");
    let (finished, unfinished) = (shard("out", 0), shard("begun", 0));
    for name in [
        "out/index.json",
        "begun/unfinished.json",
        &finished,
        &unfinished,
    ] {
        let (intact, folder) = (scene.read(name), name.split('/').next().unwrap());
        let mut cases = Vec::from_iter(
            [1, 100, intact.len() / 2, intact.len() - 2].map(|it| (&intact[..it], "cut short")),
        );
        if name.ends_with(".json") {
            cases.extend([(&[][..], "empty"), (&[0; 64], "not valid JSON")]);
        }
        for (bytes, fault) in cases {
            scene.write(name, bytes);
            let mut messages = vec![scene.message(scene.encode(folder))];
            messages.extend((folder == "out").then(|| scene.message(verify(&scene))));
            for message in messages {
                let expected = format!("{name} is damaged: it is {fault}");
                assert!(message.starts_with(&expected), "{message}");
            }
        }
        scene.write(name, intact);
    }
}
