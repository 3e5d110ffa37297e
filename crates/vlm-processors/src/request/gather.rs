//! Finds all files of a request before any is opened: each name once, and within one limit.

use std::{
    collections::{HashMap, HashSet},
    io,
    path::Path,
};

use super::{Allowance, Media, clip, found::Found, is_web_url, shortened};
use crate::{
    ImageSource, Limits, Part, Processor, Request, VideoSource,
    error::{Error, ImageError, Result},
};

/// The file that each name stands for.
pub(super) type Gathered<'a> = HashMap<&'a str, Found>;

/// A file of a request.
#[derive(Clone, Copy)]
enum File<'a> {
    Named(&'a str),
    Path(&'a Path),
    Bytes(usize),
}

/// What a file is to its request.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Image,
    Video,
    /// Of the video with this number.
    Frame(usize),
}

impl Request {
    /// The http(s) URLs of its images and videos as they are written, each once and in order.
    ///
    /// A caller that downloads them itself hands the bytes to [`Processor::with_downloads`].
    pub fn urls(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let urls = self.names().filter(|name| is_web_url(name));
        urls.filter(|&url| seen.insert(url)).collect()
    }

    /// Each path and URL that it names, as often as it does.
    #[doc(hidden)]
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let files = self.parts().flat_map(|part| files(part, 0));
        files.filter_map(|(file, _)| match file {
            File::Named(name) => Some(name),
            _ => None,
        })
    }
}

/// Each part comes with its number among those of its kind.
pub(super) fn gather<'a>(
    processor: &Processor,
    parts: &[(&'a Part, usize)],
) -> Result<Gathered<'a>> {
    let limits = &processor.options().limits;
    let allowance = Allowance::new(limits, &processor.cancel);
    let (mut gathered, mut seen) = (Gathered::new(), HashSet::new());
    let (mut wanted, mut roles) = (Vec::new(), Vec::new());
    let usable = parts.iter().filter(|it| !has_too_many_frames(it.0, limits));
    for (file, role) in usable.flat_map(|&(part, number)| files(part, number)) {
        let most = role.max_bytes(limits);
        let bytes = match file {
            File::Bytes(bytes) => bytes as u64,
            File::Path(path) => Media::len_of(path),
            File::Named(name) if !seen.insert(name) => continue,
            File::Named(name) => match processor.downloads.0.get(name) {
                Some(bytes) => {
                    gathered.insert(name, Found::given(bytes));
                    bytes.len() as u64
                }
                None => {
                    wanted.push((name, most));
                    roles.push(role);
                    continue;
                }
            },
        };
        allowance.add_file(bytes, most);
    }
    allowance.check()?;

    let Some(source) = processor.media.as_ref().filter(|_| !wanted.is_empty()) else {
        return Ok(gathered);
    };
    let found = source.resolve_all(&wanted, &allowance);
    allowance.check()?;
    let found = found.map_err(|(at, cause)| roles[at].refuse(wanted[at].0, cause, limits))?;
    for (((name, _), role), media) in wanted.into_iter().zip(roles).zip(found) {
        gathered.insert(name, Found::new(media, role == Role::Video));
    }
    Ok(gathered)
}

/// Such a video is refused when it is opened, so its frames need not be fetched.
fn has_too_many_frames(part: &Part, limits: &Limits) -> bool {
    let Part::Video(video) = part else {
        return false;
    };
    matches!(&video.source, VideoSource::Frames(all) if limits.check_frames(all.len()).is_err())
}

fn files(part: &Part, number: usize) -> Vec<(File<'_>, Role)> {
    fn of_image(source: &ImageSource) -> Option<File<'_>> {
        match source {
            ImageSource::Named(name) => Some(File::Named(name)),
            ImageSource::File(path) => Some(File::Path(path)),
            ImageSource::Encoded(bytes) => Some(File::Bytes(bytes.len())),
            _ => None,
        }
    }
    let (files, role) = match part {
        Part::Text(_) => return Vec::new(),
        Part::Image(image) => (Vec::from_iter(of_image(&image.source)), Role::Image),
        Part::Video(video) => match &video.source {
            VideoSource::Named(name) => (vec![File::Named(name)], Role::Video),
            VideoSource::File(path) => (vec![File::Path(path)], Role::Video),
            VideoSource::Encoded(bytes) => (vec![File::Bytes(bytes.len())], Role::Video),
            VideoSource::Frames(all) => (
                all.iter().filter_map(of_image).collect(),
                Role::Frame(number),
            ),
            VideoSource::Absent => return Vec::new(),
        },
    };
    files.into_iter().map(|file| (file, role)).collect()
}

impl Role {
    fn max_bytes(self, limits: &Limits) -> u64 {
        match self {
            Self::Video => limits.video.max_video_bytes,
            Self::Image | Self::Frame(_) => limits.image.max_image_bytes,
        }
    }

    fn refuse(self, name: &str, cause: io::Error, limits: &Limits) -> Error {
        let (name, is_too_large) = (shortened(name), cause.kind() == io::ErrorKind::FileTooLarge);
        let cause = ImageError::from(cause);
        let (name, cause) = match self {
            Self::Image => return Error::Image { name, cause },
            Self::Video if is_too_large => (name, limits.video.too_many_bytes().into()),
            Self::Video => (name, cause.into()),
            Self::Frame(video) => (format!("video [{video}]"), clip::in_frame(name, cause)),
        };
        Error::Video { name, cause }
    }
}
