//! The stored format, which every release must go on reading.
//!
//! `data/dataset/v1` is `rows.jsonl` beside it, encoded for the `qwen2-vl` fixture with the template
//! beside it and `--labels --dtype bf16 --skip-bad --shard-bytes 12000`. It is never written again.
//! The ids, grids and pixels below are what transformers 5.27.1 gave for those rows.

use std::{fs, path::Path};

use modelfeed::{
    dataset::{Change, Dataset, Error, Origin},
    encoding::half::bf16,
    vision::PixelType,
};

use crate::{Scene, copy, files};

const V1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/dataset/v1");
const SHARD: &str = "out/shard-00000.safetensors";

#[test]
fn version_1_is_read() {
    let dataset = Dataset::open(V1).unwrap();
    assert!(!dataset.verify().unwrap());
    let origins: Vec<_> = (0..dataset.len())
        .map(|row| dataset.origin(row).unwrap())
        .collect();
    assert_eq!(
        origins,
        [(1, 1), (3, 4), (4, 5)].map(|(row, line)| Origin { row, line })
    );

    let text = dataset.get(1).unwrap();
    let names: Vec<_> = text.iter().map(|(name, _)| name).collect();
    assert_eq!(
        names,
        ["input_ids", "attention_mask", "mm_token_type_ids", "labels"]
    );
    let ids = text.array::<i64>("input_ids").unwrap();
    let expected = [
        327, 287, 198, 34, 274, 30, 328, 198, 327, 64, 284, 198, 46, 84, 72, 13, 328, 198,
    ];
    assert_eq!(
        (ids.shape(), ids.as_slice().unwrap()),
        (&[1, 18][..], &expected[..])
    );

    let pictures = dataset.get(2).unwrap();
    let grids = pictures.array::<i64>("image_grid_thw").unwrap();
    assert_eq!(grids.as_slice().unwrap(), [1, 4, 4, 1, 4, 4]);
    let pixels = pictures.array::<bf16>("pixel_values").unwrap();
    assert_eq!(pixels.shape(), [32, 96]);
    assert_eq!(
        [pixels[[0, 0]], pixels[[31, 95]]].map(f64::from),
        [-1.7890625, -1.4765625]
    );
}

#[test]
fn version_1_is_written() {
    let mut scene = Scene::new(include_bytes!("../data/dataset/rows.jsonl"));
    (scene.options.labels, scene.options.dtype) = (true, Some(PixelType::Bf16));
    let encoder = scene.encoder().with_skip_bad(true).with_shard_bytes(12000);
    let out = scene.path("out");
    encoder.run(scene.path("input"), &out, |_| Ok(())).unwrap();
    let [found, expected] = [&out, Path::new(V1)].map(|folder| {
        let mut files = files(folder);
        files.retain(|name, _| name.starts_with("shard-"));
        files
    });
    assert!(found == expected);
    assert_eq!(Dataset::open(out).unwrap().len(), 3);

    // The checksums are what Python's `zlib.crc32` gives for those shards.
    let index: serde_json::Value = serde_json::from_slice(&scene.read("out/index.json")).unwrap();
    let checksums = [0, 1].map(|number| &index["shards"][number]["crc32"]);
    assert_eq!(checksums, ["6ff7dfcd", "7c1aec25"]);
}

/// Another release may make other tensors of a row, so its rows are not mixed with this one's.
#[test]
fn a_folder_that_another_release_left_unfinished_is_left_alone() {
    let mut scene = Scene::new(include_bytes!("../data/dataset/rows.jsonl"));
    (scene.options.labels, scene.options.dtype) = (true, Some(PixelType::Bf16));
    scene.write(
        "model/chat_template.json",
        include_bytes!("../data/dataset/chat_template.json"),
    );
    copy(Path::new(V1), &scene.path("out"));
    fs::rename(
        scene.path("out/index.json"),
        scene.path("out/unfinished.json"),
    )
    .unwrap();
    let before = files(&scene.path("out"));
    let run = scene.encode("out");
    assert!(
        matches!(&run, Err(Error::Changed { change: Change::Setting { name, .. }, .. }) if name == "modelfeed"),
        "{run:?}"
    );
    assert!(files(&scene.path("out")) == before);
}

fn replace(scene: &Scene, name: &str, from: &str, to: &str) {
    let mut bytes = scene.read(name);
    let at = bytes
        .windows(from.len())
        .position(|window| window == from.as_bytes())
        .unwrap();
    bytes.splice(at..at + from.len(), to.bytes());
    scene.write(name, bytes);
}

/// The variant of a refusal to read, and the name of the file that it blames.
fn blame(error: &Error) -> (&str, &str) {
    let (variant, path) = match error {
        Error::Version {
            path,
            found: 2,
            known: 1,
        } => ("Version", path),
        Error::Damaged { path, .. } => ("Damaged", path),
        Error::Read { path, .. } => ("Read", path),
        other => panic!("{other:?}"),
    };
    (variant, path.file_name().unwrap().to_str().unwrap())
}

const BAD_INDEX: (&str, &str) = ("Damaged", "index.json");
const BAD_SHARD: (&str, &str) = ("Damaged", "shard-00000.safetensors");

#[test]
fn damage_is_named() {
    type Damage = fn(&Scene);
    let cases: [(Damage, _); 11] = [
        (
            |scene| replace(scene, "out/index.json", "\"version\": 1", "\"version\": 2"),
            ("Version", "index.json"),
        ),
        (
            |scene| replace(scene, "out/index.json", "\"rows\": 3", "\"rows\": 4"),
            BAD_INDEX,
        ),
        (
            |scene| replace(scene, "out/index.json", "shard-00000", "../other"),
            BAD_INDEX,
        ),
        (|scene| scene.write("out/index.json", "{"), BAD_INDEX),
        (
            |scene| fs::remove_file(scene.path(SHARD)).unwrap(),
            ("Read", "shard-00000.safetensors"),
        ),
        (
            |scene| scene.write(SHARD, &scene.read(SHARD)[..5000]),
            BAD_SHARD,
        ),
        (
            |scene| scene.write(SHARD, &scene.read(SHARD)[..4000]),
            BAD_SHARD,
        ),
        (|scene| scene.write(SHARD, ""), BAD_SHARD),
        (|scene| scene.write(SHARD, [0xff; 9]), BAD_SHARD),
        (
            |scene| scene.write(SHARD, scene.read("out/shard-00001.safetensors")),
            BAD_SHARD,
        ),
        (
            |scene| replace(scene, SHARD, "\"labels\"", "\"lapels\""),
            BAD_SHARD,
        ),
    ];
    for (number, (damage, expected)) in cases.into_iter().enumerate() {
        let scene = Scene::new("");
        copy(Path::new(V1), &scene.path("out"));
        damage(&scene);
        let row = Dataset::open(scene.path("out")).and_then(|rows| rows.get(0));
        assert_eq!(blame(&row.unwrap_err()), expected, "case [{number}]");
    }
}

#[test]
fn an_index_that_points_beyond_its_tensor_is_refused() {
    let scene = Scene::new("");
    copy(Path::new(V1), &scene.path("out"));
    let entry = |numbers: [i64; 3]| numbers.map(i64::to_le_bytes).concat();
    let (intact, pixels) = (scene.read(SHARD), entry([0, 16, 96]));
    let at = intact
        .windows(24)
        .position(|window| window == pixels)
        .unwrap();
    for numbers in [
        [1, 16, 96],
        [0, 17, 96],
        [-2, 16, 96],
        [0, i64::MAX, i64::MAX],
    ] {
        scene.write(
            SHARD,
            [&intact[..at], &entry(numbers), &intact[at + 24..]].concat(),
        );
        let row = Dataset::open(scene.path("out")).unwrap().get(0);
        assert_eq!(blame(&row.unwrap_err()), BAD_SHARD);
    }
}
