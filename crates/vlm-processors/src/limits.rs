//! What a request may cost.

use text_encoder::RenderOptions;

use crate::{
    error::{Error, Result, VideoError},
    family::Kind,
};

/// What a request may cost. Each is checked before the memory is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The limits on each image.
    pub image: pixel_ops::Limits,
    /// Images in a request: 1,024.
    pub max_images: u64,
    /// The limits on each video file.
    pub video: video_frames::Limits,
    /// Videos in a request: 64.
    pub max_videos: u64,
    /// The frames that are taken of each video: 8,192.
    pub max_video_frames: u64,
    /// Bytes of all image and video files of a request together, whether they are downloaded, on
    /// disk or in the request. By default 4 GiB, of which 256 MiB may be downloaded.
    pub max_media_bytes: Option<u64>,
    /// Bytes of text in a request, tools included: 16 MiB.
    pub max_text_bytes: u64,
    /// Bytes of tensors from one call: 4 GiB.
    pub max_output_bytes: u64,
    /// The chat template's work and output: see [`RenderOptions::max_steps`].
    pub max_template_steps: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            image: pixel_ops::Limits::default(),
            max_images: 1024,
            video: video_frames::Limits::default(),
            max_videos: 64,
            max_video_frames: 8192,
            max_media_bytes: None,
            max_text_bytes: 16 << 20,
            max_output_bytes: 4 << 30,
            max_template_steps: RenderOptions::default().max_steps,
        }
    }
}

impl Limits {
    pub(crate) const USUAL_MEDIA_BYTES: u64 = 4 << 30;
    /// Downloads are held in memory, at a size that whoever sends the request chooses.
    pub(crate) const USUAL_DOWNLOAD_BYTES: u64 = 256 << 20;

    /// The names that [`Self::set`] takes, which are those that refusals mention.
    pub const NAMES: &[&str] = &[
        "max_image_pixels",
        "max_image_side",
        "max_image_bytes",
        "max_scans",
        "max_metadata_bytes",
        "max_images",
        "max_text_bytes",
        "max_output_bytes",
        "max_template_steps",
        "max_video_bytes",
        "max_video_packets",
        "max_video_pixels",
        "max_decode_seconds",
        "max_videos",
        "max_video_frames",
        "max_media_bytes",
    ];

    /// Sets a limit by name.
    pub fn set(&mut self, name: &str, value: u64) -> Result<()> {
        match name {
            "max_image_pixels" => self.image.max_image_pixels = value,
            "max_image_side" => self.image.max_image_side = value,
            "max_image_bytes" => self.image.max_image_bytes = value,
            "max_scans" => self.image.max_scans = value.try_into().unwrap_or(u32::MAX),
            "max_metadata_bytes" => self.image.max_metadata_bytes = value,
            "max_images" => self.max_images = value,
            "max_text_bytes" => self.max_text_bytes = value,
            "max_output_bytes" => self.max_output_bytes = value,
            "max_template_steps" => self.max_template_steps = value,
            "max_video_bytes" => self.video.max_video_bytes = value,
            "max_video_packets" => self.video.max_video_packets = value,
            "max_video_pixels" => self.video.max_video_pixels = value,
            "max_decode_seconds" => self.video.max_decode_seconds = value,
            "max_videos" => self.max_videos = value,
            "max_video_frames" => self.max_video_frames = value,
            "max_media_bytes" => self.max_media_bytes = Some(value),
            _ => {
                let problem = format!("has no {name:?}; there are {}", Self::NAMES.join(", "));
                return Err(Error::Option {
                    name: "limits",
                    problem,
                });
            }
        }
        Ok(())
    }

    pub(crate) fn check_request(
        &self,
        count: impl Fn(Kind) -> usize,
        text_bytes: usize,
    ) -> Result<()> {
        check(
            "max_images",
            "images",
            count(Kind::Image) as u64,
            self.max_images,
        )?;
        check(
            "max_videos",
            "videos",
            count(Kind::Video) as u64,
            self.max_videos,
        )?;
        check(
            "max_text_bytes",
            "bytes of text",
            text_bytes as u64,
            self.max_text_bytes,
        )
    }

    pub(crate) fn check_frames(&self, count: usize) -> Result<(), VideoError> {
        let limit = self.max_video_frames;
        match count as u64 > limit {
            true => Err(VideoError::TooManyFrames { count, limit }),
            false => Ok(()),
        }
    }

    /// A low limit on a request's own text does not reach what its images are replaced with.
    pub(crate) fn check_markers(&self, bytes: u64) -> Result<()> {
        let limit = self.max_text_bytes.max(Self::default().max_text_bytes);
        check("max_text_bytes", "bytes of image markers", bytes, limit)
    }

    pub(crate) fn check_output(&self, bytes: u64) -> Result<()> {
        check(
            "max_output_bytes",
            "bytes of output",
            bytes,
            self.max_output_bytes,
        )
    }
}

fn check(name: &'static str, unit: &'static str, found: u64, limit: u64) -> Result<()> {
    if found > limit {
        Err(Error::Limit {
            name,
            unit,
            found,
            limit,
        })
    } else {
        Ok(())
    }
}
