//! The URLs of one request together, from servers that are slow, stalled, endless or redirecting.
//!
//! No test measures time. A server that holds its answer back waits for what the test expects.

use std::{
    fs,
    io::{Read, Write},
    sync::{Arc, Barrier, Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use flate2::{Compression, write::GzEncoder};
use modelfeed::{
    Batch, Cancel, ErrorKind, Fetch, LocalMedia, Options, Part, Processor, Request,
    vision::{Error, ImageSource, VideoSource},
};

use crate::{
    Desk, model,
    server::{serve, serve_streams, write_head},
};

const NEVER: Duration = Duration::from_secs(100_000);

fn picture() -> Vec<u8> {
    fs::read(Desk::new().path("wide.png")).unwrap()
}

fn loopback(timeout: Duration) -> Fetch {
    let fetch = Fetch::default().with_address_rule(|address| address.is_loopback());
    fetch.with_timeout(timeout)
}

fn processor(fetch: Fetch, limits: &[(&str, u64)]) -> Processor {
    let mut options = Options::default();
    for &(name, value) in limits {
        options.limits.set(name, value).unwrap();
    }
    let processor = Processor::from_path(model("qwen2-vl")).unwrap();
    processor.with_options(options).unwrap().with_media(fetch)
}

fn encode(processor: &Processor, names: impl IntoIterator<Item = String>) -> Result<Batch, Error> {
    let images = names.into_iter().map(ImageSource::Named).map(Part::image);
    processor.encode(&[Request::user(images)])
}

fn numbered(url: &str, count: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |number| format!("{url}/{number}.png"))
}

#[track_caller]
fn assert_refused(outcome: Result<Batch, Error>, kind: ErrorKind, words: &str) {
    let error = outcome.map(drop).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

/// A server that sends `head` and then nothing. It tells of each request, and of each hang-up.
fn stalled(head: &'static str) -> (String, mpsc::Receiver<()>, mpsc::Receiver<()>) {
    let ((asked, requests), (left, hang_ups)) = (mpsc::channel(), mpsc::channel());
    let url = serve_streams(move |_, _, stream| {
        stream.write_all(head.as_bytes())?;
        let _ = asked.send(());
        let _ = stream.read(&mut [0]);
        left.send(()).map_err(std::io::Error::other)
    });
    (url, requests, hang_ups)
}

#[test]
fn urls_are_fetched_side_by_side_each_once_and_keep_their_order() {
    let (desk, asked) = (Desk::new(), Arc::new(Mutex::new(Vec::new())));
    let (all_here, log) = (Barrier::new(8), asked.clone());
    let images = [("wide.png", picture()), ("dot.gif", DOT.into())];
    fs::write(desk.path("dot.gif"), DOT).unwrap();
    let served = images.clone();
    let url = serve(move |path, _| {
        log.lock().unwrap().push(path.to_owned());
        all_here.wait();
        let number: usize = path[1..path.len() - 4].parse().unwrap();
        ("200 OK".into(), served[number % 3 % 2].1.clone())
    });
    let files = LocalMedia::unconfined(desk.path(""));
    let processor = processor(loopback(Duration::from_secs(120)).or(files), &[]);
    let urls = numbered(&url, 8)
        .chain(["dot.gif".into()])
        .chain(numbered(&url, 8));
    let numbers = (0..8).chain([1]).chain(0..8);
    let expected = encode(&processor, numbers.map(|it| images[it % 3 % 2].0.into()));
    assert!(encode(&processor, urls).unwrap() == expected.unwrap());
    assert_eq!(asked.lock().unwrap().len(), 8);
}

/// A GIF of one white pixel.
const DOT: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\xff\xff\xff\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[test]
fn all_downloads_have_one_deadline() {
    let picture = picture();
    // Each would be in time by itself, but there are more than go at once.
    let slow = serve(move |_, _| {
        thread::sleep(Duration::from_millis(400));
        ("200 OK".into(), picture.clone())
    });
    let dripping = serve_streams(|_, _, stream| {
        write_head(stream, "200 OK")?;
        loop {
            stream.write_all(b"x")?;
            thread::sleep(Duration::from_millis(20));
        }
    });
    let silent = stalled("").0;
    let cut_off = stalled("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nabc").0;
    let gzip = stalled("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n").0;
    let processor = processor(loopback(Duration::from_secs(1)), &[]);
    thread::scope(|scope| {
        for url in [&slow, &dripping, &silent, &cut_off, &gzip] {
            let refusal = || encode(&processor, numbered(url, 50));
            scope.spawn(move || assert_refused(refusal(), ErrorKind::Network, "timeout"));
        }
    });
}

#[test]
fn the_sum_is_bounded_whether_or_not_lengths_are_told() {
    let padded = [picture(), vec![0; 100_000]].concat();
    let length = padded.len() as u64;
    let url = serve(move |_, _| ("200 OK".into(), padded.clone()));
    let total = ErrorKind::Limit("max_media_bytes");
    for url in [url.clone(), format!("{url}/unsized")] {
        let within = |limit| processor(loopback(NEVER), &[("max_media_bytes", limit)]);
        encode(&within(20 * length), numbered(&url, 20)).unwrap();
        let over = encode(&within(20 * length - 1), numbered(&url, 20));
        assert_refused(over, total, "raise max_media_bytes");
    }

    let endless = serve_streams(|_, _, stream| {
        write_head(stream, "200 OK")?;
        loop {
            stream.write_all(&[0; 1 << 14])?;
        }
    });
    let limited = |name| processor(loopback(NEVER), &[(name, 1 << 20)]);
    let many = encode(&limited("max_media_bytes"), numbered(&endless, 50));
    assert_refused(many, total, "limit of 1048576");
    let one = encode(&limited("max_image_bytes"), numbered(&endless, 1));
    assert_refused(one, ErrorKind::Limit("max_image_bytes"), "/0.png");
    let video = Request::user([Part::video(VideoSource::Named(endless))]);
    let video = limited("max_video_bytes").encode(&[video]);
    assert_refused(video, ErrorKind::Limit("max_video_bytes"), "127.0.0.1");
}

#[test]
fn gzip_is_undone_within_the_limit() {
    let zipped = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let (small, bomb) = (zipped(&picture()), zipped(&vec![0; 2 << 20]));
    let url = serve(move |path, _| {
        let body = match path {
            "/small.png" => small.clone(),
            "/bomb.png" => bomb.clone(),
            _ => b"this is not gzip".into(),
        };
        ("200 OK\r\nContent-Encoding: gzip".into(), body)
    });
    let processor = processor(loopback(NEVER), &[("max_image_bytes", 1 << 20)]);
    let get = |name| encode(&processor, [format!("{url}/{name}.png")]);
    let expected = processor.encode(&[Request::user([Part::image(picture())])]);
    assert!(get("small").unwrap() == expected.unwrap());
    assert_refused(get("bomb"), ErrorKind::Limit("max_image_bytes"), "bomb.png");
    assert_refused(get("damaged"), ErrorKind::Media, "gzip");
}

#[test]
fn urls_and_redirects_are_read_as_a_browser_reads_them() {
    let picture = picture();
    let url = serve(move |path, _| {
        let to = |location| (format!("302 Found\r\nLocation: {location}"), vec![]);
        match path {
            "/my%20photos/%E5%9B%BE%20%7B1%7D%25.png?q=a%20%22b%22|c" => {
                ("200 OK".into(), picture.clone())
            }
            "/old/moved.png" => to("../my photos/图 {1}%25.png?q=a \"b\"|c"),
            "/loop.png" => to("/loop.png"),
            "/local.png" => to("file:///wide.png"),
            "/nowhere.png" => ("302 Found".into(), vec![]),
            _ => ("404 No".into(), vec![]),
        }
    });
    let processor = processor(loopback(NEVER), &[]);
    let get = |path| encode(&processor, [format!("{url}{path}")]);
    get("/x/../my photos/图 {1}%25.png?q=a \"b\"|c#top").unwrap();
    get("/old/moved.png").unwrap();
    assert_refused(get("/loop.png"), ErrorKind::Media, "redirects");
    assert_refused(get("/local.png"), ErrorKind::Media, "no http or https URL");
    assert_refused(get("/nowhere.png"), ErrorKind::Media, "302");
    assert_refused(get("x/a.png"), ErrorKind::Media, "not a valid URL");
}

#[test]
fn credentials_are_decoded_and_do_not_follow_a_redirect_to_another_server() {
    let (picture, (sender, sent)) = (picture(), mpsc::channel());
    let answer = move |head: &str, answer| {
        let lines = head.lines().filter(|it| it.starts_with("authorization"));
        sender.send(String::from_iter(lines)).unwrap();
        answer
    };
    let own = answer.clone();
    let second = serve(move |_, head| own(head, ("200 OK".into(), picture.clone())));
    let first = serve(move |_, head| {
        answer(
            head,
            (format!("302 Found\r\nLocation: {second}/a.png"), vec![]),
        )
    });
    let url = first.replace("//", "//me%40x:a=b c@") + "/a.png";
    encode(&processor(loopback(NEVER), &[]), [url]).unwrap();
    // `me@x:a=b c`, in a head that the server has made lower case.
    let expected = [
        "authorization: Basic bWVAeDphPWIgYw==".to_lowercase(),
        String::new(),
    ];
    assert_eq!(Vec::from_iter(sent.try_iter()), expected);
}

#[test]
fn one_failure_ends_the_other_downloads() {
    let (silent, requests, hang_ups) = stalled("");
    let requests = Mutex::new(requests);
    let absent = serve(move |_, _| {
        requests.lock().unwrap().recv().unwrap();
        ("404 No".into(), vec![])
    });
    let urls = [format!("{silent}/a.png"), format!("{absent}/b.png")];
    let outcome = encode(&processor(loopback(NEVER), &[]), urls);
    assert_refused(outcome, ErrorKind::Media, "/b.png: http status: 404");
    hang_ups.recv().unwrap();
}

#[test]
fn a_cancellation_or_a_deadline_ends_a_stalled_download() {
    let (url, requests, hang_ups) = stalled("");
    let (processor, cancel) = (processor(loopback(NEVER), &[]), Cancel::new());
    let watched = processor.with_cancel(&cancel);
    thread::spawn(move || requests.recv().map(|()| cancel.cancel()));
    let outcome = encode(&watched, numbered(&url, 1));
    assert_refused(outcome, ErrorKind::Cancelled, "cancelled");
    hang_ups.recv().unwrap();

    let soon = Cancel::new().with_deadline(Instant::now() + Duration::from_millis(200));
    let outcome = encode(&processor.with_cancel(&soon), numbered(&url, 3));
    assert_refused(outcome, ErrorKind::Deadline, "deadline");
}
