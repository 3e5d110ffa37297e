//! With only 1 GiB of address space, what would take more is refused by name.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::{Desk, MODELFEED, Outcome, model, source};

impl Desk {
    fn capped(&self, model: &str, words: &str) -> Outcome {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"ulimit -v 1048576 && exec "$0" "$@""#, MODELFEED]);
        let outcome = self.launch(shell, model, &format!("encode {words} --out x"), |_| ());
        assert!(!self.path("x").exists(), "{outcome:?}");
        outcome
    }

    /// A copy of a model in which `file` is `text`.
    fn model_with(&self, name: &str, file: &str, text: &str) -> String {
        for entry in fs::read_dir(model(name)).unwrap().map(Result::unwrap) {
            let copy = format!("{name}/{}", entry.file_name().display());
            self.write(&copy, fs::read(entry.path()).unwrap());
        }
        self.write(&format!("{name}/{file}"), text);
        format!("./{name}")
    }
}

fn picture(name: &str) -> Vec<u8> {
    fs::read(source("pixel-ops/tests/fixtures/files").join(name)).unwrap()
}

/// A JPEG that claims to be a square of `side`.
fn claiming(side: u16) -> Vec<u8> {
    let mut jpeg = picture("plain.jpg");
    let frame = jpeg
        .windows(2)
        .position(|marker| marker == [0xff, 0xc0])
        .unwrap();
    jpeg[frame + 5..frame + 9].copy_from_slice(&side.to_be_bytes().repeat(2));
    jpeg
}

#[test]
fn pictures_and_requests() {
    let desk = Desk::new();
    desk.write("vast.jpg", claiming(20_000));
    desk.write("large.jpg", claiming(3_000));

    desk.write("long.jpg", picture("plain.jpg"));
    let long = fs::File::options().write(true).open(desk.path("long.jpg"));
    long.unwrap().set_len(2 << 30).unwrap();

    let jpeg = picture("progressive.jpg");
    let last = jpeg
        .windows(2)
        .rposition(|marker| marker == [0xff, 0xda])
        .unwrap();
    let (body, end) = jpeg.split_at(jpeg.len() - 2);
    desk.write(
        "scans.jpg",
        [body, &body[last..].repeat(5_000), end].concat(),
    );

    let images = |name, count| vec![json!({"type": "image", "path": name}); count];
    let text = vec![json!({"type": "text", "text": "a".repeat(17 << 20)})];
    for (content, words) in [
        (images("vast.jpg", 1), "max_image_pixels"),
        (images("long.jpg", 1), "max_image_bytes"),
        (images("scans.jpg", 1), "max_scans"),
        (images("wide.png", 1_025), "max_images"),
        (text, "max_text_bytes"),
        (images("large.jpg", 30), "max_output_bytes"),
        (images("large.jpg", 10), "cannot allocate"),
    ] {
        let request = json!({"messages": [{"role": "user", "content": content}]});
        desk.write("request.json", request.to_string());
        desk.capped(&model("qwen2-vl"), "request.json --max-pixels 9000000")
            .refused(&[words]);
    }
}

#[test]
fn templates_without_end() {
    let forever = |body| {
        let each = "{% for _ in range(99999) %}";
        format!(
            "{{% set n = namespace(text='ab') %}}{each}{each}{body}{{% endfor %}}{{% endfor %}}"
        )
    };
    for (template, words) in [
        (forever(""), "max_template_steps"),
        (forever("{{ 'x' * 100000 }}"), "max_template_steps"),
        (
            forever("{% set n.text = n.text + n.text %}"),
            "max_template_steps",
        ),
        (
            "{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}".into(),
            "recursion",
        ),
    ] {
        let (desk, file) = (Desk::new(), json!({"chat_template": template}).to_string());
        let model = desk.model_with("qwen2-vl", "chat_template.json", &file);
        desk.capped(&model, "--prompt Hi").refused(&[words]);
    }
}

#[test]
fn sizes_that_cannot_be() {
    const FILE: &str = "preprocessor_config.json";
    let config = fs::read(format!("{}/{FILE}", model("qwen2-vl"))).unwrap();
    let config: Value = serde_json::from_slice(&config).unwrap();
    for key in [
        "patch_size",
        "merge_size",
        "temporal_patch_size",
        "min_pixels",
    ] {
        for size in [0, -14, 1_i64 << 30, 1 << 40] {
            let (desk, mut config) = (Desk::new(), config.clone());
            config[key] = size.into();
            let model = desk.model_with("qwen2-vl", FILE, &config.to_string());
            desk.capped(&model, "--image wide.png")
                .refused(&["error: "]);
        }
    }
}
