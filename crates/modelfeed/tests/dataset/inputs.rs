//! Several files, folders and gzip, and the files that a check writes.

use std::{
    fs,
    io::{Read, Write},
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use modelfeed::{
    LocalMedia,
    dataset::{Checker, Dataset, Error, Input, bindings::Rows, request_from_row},
};
use serde_json::{Value, json};

use crate::{Scene, files, json_lines, llava, rows};

pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// The twelve rows of `input` again in the folder `data`, with a bad one in two of its files.
fn scene() -> Scene {
    let (rows, bad) = (rows(12), llava(Some("absent.png"), "?"));
    let scene = Scene::new(json_lines(&rows));
    fs::create_dir_all(scene.path("data/c")).unwrap();
    scene.write(
        "data/a.jsonl",
        "\u{feff}".to_owned() + &json_lines(&rows[..3]),
    );
    let members = [
        gzip(json_lines(&rows[3..5])),
        gzip(json_lines(&[bad.clone(), rows[5].clone()])),
    ];
    scene.write("data/b.jsonl.gz", members.concat());
    scene.write("data/c/0.jsonl", "");
    scene.write(
        "data/c/1.JSON",
        format!("{:#}", Value::from([&[bad], &rows[6..9]].concat())),
    );
    let utf16 = "\u{feff}".to_owned() + &json_lines(&rows[9..]);
    scene.write(
        "data/d.ndjson",
        Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    for other in [
        "README.md",
        "._a.jsonl",
        "_SUCCESS.json",
        "dataset_infos.json",
    ] {
        scene.write(&format!("data/{other}"), "not rows");
    }
    scene
}

fn all_rows(folder: std::path::PathBuf) -> Vec<modelfeed::Batch> {
    let dataset = Dataset::open(folder).unwrap();
    (0..dataset.len())
        .map(|it| dataset.get(it).unwrap())
        .collect()
}

#[test]
fn a_folder_gives_the_rows_of_its_files_and_names_them() {
    let scene = scene();
    scene.encode("single").unwrap();
    let encode = |stop_at| {
        let (encoder, mut seen) = (scene.encoder().with_skip_bad(true), 0);
        encoder.run(scene.path("data"), scene.path("data/out"), |_| {
            seen += 1;
            (seen != stop_at)
                .then_some(())
                .ok_or(std::io::Error::other("stop"))
        })
    };
    assert!(matches!(encode(11), Err(Error::Stopped(_))));
    let report = encode(0).unwrap();
    assert_eq!((report.rows, report.refused), (14, 2));
    assert_eq!(
        all_rows(scene.path("data/out")),
        all_rows(scene.path("single"))
    );

    let dataset = Dataset::open(scene.path("data/out")).unwrap();
    let place = |index| {
        (
            dataset.file(index).unwrap().unwrap(),
            dataset.origin(index).unwrap().row,
        )
    };
    assert_eq!(
        [0, 5, 11].map(place),
        [("a.jsonl", 1), ("b.jsonl.gz", 4), ("d.ndjson", 3)]
    );
    let stopped = scene
        .encoder()
        .run(scene.path("data"), scene.path("other"), |_| Ok(()));
    assert!(
        scene
            .message(stopped)
            .starts_with("data/b.jsonl.gz: row 3 (line 3): absent.png: ")
    );
}

#[test]
fn a_check_writes_lengths_and_copies_without_the_refused_rows() {
    let scene = scene();
    let checker = Checker::new(&scene.processor());
    let writing = checker
        .clone()
        .with_lengths(scene.path("lengths"))
        .with_copy(scene.path("clean"));
    let mut expected = Vec::new();
    let report = writing.run(scene.path("data"), |it| {
        assert!(it.refused.is_none_or(|row| row.to_string().starts_with(it.file.to_str().unwrap())));
        expected.push(json!({"file": it.file, "line": it.origin.line, "row": it.origin.row, "tokens": it.tokens}));
        Ok(())
    });
    assert_eq!(scene.read("lengths"), json_lines(&expected).as_bytes());
    let clean = checker.run(scene.path("clean"), |_| Ok(())).unwrap();
    assert_eq!(
        (clean.rows, clean.refused, clean.lengths),
        (12, 0, report.unwrap().lengths)
    );

    let mut unpacked = String::new();
    GzDecoder::new(&scene.read("clean/b.jsonl.gz")[..])
        .read_to_string(&mut unpacked)
        .unwrap();
    assert_eq!(unpacked, json_lines(&rows(6)[3..]));
    assert_eq!(
        serde_json::from_slice::<Vec<Value>>(&scene.read("clean/c/1.JSON")).unwrap(),
        rows(9)[6..]
    );
}

#[test]
fn an_output_never_harms_the_input_and_is_never_partial() {
    let scene = scene();
    let checker = Checker::new(&scene.processor());
    for (input, output) in [("input", "data/../input"), ("data", "data/new/clean")] {
        let run = checker
            .clone()
            .with_copy(scene.path(output))
            .run(scene.path(input), |_| Ok(()));
        assert!(matches!(run, Err(Error::OutputInInput { .. })), "{run:?}");
    }
    let packed = gzip(json_lines(&rows(500)));
    scene.write("input", &packed[..packed.len() - 20]);
    fs::create_dir(scene.path("out")).unwrap();
    let checker = checker
        .with_copy(scene.path("out/copy"))
        .with_lengths(scene.path("out/lengths"));
    assert!(
        scene
            .message(checker.run(scene.path("input"), |_| Ok(())))
            .starts_with("cannot read input: ")
    );
    assert!(files(&scene.path("out")).is_empty());
}

#[test]
fn paths_can_start_at_the_folder_of_each_file() {
    let scene = Scene::new(json_lines(&[llava(Some("pictures/dot.png"), "?")]));
    scene.write("pictures/rows", json_lines(&[llava(Some("dot.png"), "?")]));
    let input = Input::new(["input", "pictures/rows"].map(|it| scene.path(it))).unwrap();
    let checker = Checker::new(&scene.processor().with_media(LocalMedia::unconfined("")));
    let refused = |input| checker.run_all(&input, |_| Ok(())).unwrap().refused;
    assert_eq!(
        [input.clone(), input.with_media_beside_files()].map(refused),
        [2, 0]
    );
}

#[test]
fn the_size_of_the_shards_is_foretold() {
    let scene = Scene::new(json_lines(&rows(40)));
    let (report, _) = scene.check(false).unwrap();
    scene.encode("out").unwrap();
    let shards = files(&scene.path("out"))
        .into_iter()
        .filter(|it| it.0.starts_with("shard"));
    let data = |(_, bytes): (_, Vec<u8>)| {
        bytes.len() as u64 - 8 - u64::from_le_bytes(*bytes.first_chunk().unwrap())
    };
    // A row without an image has entries in the indices of the two tensors of images.
    assert_eq!(
        shards.map(data).sum::<u64>() - report.stored_bytes,
        8 * 2 * 24
    );
}

#[test]
fn shards_that_cannot_fit_the_disk_are_refused_at_the_start() {
    let mut row = llava(Some("dot.png"), "?");
    row["mm_processor_kwargs"] =
        json!({"min_pixels": 1 << 20, "max_pixels": 1 << 21, "temporal_patch_size": 16});
    let (scene, free) = (
        Scene::new(""),
        fs4::available_space(std::env::temp_dir()).unwrap(),
    );
    scene.write(
        "input",
        json_lines(&[row]).repeat(2 + (free >> 26) as usize),
    );
    let run = scene
        .encoder()
        .run(scene.path("input"), scene.path("out"), |_| {
            panic!("a row was encoded")
        });
    assert!(
        matches!(run, Err(Error::NoRoom { bytes, free, .. }) if bytes > free),
        "{run:?}"
    );
    assert!(!scene.path("out").exists());
}

#[test]
fn rows_by_index_are_those_of_the_files_until_they_change() {
    let scene = scene();
    let (processor, input) = (scene.processor(), Input::new([scene.path("data")]).unwrap());
    let index = |skip_bad| {
        Rows::index(&processor, &input, &scene.path("cache"), skip_bad, |_| {
            Ok(())
        })
    };
    assert!(
        scene
            .message(index(false))
            .starts_with("data/b.jsonl.gz: row 3 (line 3): ")
    );
    for _written_then_found in 0..2 {
        let (found, _) = index(true).unwrap();
        assert_eq!(found.lengths().len(), 12);
        for ((at, row), tokens) in rows(12).into_iter().enumerate().zip(found.lengths()) {
            let [ours, expected] = [found.get(at).unwrap(), request_from_row(row).unwrap()]
                .map(|it| processor.encode(&[it]).unwrap());
            assert_eq!(
                (ours["input_ids"].shape()[1] as u64, &ours),
                (tokens, &expected)
            );
        }
    }
    let (found, _) = index(true).unwrap();
    scene.write("data/a.jsonl", json_lines(&rows(4)[1..]));
    assert!(
        scene
            .message(found.get(0))
            .ends_with("row 1 (line 1) has changed since the dataset was opened")
    );

    scene.write("data/b.jsonl.gz", gzip(json_lines(&rows(1))));
    assert_eq!(index(true).unwrap().0.lengths().len(), 10);
    let cached = files(&scene.path("cache"))
        .into_keys()
        .filter(|it| !it.ends_with(".lock"));
    let cached = Vec::from_iter(cached);
    assert_eq!(cached.len(), 2);

    scene.write(&format!("cache/{}", cached[0]), "cut");
    assert!(matches!(index(true), Err(Error::Damaged { path, .. }) if path.ends_with(&cached[0])));
}
