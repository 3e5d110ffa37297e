//! Models that take images alone.

use serde_json::json;
use vlm_processors::{Error, ErrorKind, ImageSource, Options, Part, Request, geometry::Size};

use crate::{ENCODERS, assert_refused, edited, files, fixture, load, picture, processor};

const IMAGE: &str = "preprocessor_config.json";

#[test]
fn a_list_of_images_is_planned_from_its_headers_and_gives_pixels_alone() {
    let paths = ["wide.png", "turned.jpg"].map(|name| fixture("pictures").join(name));
    for model in ENCODERS {
        let processor = processor(model, |_| ());
        let plan = processor.plan_images(paths.clone()).unwrap();
        let batch = plan.encode().unwrap();
        assert_eq!(
            Vec::from_iter(batch.iter().map(|it| it.0)),
            ["pixel_values"]
        );
        assert_eq!(plan.output_bytes(), batch["pixel_values"].byte_len() as u64);
        assert_eq!(plan.images().last().unwrap().size(), Size::new(40, 70));
        let request = Request::user(paths.clone().map(Part::image));
        assert_eq!(processor.encode(&[request]).unwrap(), batch);
        assert!(plan.preview().unwrap().size().height > 2 * 32);
    }
}

#[test]
fn text_and_what_belongs_to_it_are_refused() {
    let clip = processor("clip", |_| ());
    let chat = Request::user([picture(Size::square(9)), Part::text("A cat")]);
    let words = ["images alone"];
    assert_refused(clip.render(&chat), ErrorKind::Request, &words);
    assert_refused(clip.plan(&[chat]), ErrorKind::Request, &words);
    assert_refused(
        clip.plan_prompts(&["A"], &[], true),
        ErrorKind::Request,
        &words,
    );
    assert_refused(
        clip.plan(&[Request::user([])]),
        ErrorKind::Request,
        &["no image"],
    );
    assert_refused(
        clip.plan_images(Vec::<ImageSource>::new()),
        ErrorKind::Request,
        &["images"],
    );
    assert!(clip.tokenizer().ids("A", &Default::default()).is_err());
    let mut options = Options::default();
    options.labels = true;
    assert_refused(clip.with_options(options), ErrorKind::Option, &["labels"]);
}

#[test]
fn images_that_keep_their_shapes_make_no_batch() {
    let uncropped = edited("clip", json!({IMAGE: {"do_center_crop": false}})).unwrap();
    let sizes = [Size::new(20, 10), Size::new(10, 20)];
    let plan = uncropped.plan_images([sizes[0]; 2]).unwrap();
    assert_eq!(plan.pixel_shape().unwrap(), [2, 3, 32, 64]);
    let words = ["image [1]", "[3, 64, 32]", "[3, 32, 64]"];
    assert_refused(uncropped.plan_images(sizes), ErrorKind::Request, &words);
}

#[test]
fn a_chat_model_that_borrows_an_encoders_image_processor_is_not_taken_for_one() {
    let mut folder = files("text/llama", &json!({}));
    folder.extend(files("models/clip", &json!({})));
    assert!(matches!(
        load(folder.clone()),
        Err(Error::UnknownFamily { .. })
    ));
    folder.insert("config.json".into(), r#"{"model_type": "clip"}"#.into());
    assert_eq!(load(folder).unwrap().family(), "Image encoder");
}
