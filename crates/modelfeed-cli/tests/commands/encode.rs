use std::fs::{self, File};

use modelfeed::{Batch, Part, Processor, Request, YieldModel, tabular::Format};

use crate::{Desk, model, source};

const REQUEST: &str = r#"{"messages": [{"role": "user", "content": [{"type": "image", "path": "wide.png"}, {"type": "text", "text": "Well?"}]}]}"#;

#[test]
fn flags_a_file_and_standard_input_give_what_the_library_gives() {
    let (desk, model) = (Desk::new(), model("granite-4"));
    let request = Request::user([Part::image(desk.path("wide.png")), Part::text("Well?")]);
    let expected = Processor::from_path(&model)
        .unwrap()
        .encode(&[request])
        .unwrap();
    desk.write(
        "chats/request.json",
        REQUEST.replace("wide.png", "../wide.png"),
    );
    desk.write("piped.json", REQUEST);
    let saved = format!("\u{feff}\r\n{REQUEST}\r\n\r\n");
    let wide: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    desk.write("utf-8.json", saved);
    desk.write("utf-16.json", wide);
    for input in [
        "--image wide.png --prompt Well?",
        "chats/request.json",
        "-",
        "utf-8.json",
        "utf-16.json",
    ] {
        let outcome = desk.run_with(
            &model,
            &format!("encode {input} --out x.safetensors"),
            |command| {
                command.stdin(File::open(desk.path("piped.json")).unwrap());
            },
        );
        assert_eq!(outcome.done().trim_end(), expected.to_string().trim_end());
        assert_eq!(Batch::load(desk.path("x.safetensors")).unwrap(), expected);
    }
}

#[test]
fn a_refusal_names_its_cause_and_leaves_the_old_file() {
    let desk = Desk::new();
    desk.write("x", "old");
    desk.write("cut.png", &fs::read(desk.path("wide.png")).unwrap()[..300]);
    desk.write("inner/latin.json", b"{\n\"messages\": \"caf\xe9\"}");
    desk.write("bad.json", "{\n\"messages\": }");
    desk.write(
        "inner/request.json",
        REQUEST.replace("wide.png", "../wide.png"),
    );
    for (input, words) in [
        ("--image cut.png", &["cut.png", "truncated"][..]),
        ("bad.json", &["bad.json", "line 2"]),
        ("inner/latin.json", &["UTF-8", "line 2 column"]),
        ("absent.json", &["absent.json"]),
        (
            "inner/request.json --media-root inner",
            &["outside the media root"],
        ),
        (
            "--image wide.png --limit max_image_pixels=9",
            &["4444", "--limit max_image_pixels=N"],
        ),
        ("--image wide.png --max-tokens 9", &["budget of 9"]),
        ("--prompt Hi --normalize", &["--normalize"]),
    ] {
        desk.run(&model("qwen2-vl"), &format!("encode {input} --out x"))
            .refused(words);
        assert_eq!(fs::read(desk.path("x")).unwrap(), b"old");
        assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 5);
    }
    desk.run("./modle", "encode --prompt Hi --out x")
        .refused(&["no model folder ./modle"]);
    desk.run(&model("qwen2-vl"), "encode --prompt Hi --out absent/x")
        .refused(&["absent/x"]);
}

#[test]
fn wrong_usage_exits_with_2() {
    for input in [
        "",
        "a.json --prompt Hi ",
        "--prompt Hi --dtype f64 ",
        "--prompt Hi --overflow drop-turns ",
        "--prompt Hi --limit cats=9 ",
    ] {
        assert_eq!(
            Desk::new()
                .run(&model("qwen2-vl"), &format!("encode {input}--out x"))
                .status,
            2,
            "{input}"
        );
    }
}

#[test]
fn a_table_goes_to_the_yield_model() {
    let (desk, folder) = (Desk::new(), source("tabular-adapters/tests/fixtures/model"));
    let table = source("tabular-adapters/tests/fixtures/records.csv");
    desk.write("fields.csv", fs::read(&table).unwrap());
    let schema = YieldModel::from_path(&folder)
        .unwrap()
        .normalizing_schema()
        .unwrap();
    let expected = schema
        .read(File::open(table).unwrap(), Format::Table)
        .unwrap()
        .batch;
    desk.run(
        folder.to_str().unwrap(),
        "encode fields.csv --normalize --out x",
    )
    .done();
    assert_eq!(Batch::load(desk.path("x")).unwrap(), expected);
    desk.run(
        folder.to_str().unwrap(),
        "encode fields.csv --labels --out x",
    )
    .refused(&["tabular model"]);
}
