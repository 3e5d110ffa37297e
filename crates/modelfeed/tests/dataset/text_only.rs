//! Datasets for a model that takes no images.

use modelfeed::{
    ErrorKind, Request,
    dataset::{Change, Dataset, Error},
};

use crate::{Scene, json_lines, llava};

fn scene() -> Scene {
    let rows = [
        llava(None, "Is it?"),
        llava(Some("dot.png"), "This?"),
        llava(None, "Or not?"),
    ];
    let mut scene = Scene::of_model("../text/llama", json_lines(&rows));
    scene.options.labels = true;
    scene
}

#[test]
fn rows_of_text_are_stored_and_one_with_an_image_is_refused() {
    let scene = scene();
    let stopped = scene
        .encoder()
        .run(scene.path("input"), scene.path("no"), |_| Ok(()));
    let error = stopped.unwrap_err();
    assert!(
        matches!(&error, Error::Row { row, .. } if row.origin.row == 2),
        "{error}"
    );
    assert_eq!(error.kind(), ErrorKind::Request);

    assert_eq!(scene.encode("out").unwrap().refused, 1);
    let alone = scene
        .processor()
        .encode(&[Request::from_value(llava(None, "Or not?")).unwrap()]);
    assert_eq!(
        Dataset::open(scene.path("out")).unwrap().get(1).unwrap(),
        alone.unwrap()
    );
}

#[test]
fn another_template_for_tools_is_a_change() {
    const FILE: &str = "additional_chat_templates/tool_use.jinja";
    let scene = scene();
    scene.encode("out").unwrap();
    scene.write(&format!("model/{FILE}"), "Other");
    let run = scene.encode("out");
    assert!(
        matches!(&run, Err(Error::Changed { change: Change::ModelFile(name), .. }) if name == FILE),
        "{run:?}"
    );
}

#[test]
fn a_fault_of_the_model_ends_the_run() {
    let mut scene = scene();
    scene.options.pad_to = Some(100);
    let error = scene.check(false).unwrap_err();
    assert!(matches!(error, Error::Processor(_)), "{error}");
    assert_eq!(error.kind(), ErrorKind::Model);
}
