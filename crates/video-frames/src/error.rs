use std::{io, path::PathBuf};

/// Why a video cannot be read. The messages leave it to the caller to name the video.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `ffprobe` or `ffmpeg` is not there.
    #[error(
        "{} was not found: install FFmpeg 5.1 or later (`apt install ffmpeg`, `brew install ffmpeg`) to read video files",
        program.display()
    )]
    NotInstalled {
        /// What was to be run.
        program: PathBuf,
    },
    /// A program could not be run, is too old, or was stopped from outside.
    #[error("cannot run {}: {cause}", program.display())]
    Program {
        /// What was to be run.
        program: PathBuf,
        /// Why not.
        #[source]
        cause: io::Error,
    },
    /// The bytes could not be put in a temporary file for FFmpeg to seek in.
    #[error("cannot write it to a temporary file: {0}")]
    TemporaryFile(#[source] io::Error),
    /// The file could not be opened.
    #[error("{0}")]
    Read(#[source] io::Error),
    /// The file has no bytes.
    #[error("it is empty")]
    Empty,
    /// It is not in one of the containers that may be read. A playlist is not.
    #[error(
        "it is not a video in a supported container ({}), or its header is cut off",
        crate::command::CONTAINERS
    )]
    UnknownFormat,
    /// It has only sound, subtitles or cover art.
    #[error("it has no video stream")]
    NoVideoStream,
    /// Its video stream has no packet.
    #[error("its video stream has no frames, as if the file ended after its header")]
    NoFrames,
    /// It ends too early, or FFmpeg finds a fault in it.
    #[error("it is truncated or damaged: {0}")]
    Damaged(String),
    /// This FFmpeg has no decoder for it.
    #[error("this FFmpeg has no decoder for its codec")]
    NoDecoder,
    /// A frame is not of the size that the stream starts with.
    #[error("its frames change size midway")]
    SizeChanges,
    /// The file is no longer the one that was opened.
    #[error("it has changed since it was opened")]
    Changed,
    /// A frame was asked for that the video does not have.
    #[error("it has {count} frames, so there is no frame {index}")]
    NoSuchFrame {
        /// The frame asked for, from 0.
        index: usize,
        /// The frames that there are.
        count: usize,
    },
    /// One of the [`Limits`](crate::Limits) was passed.
    #[error("it is over the limit of {limit} {unit}; raise {name}")]
    Limit {
        /// The field of [`Limits`](crate::Limits).
        name: &'static str,
        /// What is counted.
        unit: &'static str,
        /// How many there may be.
        limit: u64,
    },
    /// The caller has asked for the work to stop.
    #[doc(hidden)]
    #[error("it was stopped")]
    Stopped,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
