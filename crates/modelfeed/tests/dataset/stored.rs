//! The stored format, which every release must go on reading.
//!
//! `data/dataset/v1` is `rows.jsonl` beside it, encoded for the `qwen2-vl` fixture with `--labels
//! --dtype bf16 --skip-bad --shard-bytes 12000`. It is never written again. The ids, grids and
//! pixels below are what transformers 5.27.1 gave for those rows.

use std::{fs, path::Path};

use modelfeed::{
    dataset::{Dataset, Origin},
    encoding::half::bf16,
};

use crate::{Scene, copy};

const V1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/dataset/v1");
const SHARD: &str = "out/shard-00000.safetensors";

#[test]
fn version_1_is_read() {
    let dataset = Dataset::open(V1).unwrap();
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

fn replace(scene: &Scene, name: &str, from: &str, to: &str) {
    let mut bytes = scene.read(name);
    let at = bytes
        .windows(from.len())
        .position(|window| window == from.as_bytes())
        .unwrap();
    bytes.splice(at..at + from.len(), to.bytes());
    scene.write(name, bytes);
}

#[test]
fn damage_is_named() {
    type Damage = fn(&Scene);
    let cases: [(Damage, _); 9] = [
        (
            |scene| replace(scene, "out/index.json", "\"version\": 1", "\"version\": 2"),
            "has format version 2",
        ),
        (
            |scene| replace(scene, "out/index.json", "\"rows\": 3", "\"rows\": 4"),
            "do not add up",
        ),
        (
            |scene| replace(scene, "out/index.json", "shard-00000", "../other"),
            "do not add up",
        ),
        (
            |scene| scene.write("out/index.json", "{"),
            "is not the index of a dataset",
        ),
        (
            |scene| fs::remove_file(scene.path(SHARD)).unwrap(),
            "cannot read out/shard-00000",
        ),
        (
            |scene| scene.write(SHARD, &scene.read(SHARD)[..5000]),
            "it has 5000 bytes, not 8976",
        ),
        (|scene| scene.write(SHARD, ""), "its header is not valid"),
        (
            |scene| scene.write(SHARD, scene.read("out/shard-00001.safetensors")),
            "it has 1 rows, not 2",
        ),
        (
            |scene| replace(scene, SHARD, "\"labels\"", "\"lapels\""),
            "labels and its index",
        ),
    ];
    for (damage, expected) in cases {
        let scene = Scene::new("");
        copy(Path::new(V1), &scene.path("out"));
        damage(&scene);
        let message = scene.message(Dataset::open(scene.path("out")).and_then(|rows| rows.get(0)));
        assert!(message.contains(expected), "{message}");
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
        let message = scene.message(Dataset::open(scene.path("out")).unwrap().get(0));
        assert!(
            message.contains("is damaged: pixel_values and its index"),
            "{message}"
        );
    }
}
