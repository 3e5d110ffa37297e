//! `dataset` with several inputs and standard input.

use std::fs::{self, File};

use crate::{Desk, model};

const ROW: &str = r#"{"image": "wide.png", "query": "Who?", "response": "Tom."}"#;

#[test]
fn each_file_has_its_images_beside_it_and_is_named_in_a_refusal() {
    let desk = Desk::new();
    desk.write("a.jsonl", ROW);
    desk.write("more/b.jsonl", format!("\n{ROW}"));
    let checked = desk.run(
        &model("qwen2-vl"),
        "dataset check a.jsonl more --accepted clean --lengths n",
    );
    assert!(
        checked
            .out
            .starts_with("more/b.jsonl: row 1 (line 2): more/wide.png: "),
        "{checked:?}"
    );
    assert!(checked.out.contains(" as shards\n"));
    checked.refused(&["a.jsonl and 1 more: 1 of 2 rows refused"]);
    let read = |name| fs::read_to_string(desk.path(name)).unwrap();
    assert_eq!(
        [read("clean/a.jsonl"), read("clean/more/b.jsonl")],
        [format!("{ROW}\n"), String::new()]
    );
    assert!(
        read("n").ends_with("{\"file\":\"more/b.jsonl\",\"line\":2,\"row\":1,\"tokens\":null}\n")
    );
}

#[test]
fn standard_input_is_encoded_and_resumed_by_its_rows() {
    let desk = Desk::new();
    let encode = |rows: &[&str]| {
        desk.write("rows", rows.join("\n"));
        desk.run_with(
            &model("qwen2-vl"),
            "dataset encode - --labels --out out",
            |command| {
                command.stdin(File::open(desk.path("rows")).unwrap());
            },
        )
    };
    for _new_then_finished in 0..2 {
        assert!(encode(&[ROW, ROW]).done().starts_with("2 rows: 2 accepted"));
    }
    for other in [&[ROW][..], &[ROW, &ROW.replace("Tom", "Tim")]] {
        encode(other).refused(&["the input standard input has changed"]);
    }
}
