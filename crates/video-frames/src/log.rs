//! What a program's messages say of a video.
//!
//! Many files that play well draw warnings and even errors, and a truncated one may end with status
//! 0. So only the messages that are listed here refuse a file by themselves.

use std::io::{BufRead, BufReader, Read};

use crate::{Error, Limits};

const MAX_LINE: u64 = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    OldProgram,
    OtherFormat,
    TooManyPixels,
    SizeChanges,
    NoDecoder,
    Cut,
}

const SIGNS: [(&str, Sign); 13] = [
    ("Unrecognized option", Sign::OldProgram),
    ("Format not on whitelist", Sign::OtherFormat),
    ("Not detecting m3u8", Sign::OtherFormat),
    ("exceeds specified max pixel count", Sign::TooManyPixels),
    ("Invalid too big or non positive size", Sign::SizeChanges),
    ("no decoder found", Sign::NoDecoder),
    (") not found for input stream", Sign::NoDecoder),
    ("partial file", Sign::Cut),
    ("Packet corrupt", Sign::Cut),
    ("File ended prematurely", Sign::Cut),
    ("Truncating packet", Sign::Cut),
    ("reached eof, corrupted", Sign::Cut),
    ("moov atom not found", Sign::Cut),
];

#[derive(Debug, Default)]
pub(crate) struct Log {
    /// The most telling sign, and its message.
    sign: Option<(Sign, String)>,
    first_error: Option<String>,
    /// Whether a demuxer or a decoder has spoken, which shows that the format was recognised.
    has_component: bool,
}

impl Log {
    /// Reads to the end, however much there is, so that the program never waits to write.
    /// `on_time` gets the time of each frame that `ffmpeg` announces.
    pub fn read(stderr: impl Read, mut on_time: impl FnMut(i64)) -> Self {
        let (mut stderr, mut log, mut line) = (BufReader::new(stderr), Self::default(), Vec::new());
        while let Ok(1..) = stderr.by_ref().take(MAX_LINE).read_until(b'\n', &mut line) {
            let text = String::from_utf8_lossy(&line);
            match frame_time(&text) {
                Some(time) => on_time(time),
                None => log.note(text.trim()),
            }
            line.clear();
        }
        log
    }

    /// A line is `[component @ address] [level] message`, perhaps without the component.
    fn note(&mut self, line: &str) {
        let after = |level| line.split_once(level).map(|(_, message)| message);
        let error = after("[error] ").or(after("[fatal] "));
        let message = error.or(after("[warning] ")).unwrap_or(line);
        self.has_component |= line.contains(" @ ");
        if self.first_error.is_none() {
            self.first_error = error.map(String::from);
        }
        if let Some(&(_, sign)) = SIGNS.iter().find(|(words, _)| message.contains(words))
            && self.sign.as_ref().is_none_or(|(known, _)| sign < *known)
        {
            self.sign = Some((sign, message.into()));
        }
    }

    /// The complaint of a program that does not know one of our options.
    pub fn unknown_option(&self) -> Option<&str> {
        let (sign, message) = self.sign.as_ref()?;
        (*sign == Sign::OldProgram).then_some(message)
    }

    /// What is wrong with the video, whether or not the program went on.
    pub fn fault(&self, limits: &Limits) -> Option<Error> {
        let (sign, message) = self.sign.as_ref()?;
        Some(match sign {
            Sign::OldProgram => return None,
            Sign::OtherFormat => Error::UnknownFormat,
            Sign::TooManyPixels => limits.too_many_pixels(),
            Sign::SizeChanges => Error::SizeChanges,
            Sign::NoDecoder => Error::NoDecoder,
            Sign::Cut => Error::Damaged(message.clone()),
        })
    }

    /// Why the program gave up, if no sign tells.
    pub fn failure(self, otherwise: String) -> Error {
        match self.first_error {
            Some(error) if !self.has_component && error.contains("Invalid data found") => {
                Error::UnknownFormat
            }
            error => Error::Damaged(error.unwrap_or(otherwise).replace("file:/dev/stdin: ", "")),
        }
    }
}

/// From `frame:0 pts:512 pts_time:0.03`, which may follow the start of another thread's message.
fn frame_time(line: &str) -> Option<i64> {
    let (before, _) = line.split_once(" pts_time:")?;
    before.rsplit_once(" pts:")?.1.trim().parse().ok()
}
