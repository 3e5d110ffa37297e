//! What both programs are told, so that they read one open file and nothing else.

use std::{path::Path, process::Command};

use crate::{Limits, error::Result, input::Input};

/// The demuxers that may be used. None of them opens a second file.
const DEMUXERS: &str = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,ivf,yuv4mpegpipe,gif,apng";
/// The same for people.
pub(crate) const CONTAINERS: &str =
    "MP4, MOV, Matroska, WebM, AVI, MPEG-TS, MPEG-PS, FLV, ASF, Ogg, MXF, IVF, Y4M, GIF or APNG";

/// Standard input as a file in which FFmpeg can seek. `fd:` came with FFmpeg 6.0.
const STDIN: [&str; 2] = match cfg!(unix) {
    true => ["file", "file:/dev/stdin"],
    false => ["fd", "fd:"],
};

/// `program`, up to and including its input, which has these `options`.
pub(crate) fn reading(
    program: &Path,
    options: &[String],
    input: &Input,
    limits: &Limits,
) -> Result<Command> {
    let [protocol, url] = STDIN;
    // A stream can grow past the size in its header. A decoder counts its own padding too.
    let max_pixels = (limits.max_video_pixels.saturating_mul(2)).clamp(1 << 20, i32::MAX as u64);
    let mut command = Command::new(program);
    command
        .env_remove("FFREPORT")
        .env("AV_LOG_FORCE_NOCOLOR", "1")
        .stdin(input.rewound()?)
        .args(["-hide_banner", "-loglevel", "level+warning"])
        .args([
            "-protocol_whitelist",
            protocol,
            "-format_whitelist",
            DEMUXERS,
        ])
        .args(["-max_pixels", &max_pixels.to_string()])
        .args(options)
        .args(["-i", url]);
    Ok(command)
}
