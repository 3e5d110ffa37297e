//! A second run in the same folder.

use std::{fs, io, time::UNIX_EPOCH};

use modelfeed::dataset::Error;

use crate::{Scene, files, json_lines, llava, rows};

pub const ROWS: u64 = 16;

/// The second row and the last are refused.
pub fn scene() -> Scene {
    let mut rows = rows(ROWS as usize);
    rows[1] = llava(Some("later.png"), "?");
    rows[ROWS as usize - 1] = llava(Some("last.png"), "?");
    Scene::new(json_lines(&rows))
}

pub fn stop_after(scene: &Scene, row: u64, out: &str) {
    let encoder = scene.encoder().with_skip_bad(true);
    let run = encoder.run(scene.path("input"), scene.path(out), |progress| {
        match progress.origin.row < row {
            true => Ok(()),
            false => Err(io::ErrorKind::Interrupted.into()),
        }
    });
    assert!(matches!(run, Err(Error::Stopped(_))), "{run:?}");
}

#[test]
fn stopping_at_any_row_ends_with_the_same_bytes_and_report() {
    let scene = scene();
    let (report, expected) = (scene.encode("whole").unwrap(), files(&scene.path("whole")));
    for row in 1..=ROWS {
        let out = format!("out{row}");
        stop_after(&scene, row, &out);
        assert_eq!(scene.encode(&out).unwrap(), report);
        assert!(files(&scene.path(&out)) == expected, "after row {row}");
    }
}

#[test]
fn what_a_kill_leaves_is_taken_up() {
    let scene = scene();
    scene.encode("out").unwrap();
    let expected = files(&scene.path("out"));
    for lost in [None, Some(0), Some(1)] {
        fs::rename(
            scene.path("out/index.json"),
            scene.path("out/unfinished.json"),
        )
        .unwrap();
        scene.write("out/.modelfeed-lock", "");
        scene.write("out/.modelfeed-partial-a1b2c3", "half a shard");
        if let Some(number) = lost {
            fs::remove_file(scene.path(&format!("out/shard-0000{number}.safetensors"))).unwrap();
        }
        scene.encode("out").unwrap();
        assert!(files(&scene.path("out")) == expected, "{lost:?}");
    }
}

#[test]
fn stored_shards_are_not_written_again() {
    let scene = scene();
    stop_after(&scene, ROWS, "out");
    let shard = scene.path("out/shard-00000.safetensors");
    let file = fs::File::options().write(true).open(&shard).unwrap();
    file.set_modified(UNIX_EPOCH).unwrap();
    drop(file);
    for _unfinished_then_finished in 0..2 {
        scene.encode("out").unwrap();
        assert_eq!(shard.metadata().unwrap().modified().unwrap(), UNIX_EPOCH);
    }
}

fn append(scene: &Scene, name: &str) {
    scene.write(name, [&scene.read(name)[..], b"\n"].concat());
}

#[test]
fn a_change_is_refused_by_name() {
    type Change = fn(&mut Scene);
    let changes: [(Change, _); 8] = [
        (
            |scene| append(scene, "input"),
            "the input input has changed",
        ),
        (
            |scene| append(scene, "model/tokenizer.json"),
            "the model's tokenizer.json has changed",
        ),
        (
            |scene| scene.write("model/chat_template.jinja", "x"),
            "the model's chat_template.jinja has changed",
        ),
        (
            |scene| scene.options.labels = true,
            "labels has changed from false to true",
        ),
        (
            |scene| scene.options.max_tokens = Some(999),
            "max_tokens has changed from its default to 999",
        ),
        (
            |scene| append(scene, "pictures/wide.png"),
            "the image or video wide.png of row 4 (line 4) has changed",
        ),
        (
            |scene| fs::remove_file(scene.path("pictures/dot.png")).unwrap(),
            "row 1 (line 1) is no longer accepted (dot.png: ",
        ),
        (
            |scene| scene.write("pictures/later.png", scene.read("pictures/dot.png")),
            "the skipped row 2 (line 2) is no longer refused",
        ),
    ];
    for (change, expected) in changes {
        let mut scene = scene();
        stop_after(&scene, ROWS, "unfinished");
        scene.encode("finished").unwrap();
        change(&mut scene);
        for out in ["unfinished", "finished"] {
            let before = files(&scene.path(out));
            let message = scene.message(scene.encode(out));
            assert!(
                message.starts_with(&format!("since {out} was written, {expected}")),
                "{message}"
            );
            assert!(files(&scene.path(out)) == before);
        }
    }
}

#[test]
fn a_picture_may_be_mended_until_its_row_is_passed() {
    let scene = scene();
    stop_after(&scene, ROWS, "unfinished");
    scene.encode("finished").unwrap();
    scene.write("pictures/last.png", scene.read("pictures/dot.png"));
    assert_eq!(scene.encode("unfinished").unwrap().refused, 1);
    assert!(
        scene
            .message(scene.encode("finished"))
            .contains("the skipped row 16")
    );
}

#[test]
fn an_input_that_changes_during_the_run_is_noticed() {
    let scene = scene();
    let encoder = scene.encoder().with_skip_bad(true);
    let run = encoder.run(scene.path("input"), scene.path("out"), |progress| {
        if progress.origin.row == ROWS {
            append(&scene, "input");
        }
        Ok(())
    });
    assert!(scene.message(run).contains("the input input has changed"));
}
