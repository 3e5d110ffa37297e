//! Who may open the files and URLs that a request names.

use std::{
    collections::HashMap,
    fmt::{self, Debug},
    io,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use super::{Allowance, Length, variant};
use crate::{ImageSource, Part, Request, VideoSource};

/// Turns a path or URL out of a request into the file or the bytes of an image or a video.
///
/// A request comes from outside, so a processor opens nothing that one names unless it is given a
/// source through [`Processor::with_media`](crate::Processor::with_media).
pub trait MediaSource: Debug + Send + Sync {
    /// Finds `name`. A source that reads the bytes itself must stop after `max_bytes`.
    ///
    /// The [`io::ErrorKind`] of a failure decides its [`ErrorKind`](crate::ErrorKind):
    /// `FileTooLarge` is the limit on its bytes; `TimedOut`, `NetworkDown` and the kinds for
    /// a connection or an unreachable host are the network's fault; any other is the file's.
    fn resolve(&self, name: &str, max_bytes: u64) -> io::Result<Media>;

    /// Finds the distinct names of one request, each given with its `max_bytes`, and counts their
    /// bytes against `allowance`. A failure comes with the index of its name.
    #[doc(hidden)]
    fn resolve_all(
        &self,
        wanted: &[(&str, u64)],
        allowance: &Allowance,
    ) -> Result<Vec<Media>, (usize, io::Error)> {
        let resolve = |&(name, max_bytes): &(&str, u64)| {
            let media = self.resolve(name, max_bytes)?;
            match &media {
                Media::File(path) => allowance.add_file(Media::len_of(path), max_bytes),
                Media::Bytes(bytes) => allowance.add_download(bytes.len() as u64),
            }
            allowance.proceed().map(|()| media)
        };
        let each = wanted.iter().map(resolve).enumerate();
        each.map(|(at, it)| it.map_err(|cause| (at, cause)))
            .collect()
    }
}

/// What a [`MediaSource`] found.
#[non_exhaustive]
pub enum Media {
    /// A file, of which planning decodes nothing.
    File(PathBuf),
    /// The bytes of a file.
    Bytes(Vec<u8>),
}

impl Media {
    /// A file that cannot be measured counts for nothing: opening it will say why.
    pub(super) fn len_of(path: &Path) -> u64 {
        path.metadata().map_or(0, |file| file.len())
    }
}

impl Debug for Media {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => variant(f, "File", path),
            Self::Bytes(bytes) => variant(f, "Bytes", Length(bytes.len())),
        }
    }
}

/// The files that the caller has fetched, by the names that requests have for them.
#[derive(Clone, Default)]
pub(crate) struct Downloads(pub Arc<HashMap<String, Arc<[u8]>>>);

impl Debug for Downloads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = self.0.iter().map(|(url, bytes)| (url, Length(bytes.len())));
        f.debug_map().entries(sizes).finish()
    }
}

/// Files in a folder. Takes paths and `file://` URLs, and refuses other URLs.
#[derive(Clone, Debug)]
pub struct LocalMedia {
    root: PathBuf,
    confined: bool,
}

impl LocalMedia {
    /// Files under `root` and no others: `..`, an absolute path or a link cannot lead out of it.
    ///
    /// Links are followed when a request is planned, so whoever sends requests must not also be
    /// able to write to the folder.
    pub fn confined(root: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self {
            root: root.as_ref().canonicalize()?,
            confined: true,
        })
    }

    /// Any file that the process can read, with relative paths starting at `base`. For requests
    /// that the caller trusts.
    pub fn unconfined(base: impl Into<PathBuf>) -> Self {
        Self {
            root: base.into(),
            confined: false,
        }
    }
}

impl Request {
    /// Puts `folder` before each relative path of an image or a video.
    #[doc(hidden)]
    pub fn start_paths_at(&mut self, folder: &Path) {
        if folder.as_os_str().is_empty() {
            return;
        }
        let of_name = |name: &mut String| {
            let path = name.strip_prefix("file://").unwrap_or(name);
            if !is_url(path) {
                *name = folder.join(path).to_string_lossy().into();
            }
        };
        let of_image = |image: &mut ImageSource| {
            if let ImageSource::Named(name) = image {
                of_name(name);
            }
        };
        for part in self.parts_mut() {
            match part {
                Part::Text(_) => {}
                Part::Image(image) => of_image(&mut image.source),
                Part::Video(video) => match &mut video.source {
                    VideoSource::Named(name) => of_name(name),
                    VideoSource::Frames(all) => Arc::make_mut(all).iter_mut().for_each(of_image),
                    _ => {}
                },
            }
        }
    }
}

/// Whether `name` is an http or https URL.
pub fn is_web_url(name: &str) -> bool {
    let scheme = name.split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

fn is_url(name: &str) -> bool {
    let scheme = name.split_once("://").map(|(scheme, _)| scheme);
    scheme.is_some_and(|scheme| scheme.chars().all(|c| c.is_ascii_alphanumeric()))
}

impl MediaSource for LocalMedia {
    fn resolve(&self, name: &str, _: u64) -> io::Result<Media> {
        let denied = |why: String| io::Error::new(io::ErrorKind::PermissionDenied, why);
        let name = name.strip_prefix("file://").unwrap_or(name);
        if is_url(name) {
            return Err(denied("it is a URL, and fetching is off".into()));
        }
        let path = self.root.join(name);
        if !self.confined {
            return Ok(Media::File(path));
        }
        // The words are judged first, so that the answer does not tell which files exist outside.
        let outside = || denied("it is outside the media root".into());
        let mut steps = path
            .strip_prefix(&self.root)
            .map_err(|_| outside())?
            .components();
        let depth = steps.try_fold(0usize, |depth, step| match step {
            Component::ParentDir => depth.checked_sub(1),
            Component::CurDir => Some(depth),
            _ => Some(depth + 1),
        });
        let real = depth
            .ok_or_else(outside)
            .and_then(|_| path.canonicalize())?;
        if real.starts_with(&self.root) {
            Ok(Media::File(real))
        } else {
            Err(outside())
        }
    }
}
