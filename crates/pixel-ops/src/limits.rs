use crate::{Error, Size};

/// The most that one file may ask for. Each is checked before the memory or the time is spent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Width times height. The default is 2^28.
    pub max_image_pixels: u64,
    /// The width or the height. Resampling takes some 70 bytes for each pixel along a side, so a
    /// sliver costs far more than its area says. The default is 2^20.
    pub max_image_side: u64,
    /// The length of the file. The default is 256 MiB.
    pub max_image_bytes: u64,
    /// The scans of a JPEG, each of which costs a pass over the image. The default is 500.
    pub max_scans: u32,
    /// The metadata that is read into memory, once inflated. The default is 64 MiB.
    pub max_metadata_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_image_pixels: 1 << 28,
            max_image_side: 1 << 20,
            max_image_bytes: 256 << 20,
            max_scans: 500,
            max_metadata_bytes: 64 << 20,
        }
    }
}

impl Limits {
    /// Applies `max_image_pixels` and `max_image_side`, also to an image that is in no file.
    pub fn check_pixels(&self, size: Size) -> Result<(), Error> {
        check(
            "max_image_pixels",
            "pixels",
            size.area(),
            self.max_image_pixels,
        )?;
        let side = size.width.max(size.height).into();
        check(
            "max_image_side",
            "pixels on a side",
            side,
            self.max_image_side,
        )
    }
}

#[cfg(feature = "decode")]
impl Limits {
    pub(crate) fn check_bytes(&self, bytes: u64) -> Result<(), Error> {
        check("max_image_bytes", "bytes", bytes, self.max_image_bytes)
    }

    pub(crate) fn check_scans(&self, scans: u64) -> Result<(), Error> {
        check("max_scans", "scans", scans, self.max_scans.into())
    }

    pub(crate) fn check_metadata(&self, bytes: u64) -> Result<(), Error> {
        match bytes > self.max_metadata_bytes {
            true => Err(self.too_much_metadata(bytes)),
            false => Ok(()),
        }
    }

    /// The error for metadata of `at_least` this many bytes, which is known to be over the limit.
    pub(crate) fn too_much_metadata(&self, at_least: u64) -> Error {
        let limit = self.max_metadata_bytes;
        let actual = at_least.max(limit.saturating_add(1));
        Error::Limit {
            field: "max_metadata_bytes",
            counted: "or more bytes of metadata",
            actual,
            limit,
        }
    }

    /// `max_metadata_bytes` as decoders take it.
    pub(crate) fn metadata_room(&self) -> usize {
        usize::try_from(self.max_metadata_bytes).unwrap_or(usize::MAX)
    }
}

fn check(field: &'static str, counted: &'static str, actual: u64, limit: u64) -> Result<(), Error> {
    match actual > limit {
        true => Err(Error::Limit {
            field,
            counted,
            actual,
            limit,
        }),
        false => Ok(()),
    }
}
