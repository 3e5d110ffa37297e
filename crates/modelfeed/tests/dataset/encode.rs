//! What one run stores, and where it may.

use std::{fs, num::NonZeroUsize};

use modelfeed::{
    dataset::{Dataset, Error, Origin, RowError, request_from_row},
    vision::PixelType,
};

use crate::{SHARD_BYTES, Scene, files, json_lines, llava, rows};

#[test]
fn each_row_reads_back_as_the_processor_gives_it() {
    // The first row has no picture, so the pictures' tensors start in the middle of a shard.
    let rows = &rows(16)[4..];
    for (model, dtype) in [
        ("qwen2-vl", PixelType::F32),
        ("llava-next", PixelType::U8),
        ("granite-4", PixelType::Bf16),
        ("idefics3", PixelType::F16),
        ("gemma-3", PixelType::F32),
        ("gemma-4", PixelType::Bf16),
        ("glm-4.1v", PixelType::U8),
        ("glm-5.3", PixelType::U8),
        ("pixtral", PixelType::F16),
        ("kimi", PixelType::F32),
        ("internvl", PixelType::U8),
        ("llama-4", PixelType::Bf16),
        ("lfm2-vl", PixelType::F32),
        ("paddleocr-vl", PixelType::U8),
        ("minicpm-v", PixelType::F32),
    ] {
        let mut scene = Scene::of_model(model, format!("\n{}", json_lines(rows)));
        scene.options.dtype = Some(dtype);
        (scene.options.labels, scene.options.positions) = (true, true);
        assert_eq!(scene.encode("out").unwrap(), scene.check(false).unwrap().0);

        let (dataset, processor) = (Dataset::open(scene.path("out")).unwrap(), scene.processor());
        assert_eq!(dataset.len(), rows.len());
        for ((index, value), row) in rows.iter().enumerate().zip(1..) {
            let expected = processor.encode(&[request_from_row(value.clone()).unwrap()]);
            assert!(
                dataset.get(index).unwrap() == expected.unwrap(),
                "{model} [{index}]"
            );
            assert_eq!(
                dataset.origin(index).unwrap(),
                Origin { row, line: row + 1 }
            );
        }
        assert!(matches!(
            dataset.get(12),
            Err(Error::OutOfRange {
                index: 12,
                rows: 12
            })
        ));
    }
}

#[test]
fn shards_are_bounded_and_the_same_on_any_number_of_threads() {
    let mut scene = Scene::new(json_lines(&rows(30)));
    let [one, four, most] = [1, 4, usize::MAX].map(|threads| {
        scene.options.threads = NonZeroUsize::new(threads);
        scene.encode(&format!("out{threads}")).unwrap();
        files(&scene.path(&format!("out{threads}")))
    });
    assert!(one == four && one == most);
    assert!(one.len() > 5 && one.values().all(|bytes| bytes.len() as u64 <= SHARD_BYTES));
}

#[test]
fn a_row_larger_than_a_shard_gets_its_own() {
    let scene = Scene::new(json_lines(&rows(3)));
    let encoder = scene.encoder().with_shard_bytes(1);
    encoder
        .run(scene.path("input"), scene.path("out"), |_| Ok(()))
        .unwrap();
    let names = files(&scene.path("out")).into_keys();
    assert_eq!(names.filter(|name| name.starts_with("shard-")).count(), 3);
}

#[test]
fn the_first_bad_row_stops_the_run_until_it_may_be_skipped() {
    let mut rows = rows(20);
    rows[15] = llava(None, "<image>");
    rows[17] = 7.into();
    let scene = Scene::new(json_lines(&rows));
    let strict = || {
        scene
            .encoder()
            .run(scene.path("input"), scene.path("out"), |_| Ok(()))
    };
    let Err(Error::Row { row, .. }) = strict() else {
        panic!("the row is not refused");
    };
    assert_eq!(row.origin, Origin { row: 16, line: 16 });
    assert!(matches!(
        row.cause,
        RowError::MarkerCount {
            markers: 1,
            images: 0
        }
    ));
    assert!(matches!(
        Dataset::open(scene.path("out")),
        Err(Error::Unfinished { .. })
    ));

    assert_eq!(scene.encode("out").unwrap().refused, 2);
    let list = String::from_utf8(scene.read("out/refused.jsonl")).unwrap();
    let last = r#"{"line":18,"row":18,"error":"the row must be an object, not 7"}"#;
    assert_eq!(list.lines().skip(1).collect::<Vec<_>>(), [last]);
    let dataset = Dataset::open(scene.path("out")).unwrap();
    assert_eq!((dataset.len(), dataset.origin(15).unwrap().line), (18, 17));
    assert!(matches!(strict(), Err(Error::Row { .. })));
}

#[test]
fn a_run_that_stores_nothing_leaves_nothing() {
    let scene = Scene::new("1\n2\n");
    assert!(matches!(
        scene.encode("out"),
        Err(Error::AllRefused { rows: 2, first, .. }) if first.origin.row == 1
    ));
    assert!(!scene.path("out").exists());
}

#[test]
fn a_folder_of_other_things_is_left_alone() {
    for name in [
        "notes.txt",
        "index.json",
        "unfinished.json",
        "shard-00000.safetensors",
    ] {
        let scene = Scene::new(json_lines(&rows(1)));
        fs::create_dir(scene.path("out")).unwrap();
        scene.write(&format!("out/{name}"), "{}");
        assert!(matches!(
            scene.encode("out"),
            Err(Error::Occupied { name: found, .. }) if found == name
        ));
        assert_eq!(
            files(&scene.path("out")),
            [(name.into(), b"{}".into())].into()
        );
    }
}

#[test]
fn a_second_run_is_refused_while_the_first_is_at_work() {
    let scene = Scene::new(json_lines(&rows(10)));
    let first = scene
        .encoder()
        .run(scene.path("input"), scene.path("out"), |_| {
            assert!(matches!(scene.encode("out"), Err(Error::Busy { .. })));
            Ok(())
        });
    assert_eq!(first.unwrap().rows, 10);
    assert_eq!(Dataset::open(scene.path("out")).unwrap().len(), 10);
}
