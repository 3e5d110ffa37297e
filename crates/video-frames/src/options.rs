use std::{
    fmt::Debug,
    panic::RefUnwindSafe,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use crate::{Error, error::Result};

/// Which programs read a video, and what it may cost.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The `ffmpeg` to run. By default the one on `PATH`.
    pub ffmpeg: Option<PathBuf>,
    /// The `ffprobe` to run. By default the one in the folder of `ffmpeg`, if that is named, and
    /// else the one on `PATH`.
    pub ffprobe: Option<PathBuf>,
    /// What a video may cost.
    pub limits: Limits,
    #[doc(hidden)]
    pub watch: Option<Arc<dyn Watch>>,
}

/// What is asked, while a program is waited for, whether to give up on it.
#[doc(hidden)]
pub trait Watch: Debug + Send + Sync + RefUnwindSafe {
    /// Once it says so, the program is ended and the call fails.
    fn must_stop(&self) -> bool;
}

impl Options {
    pub(crate) fn ffmpeg(&self) -> &Path {
        self.ffmpeg.as_deref().unwrap_or(Path::new("ffmpeg"))
    }

    pub(crate) fn ffprobe(&self) -> PathBuf {
        let beside = || self.ffmpeg().with_file_name("ffprobe");
        self.ffprobe.clone().unwrap_or_else(beside)
    }
}

/// The most that one video may ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The length of the file. The default is 2 GiB.
    pub max_video_bytes: u64,
    /// Its video packets, one for each frame. The default is 2^21, or 19 hours at 30 fps.
    pub max_video_packets: u64,
    /// The width times the height of a frame. The default is 2^26, about twice that of 8K.
    pub max_video_pixels: u64,
    /// The time spent waiting for its packets, and again for its frames. The default is 300.
    pub max_decode_seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_video_bytes: 2 << 30,
            max_video_packets: 1 << 21,
            max_video_pixels: 1 << 26,
            max_decode_seconds: 300,
        }
    }
}

impl Limits {
    /// The refusal of a file that is longer than `max_video_bytes`, also for whoever downloads one.
    pub fn too_many_bytes(&self) -> Error {
        passed("max_video_bytes", "bytes", self.max_video_bytes)
    }

    pub(crate) fn too_many_pixels(&self) -> Error {
        passed(
            "max_video_pixels",
            "pixels in a frame",
            self.max_video_pixels,
        )
    }

    pub(crate) fn too_slow(&self) -> Error {
        passed(
            "max_decode_seconds",
            "seconds of decoding",
            self.max_decode_seconds,
        )
    }

    pub(crate) fn check_packets(&self, packets: u64) -> Result<()> {
        match packets > self.max_video_packets {
            true => Err(passed(
                "max_video_packets",
                "packets",
                self.max_video_packets,
            )),
            false => Ok(()),
        }
    }

    pub(crate) fn time(&self) -> Duration {
        Duration::from_secs(self.max_decode_seconds)
    }
}

fn passed(name: &'static str, unit: &'static str, limit: u64) -> Error {
    Error::Limit { name, unit, limit }
}
