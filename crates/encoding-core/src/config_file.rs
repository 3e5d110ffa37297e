//! The small text files of a model's folder, as Python and editors save them.

use std::{fs, io, path::Path, sync::LazyLock};

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;

/// The text of a file without its byte-order mark, or `None` if there is no such file.
///
/// One that is not UTF-8 is [`io::ErrorKind::InvalidData`].
pub fn read(path: &Path) -> io::Result<Option<String>> {
    let bytes = match fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read?,
    };
    let text = String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let lines = || before.rsplit(|&byte| byte == b'\n');
        let (line, column) = (lines().count(), lines().next().map_or(0, <[u8]>::len) + 1);
        let why = format!("not UTF-8 at line {line} column {column}");
        io::Error::new(io::ErrorKind::InvalidData, why)
    })?;
    let unmarked = text.strip_prefix('\u{feff}').map(String::from);
    Ok(Some(unmarked.unwrap_or(text)))
}

/// JSON, in which the `Infinity` and `NaN` that Python writes are read as `null`.
pub fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    static NOT_FINITE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"("(?:\\.|[^"\\])*")|-?Infinity|NaN"#).expect("a valid pattern")
    });
    serde_json::from_str(text).or_else(|_| {
        serde_json::from_str(&NOT_FINITE.replace_all(text, |found: &Captures| {
            found.get(1).map_or("null", |text| text.as_str()).to_owned()
        }))
    })
}
