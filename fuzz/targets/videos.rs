//! Any bytes as the output of `ffprobe` or `ffmpeg`, or as a container. The parsers are private, so
//! the checks are in their crate.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| video_frames::fuzzing::check(bytes));
