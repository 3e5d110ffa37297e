//! What must hold of this crate's parsers, checked without starting a program.

use std::io::Cursor;

use crate::{Error, Limits, ending, log::Log, pass::Pass, probe::Stream, report::Report};

/// Reads `bytes` as a container, as `ffmpeg`'s messages and as `ffprobe`'s report.
///
/// # Panics
///
/// If one of them gives a result that the rest of the crate could not rely on.
pub fn check(bytes: &[u8]) {
    for format in ["mov", "avi", "gif", "apng"] {
        let judged = ending::check(format, Cursor::new(bytes));
        assert!(matches!(judged, Ok(()) | Err(Error::Damaged(_))));
    }

    let (limits, mut messages) = (Limits::default(), bytes);
    let log = Log::read(&mut messages, drop);
    assert!(messages.is_empty(), "the program would wait to write");
    assert!(log.fault(&limits).is_none() || log.unknown_option().is_none());

    if let Ok(stream) = Report::read(bytes, &limits).and_then(|it| Stream::best(it, &limits)) {
        check_stream(&stream, &limits);
    }
}

fn check_stream(stream: &Stream, limits: &Limits) {
    assert!((1..=limits.max_video_pixels).contains(&stream.area()));
    assert!(stream.duration > 0.0 && stream.duration.is_finite());
    assert!(stream.times.is_sorted() && stream.key_times.is_sorted());
    // Every third frame is reached by a pass that starts at or before it.
    let mut next = 0;
    while next < stream.times.len() {
        let pass = Pass::first(stream, (next..stream.times.len()).step_by(3), true);
        assert!(pass.last() >= next && pass.seek.is_none_or(|key| key <= stream.time(next)));
        assert_eq!(pass.seek_target(stream).is_some(), pass.seek.is_some());
        assert!(pass.filters(stream).starts_with("select="));
        next = pass.last() + 3;
    }
}
