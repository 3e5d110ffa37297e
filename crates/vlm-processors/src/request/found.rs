//! The file of an image or a video, and the hash of its bytes.

use std::{
    fmt,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use blake3::{Hash, Hasher};

use super::{Length, Media, variant};

/// Its clones share the hash, which is taken when it is first asked for.
#[derive(Clone, Debug)]
pub(super) struct Found {
    place: Place,
    hash: Arc<OnceLock<Hash>>,
}

#[derive(Clone)]
enum Place {
    Disk(PathBuf),
    Shared(Arc<[u8]>),
    /// An image's. Making the other kind of it would copy it, which only a video needs.
    Downloaded(Arc<Vec<u8>>),
}

impl Found {
    pub fn new(media: Media, is_video: bool) -> Self {
        Self::at(match media {
            Media::File(path) => Place::Disk(path),
            Media::Bytes(bytes) if is_video => Place::Shared(bytes.into()),
            Media::Bytes(bytes) => Place::Downloaded(bytes.into()),
        })
    }

    /// As `video-frames` takes it.
    pub fn as_video(&self) -> video_frames::Source {
        match &self.place {
            Place::Disk(path) => path.as_path().into(),
            Place::Shared(bytes) => video_frames::Source::Bytes(bytes.clone()),
            Place::Downloaded(bytes) => bytes.to_vec().into(),
        }
    }

    pub fn on_disk(path: &Path) -> Self {
        Self::at(Place::Disk(path.into()))
    }

    pub fn given(bytes: &Arc<[u8]>) -> Self {
        Self::at(Place::Shared(bytes.clone()))
    }

    fn at(place: Place) -> Self {
        let hash = Arc::default();
        Self { place, hash }
    }

    /// Its bytes if they are in memory, and else its path.
    pub fn bytes(&self) -> Result<&[u8], &Path> {
        match &self.place {
            Place::Disk(path) => Err(path),
            Place::Shared(bytes) => Ok(bytes),
            Place::Downloaded(bytes) => Ok(bytes),
        }
    }

    pub fn hash(&self) -> io::Result<Hash> {
        if let Some(&known) = self.hash.get() {
            return Ok(known);
        }
        let hash = self.bytes().map(blake3::hash).or_else(hash_file)?;
        Ok(*self.hash.get_or_init(|| hash))
    }

    /// Whether its hash has been taken, and of other bytes than these that have been read of it.
    pub fn is_hashed_unlike(&self, read: &[u8]) -> bool {
        self.hash.get().is_some_and(|&it| it != blake3::hash(read))
    }

    /// The same for the bytes that it has now.
    pub fn is_rewritten(&self) -> io::Result<bool> {
        match (self.hash.get(), self.bytes()) {
            (Some(&known), Err(path)) => Ok(hash_file(path)? != known),
            _ => Ok(false),
        }
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Disk(path) => variant(f, "Disk", path),
            Self::Shared(bytes) => variant(f, "Shared", Length(bytes.len())),
            Self::Downloaded(bytes) => variant(f, "Downloaded", Length(bytes.len())),
        }
    }
}

/// The hash of a content, with a word on how it is read.
pub(super) fn tagged(tag: &str, content: Hash) -> Hash {
    Hasher::new()
        .update(content.as_bytes())
        .update(tag.as_bytes())
        .finalize()
}

fn hash_file(path: &Path) -> io::Result<Hash> {
    Ok(Hasher::new().update_reader(open_regular(path)?)?.finalize())
}

/// Opening a pipe or a device could wait for ever, and neither can be read twice.
pub(super) fn open_regular(path: &Path) -> io::Result<File> {
    if fs::metadata(path)?.is_file() {
        File::open(path)
    } else {
        Err(io::Error::other("not a regular file"))
    }
}
