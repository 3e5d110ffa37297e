//! Which files a request may open.

use std::fs;

use vlm_processors::{Batch, Error, ErrorKind, ImageSource, LocalMedia, Part, Processor, Request};

use crate::{assert_refused, fixture, processor};

fn open(processor: &Processor, name: &str) -> Result<Batch, Error> {
    processor.encode(&[Request::user([Part::image(ImageSource::Named(
        name.into(),
    ))])])
}

#[test]
fn without_a_source_a_request_opens_nothing() {
    let processor = Processor::from_path(fixture("models/qwen2-vl")).unwrap();
    assert_refused(
        open(&processor, fixture("pictures/wide.png").to_str().unwrap()),
        ErrorKind::Media,
        &["media source"],
    );
}

#[test]
fn a_confined_source_cannot_be_left() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("root");
    fs::create_dir_all(root.join("inner")).unwrap();
    for path in [scratch.path().join("secret.png"), root.join("open.png")] {
        fs::copy(fixture("pictures/wide.png"), path).unwrap();
    }
    let confined = processor("qwen2-vl", |_| ()).with_media(LocalMedia::confined(&root).unwrap());
    assert!(open(&confined, "inner/../open.png").is_ok());
    let absolute = scratch.path().join("secret.png");
    for name in [
        "../secret.png",
        "../absent.png",
        "inner/../../root/open.png",
        absolute.to_str().unwrap(),
    ] {
        assert_refused(
            open(&confined, name),
            ErrorKind::Media,
            &["outside the media root"],
        );
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(scratch.path(), root.join("link")).unwrap();
        assert_refused(
            open(&confined, "link/secret.png"),
            ErrorKind::Media,
            &["outside the media root"],
        );
    }
    assert_refused(
        open(&confined, "inner"),
        ErrorKind::Media,
        &["not a regular file"],
    );
    assert_refused(
        open(&confined, "http://localhost/a.png"),
        ErrorKind::Media,
        &["fetching is off"],
    );
    assert!(
        open(
            &confined.with_media(LocalMedia::unconfined(&root)),
            "../secret.png"
        )
        .is_ok()
    );
}

#[test]
fn a_file_that_changes_after_planning_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("a.png");
    fs::copy(fixture("pictures/wide.png"), &path).unwrap();
    let plan = processor("qwen2-vl", |_| ())
        .plan(&[Request::user([Part::image(path.as_path())])])
        .unwrap();
    plan.check_images().unwrap();
    fs::copy(fixture("pictures/tall.png"), &path).unwrap();
    assert_refused(
        plan.encode(),
        ErrorKind::Media,
        &["a.png", "101x44", "37x90"],
    );
    fs::write(
        &path,
        &fs::read(fixture("pictures/wide.png")).unwrap()[..200],
    )
    .unwrap();
    assert_refused(
        plan.check_images(),
        ErrorKind::Media,
        &["a.png", "truncated"],
    );
}
