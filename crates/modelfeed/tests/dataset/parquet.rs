//! Parquet. The Python package's tests have files from pyarrow and `datasets` as well.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, Decimal128Array, RecordBatch, StringArray, StructArray};
use modelfeed::dataset::{Checker, Dataset, Error};
use parquet::arrow::ArrowWriter;
use serde_json::json;

use crate::{Scene, json_lines};

/// Three rows with the bytes of their images, of which the second is none.
fn table(scene: &Scene) -> Vec<u8> {
    let images = [
        scene.read("pictures/dot.png"),
        b"no image".into(),
        scene.read("pictures/tall.png"),
    ];
    let image: [(_, ArrayRef); 2] = [
        ("bytes", Arc::new(BinaryArray::from_iter_values(images))),
        (
            "path",
            Arc::new(StringArray::from(vec![Some("gone.png"), None, None])),
        ),
    ];
    let columns: [(_, ArrayRef); 4] = [
        ("price", Arc::new(Decimal128Array::from(vec![1, 2, 3]))),
        (
            "image",
            Arc::new(StructArray::try_from(Vec::from(image)).unwrap()),
        ),
        (
            "query",
            Arc::new(StringArray::from(vec!["A?", "B?", "<image>\nC\0?"])),
        ),
        ("response", Arc::new(StringArray::from(vec!["Yes."; 3]))),
    ];
    let rows = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), None).unwrap();
    writer.write(&rows).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn a_table_and_its_copy_give_the_tensors_of_the_same_rows_in_json() {
    let row = |image, query| json!({"image": image, "query": query, "response": "Yes."});
    let scene = Scene::new(json_lines(&[row("dot.png", "A?"), row("tall.png", "C\0?")]));
    scene.encode("json").unwrap();

    scene.write("input", table(&scene));
    assert!(scene.check(false).unwrap().1[1].starts_with("row 2: image [0]: "));
    scene.encode("table").unwrap();
    let checker = Checker::new(&scene.processor()).with_copy(scene.path("clean"));
    checker.run(scene.path("input"), |_| Ok(())).unwrap();
    scene
        .encoder()
        .run(scene.path("clean"), scene.path("copy"), |_| Ok(()))
        .unwrap();

    let [json, table, copy] =
        ["json", "table", "copy"].map(|it| Dataset::open(scene.path(it)).unwrap());
    for (other, row) in [(table, 3), (copy, 2)] {
        assert_eq!(
            (other.len(), other.origin(1).unwrap().to_string()),
            (2, format!("row {row}"))
        );
        assert!((0..2).all(|it| other.get(it).unwrap() == json.get(it).unwrap()));
    }
}

#[test]
fn a_damaged_table_is_refused_and_never_panics() {
    let scene = Scene::new("");
    let (whole, checker) = (table(&scene), Checker::new(&scene.processor()));
    let check = |bytes: &[u8]| {
        scene.write("input", bytes);
        checker.run(scene.path("input"), |_| Ok(()))
    };
    assert!(
        scene
            .message(check(&whole[..whole.len() - 1]))
            .starts_with("input: it is damaged, cut short")
    );
    let flipped = (4..whole.len()).step_by(7).map(|at| {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x55;
        check(&bytes)
    });
    let errors = Vec::from_iter(flipped.filter_map(Result::err));
    assert!(errors.len() > 10 && errors.iter().all(|it| matches!(it, Error::Input { .. })));
}
