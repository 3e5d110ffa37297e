//! A video that has been found and measured, and later its frames one at a time.

use std::{num::NonZeroUsize, sync::Arc};

use blake3::{Hash, Hasher};
use pixel_ops::{Image, Size};
use video_frames::Video;

use super::{
    Contents, Picture, VideoMetadata, VideoPart, VideoSource,
    found::{Found, tagged},
    gather::Gathered,
    shortened,
};
use crate::{
    Cancel, ImagePart, ImageSource, Options, PixelRange, Processor, Sampling,
    error::{Error, ImageError, Result, VideoError},
    recipe::{Footage, Take},
};

/// What transformers assumes of frames that come without a rate.
const USUAL_FPS: f64 = 24.0;

#[derive(Debug)]
pub(crate) struct Clip {
    pub name: String,
    /// Its place among the videos of its request.
    pub number: usize,
    pub size: Size,
    pub footage: Footage,
    pub sampling: Sampling,
    pub pixels: PixelRange,
    pub unread: Vec<&'static str>,
    pub has_own_rate: bool,
    /// The number in the video of each frame that is given, if the caller has chosen them.
    pub chosen: Option<Vec<usize>>,
    frames: Frames,
}

#[derive(Debug)]
enum Frames {
    File(Box<Video>, Found),
    Listed(Vec<Picture>),
}

impl Clip {
    pub(super) fn open(
        part: &VideoPart,
        number: usize,
        gathered: &Gathered,
        processor: &Processor,
    ) -> Result<Self> {
        let name = match &part.source {
            VideoSource::Named(name) => shortened(name),
            VideoSource::File(path) => path.display().to_string(),
            _ => format!("video [{number}]"),
        };
        let measured = Frames::open(&part.source, gathered, processor)
            .and_then(|frames| Ok((frames.measure(&part.metadata)?, frames)));
        let ((size, footage, chosen), frames) = match measured {
            Ok(measured) => measured,
            Err(cause) => return Err(Error::Video { name, cause }),
        };
        let (is_file, mut unread) = (matches!(frames, Frames::File(..)), part.unread.clone());
        let is_described = part.metadata != VideoMetadata::default();
        unread.extend((is_file && is_described).then_some("video_metadata"));
        Ok(Self {
            name,
            number,
            size,
            footage,
            sampling: part.sampling,
            pixels: part.pixels,
            unread,
            has_own_rate: is_file || part.metadata.fps.is_some(),
            chosen,
            frames,
        })
    }

    /// Hands `use_frame` each frame of `take` in turn, while FFmpeg decodes the next.
    pub fn for_each_frame(
        &self,
        take: &Take,
        processor: &Processor,
        threads: NonZeroUsize,
        mut use_frame: impl FnMut(&Contents) -> Result<(), ImageError>,
    ) -> Result<()> {
        let mut each = || match &self.frames {
            Frames::File(video, file) => {
                let frames = video.frames(take.places.iter().copied())?;
                let mut repeats = take.places.chunk_by(|a, b| a == b);
                for frame in frames.with_threads(threads) {
                    let image = Image::new(self.size, frame?.rgb).map_err(ImageError::from)?;
                    let contents = Contents::decoded(image, processor);
                    for _ in repeats.next().unwrap_or_default() {
                        use_frame(&contents)?;
                    }
                }
                match file.is_rewritten().map_err(ImageError::from)? {
                    true => Err(ImageError::Rewritten.into()),
                    false => Ok(()),
                }
            }
            Frames::Listed(pictures) => take.places.iter().try_for_each(|&place| {
                let picture = &pictures[place];
                let used = picture.read(processor).and_then(|it| use_frame(&it));
                used.map_err(|cause| in_frame(picture.name.clone(), cause))
            }),
        };
        each().map_err(|cause| self.refuse(cause))
    }

    /// A hash of all that decides the pixels of `take`, or `None` if a frame is a bare size.
    pub fn digest(&self, take: &Take, cancel: &Cancel) -> Result<Option<Hash>> {
        let mut hasher = Hasher::new();
        match &self.frames {
            Frames::File(_, file) => {
                let file = file
                    .hash()
                    .map_err(|it| self.refuse(ImageError::from(it)))?;
                hasher.update(file.as_bytes());
                for &place in &take.places {
                    hasher.update(&(place as u64).to_le_bytes());
                }
                Ok(Some(tagged("frames of a file", hasher.finalize())))
            }
            Frames::Listed(pictures) => {
                for picture in take.places.iter().map(|&place| &pictures[place]) {
                    cancel.check()?;
                    let refuse = |cause| self.refuse(in_frame(picture.name.clone(), cause));
                    match picture.digest().map_err(refuse)? {
                        Some(frame) => hasher.update(frame.as_bytes()),
                        None => return Ok(None),
                    };
                }
                Ok(Some(tagged("listed frames", hasher.finalize())))
            }
        }
    }

    pub fn refuse(&self, cause: impl Into<VideoError>) -> Error {
        Error::Video {
            name: self.name.clone(),
            cause: cause.into(),
        }
    }
}

impl Frames {
    fn open(
        source: &VideoSource,
        gathered: &Gathered,
        processor: &Processor,
    ) -> Result<Self, VideoError> {
        let options = processor.options();
        let file = match source {
            VideoSource::Named(name) => {
                let file = gathered.get(name.as_str());
                file.ok_or(ImageError::NoMediaSource)?.clone()
            }
            VideoSource::File(path) => Found::on_disk(path),
            VideoSource::Encoded(bytes) => Found::given(bytes),
            VideoSource::Frames(frames) => return Self::listed(frames, gathered, options),
            VideoSource::Absent => return Err(VideoError::NoFrames),
        };
        let mut reading = video_frames::Options::default();
        (reading.ffmpeg, reading.ffprobe) = (options.ffmpeg.clone(), options.ffprobe.clone());
        reading.limits = options.limits.video;
        reading.watch = Some(Arc::new(processor.cancel.clone()));
        Ok(Self::File(
            Video::open(file.as_video(), &reading)?.into(),
            file,
        ))
    }

    fn listed(
        frames: &[ImageSource],
        gathered: &Gathered,
        options: &Options,
    ) -> Result<Self, VideoError> {
        if !frames.iter().all(ImageSource::is_in_memory) {
            options.limits.check_frames(frames.len())?;
        }
        let open = |(index, source): (usize, &ImageSource)| {
            let name = source.name().unwrap_or_else(|| format!("frame [{index}]"));
            let part = ImagePart::new(source.clone());
            Picture::named(name.clone(), &part, gathered, options).map_err(|it| in_frame(name, it))
        };
        let pictures: Result<_, _> = frames.iter().enumerate().map(open).collect();
        pictures.map(Self::Listed)
    }

    /// The size of a frame, the whole video, and the frames that have been chosen of it.
    fn measure(
        &self,
        metadata: &VideoMetadata,
    ) -> Result<(Size, Footage, Option<Vec<usize>>), VideoError> {
        let pictures = match self {
            Self::Listed(pictures) => pictures,
            Self::File(video, ..) => {
                let footage = Footage {
                    count: video.frame_count(),
                    fps: video.fps(),
                    duration: Some(video.duration()),
                };
                return Ok((Size::new(video.width(), video.height()), footage, None));
            }
        };
        let first = pictures.first().ok_or(VideoError::NoFrames)?.size;
        if let Some(other) = pictures.iter().find(|it| it.size != first) {
            let (name, size) = (other.name.clone(), other.size);
            return Err(VideoError::UnequalFrames { name, size, first });
        }
        let (footage, chosen) =
            described(pictures.len(), metadata).map_err(VideoError::Metadata)?;
        let are_files = !pictures.iter().all(Picture::is_in_memory);
        let all = are_files.then(|| Vec::from_iter(0..pictures.len()));
        Ok((first, footage, chosen.or(all)))
    }
}

/// The video that `given` frames are of, and their numbers in it unless they are all of it.
fn described(
    given: usize,
    metadata: &VideoMetadata,
) -> Result<(Footage, Option<Vec<usize>>), String> {
    let is_usable = |number: f64| (1e-9..1e9).contains(&number);
    for (name, number) in [("fps", metadata.fps), ("duration", metadata.duration)] {
        if let Some(number) = number.filter(|&number| !is_usable(number)) {
            return Err(format!("has {number} for {name}, which must be above 0"));
        }
    }
    let indices = metadata.frames_indices.as_deref();
    let last = indices.and_then(|it| it.iter().max()).copied();
    let count =
        (metadata.total_num_frames).unwrap_or(last.map_or(given, |it| it.saturating_add(1)));
    let footage = Footage {
        count,
        fps: metadata.fps.unwrap_or(USUAL_FPS),
        duration: metadata.duration,
    };
    match indices {
        None if count == given => Ok((footage, None)),
        None => Err(format!(
            "has a total_num_frames of {count} for {given} frames, and no frames_indices to place them"
        )),
        Some(indices) if indices.len() != given => Err(format!(
            "has {} frames_indices for {given} frames",
            indices.len()
        )),
        Some(_) if last >= Some(count) => Err(format!(
            "has frames_indices beyond its total_num_frames of {count}"
        )),
        Some(indices) => {
            let is_whole = indices.iter().copied().eq(0..count);
            Ok((footage, (!is_whole).then(|| indices.into())))
        }
    }
}

pub(super) fn in_frame(name: String, cause: ImageError) -> VideoError {
    let cause = cause.into();
    VideoError::Frame { name, cause }
}
