//! Which files a request may open.

use std::fs;

use serde_json::json;
use vlm_processors::{
    Batch, Error, ErrorKind, ImageSource, LocalMedia, Media, MediaSource, Part, Processor, Request,
    VideoSource, geometry::Size,
};

use crate::{assert_refused, fixture, picture, processor, request};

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

#[test]
fn one_limit_covers_files_bytes_and_downloads() {
    let bytes = fs::read(fixture("pictures/wide.png")).unwrap();
    let named = |name: &str| Part::image(ImageSource::Named(name.into()));
    let frames = Part::video(VideoSource::from_iter([bytes.clone()]));
    let request = [Request::user([
        named("wide.png"),
        named("wide.png"),
        named("https://example.com/a.png"),
        Part::image(fixture("pictures/wide.png")),
        Part::image(bytes.clone()),
        frames,
    ])];
    let within = |limit: usize, requests: &[Request]| {
        let limited = processor("qwen2-vl", |options| {
            options.limits.set("max_media_bytes", limit as u64).unwrap()
        });
        let supplied = limited.with_downloads([("https://example.com/a.png", bytes.clone())]);
        supplied.plan(requests)
    };
    let (all, kind) = (5 * bytes.len(), ErrorKind::Limit("max_media_bytes"));
    within(all, &[request.clone(), request.clone()].concat()).unwrap();
    assert_refused(within(all - 1, &request), kind, &[&all.to_string()]);
    assert_refused(within(bytes.len(), &request), kind, &["max_media_bytes"]);
}

#[test]
fn by_default_files_on_disk_have_more_room_than_downloads() {
    #[derive(Debug)]
    struct Zeros;
    impl MediaSource for Zeros {
        fn resolve(&self, _: &str, _: u64) -> std::io::Result<Media> {
            Ok(Media::Bytes(vec![0; 100 << 20]))
        }
    }
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("a.png");
    fs::copy(fixture("pictures/wide.png"), &path).unwrap();
    let file = fs::File::options().write(true).open(&path).unwrap();
    file.set_len(200 << 20).unwrap();
    let usual = processor("qwen2-vl", |_| ()).with_media(Zeros);
    let on_disk = |count| usual.plan(&[Request::user(vec![Part::image(path.as_path()); count])]);
    let kind = ErrorKind::Limit("max_media_bytes");
    on_disk(20).unwrap();
    assert_refused(on_disk(21), kind, &["4294967296"]);
    let names = ["a", "b", "c"].map(|name| Part::image(ImageSource::Named(name.into())));
    assert_refused(
        usual.plan(&[Request::user(names)]),
        kind,
        &["downloads", "268435456"],
    );
}

#[test]
fn a_caller_can_fetch_the_urls_itself() {
    let (first, second) = ("https://example.com/a b.png", "HTTP://example.com/b.png");
    let image = |url| json!({"type": "image_url", "image_url": {"url": url}});
    let video = json!({"type": "video", "video": [second, first]});
    let content = json!([image(first), image("wide.png"), video, image(first)]);
    let chat = [request(
        json!({"messages": [{"role": "user", "content": content}]}),
    )];
    assert_eq!(chat[0].urls(), [first, second]);

    let processor = processor("qwen2-vl", |_| ());
    let bytes = fs::read(fixture("pictures/wide.png")).unwrap();
    let with = |other: &[u8]| processor.with_downloads([(first, &bytes[..]), (second, other)]);
    let mut local = content.to_string();
    for url in [first, second] {
        local = local.replace(url, "wide.png");
    }
    let local: serde_json::Value = serde_json::from_str(&local).unwrap();
    let local = request(json!({"messages": [{"role": "user", "content": local}]}));
    assert_eq!(
        with(&bytes).encode(&chat).unwrap(),
        processor.encode(&[local]).unwrap()
    );
    assert_refused(
        with(b"<html>").plan(&chat),
        ErrorKind::Media,
        &[second, "<html>"],
    );
    let lacking = processor
        .with_downloads([(first, bytes.clone())])
        .plan(&chat);
    assert_refused(
        lacking,
        ErrorKind::Media,
        &["video [0]", second, "fetching is off"],
    );
}

#[test]
fn debug_prints_the_size_of_a_file() {
    let file = vec![7u8; 100_000];
    let request = Request::user([
        Part::image(file.clone()),
        Part::image(ImageSource::Named("A".repeat(100_000))),
        picture(Size::square(200)),
        Part::video(file.clone()),
        Part::video(VideoSource::from_iter(vec![file.clone(); 100])),
    ]);
    let shown = format!("{request:?} {:?}", Media::Bytes(file));
    assert!(shown.len() < 2500, "{shown}");
    for words in [
        "Encoded(100000 bytes)",
        "200x200",
        "100 frames",
        "Bytes(100000 bytes)",
    ] {
        assert!(shown.contains(words), "{shown}");
    }
}
