//! What `ffprobe` prints in its compact form: `section|key=value|key=value`, a line for each.

use std::{
    collections::{BTreeMap, HashMap},
    io::{BufRead, BufReader, Read},
    str::FromStr,
};

use crate::{Limits, error::Result};

/// The value of `-show_entries`. It has no tag, so none of the file's own text is printed.
pub(crate) const ENTRIES: &str = "packet=stream_index,pts,dts,duration,flags\
    :stream=index,width,height,time_base,avg_frame_rate,bit_rate\
    :stream_disposition=default:stream_side_data=rotation,crop_top:format=format_name";

#[derive(Debug, Default)]
pub(crate) struct Report {
    pub format: String,
    pub streams: Vec<Fields>,
    /// By the index of their stream.
    pub packets: BTreeMap<u32, Packets>,
}

/// The packets of one stream that are shown. Times are in the stream's time base.
#[derive(Debug, Default)]
pub(crate) struct Packets {
    pub times: Vec<i64>,
    pub key_times: Vec<i64>,
    /// Guesses for those that have no time at all, and are not in `times`.
    pub guessed_times: Vec<i64>,
    /// The latest time at which one stops being shown.
    pub end: Option<i64>,
    /// Whether any has only a time at which to decode it.
    pub lacks_pts: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Fields(HashMap<String, String>);

impl Fields {
    /// `None` for a key that is absent or `N/A`.
    pub fn get<T: FromStr>(&self, key: &str) -> Option<T> {
        self.0.get(key)?.parse().ok()
    }

    /// A fraction above 0.
    pub fn ratio(&self, key: &str) -> Option<(u32, u32)> {
        let (above, below) = self.0.get(key)?.split_once('/')?;
        let positive = |text: &str| text.parse().ok().filter(|&number| number > 0);
        positive(above).zip(positive(below))
    }
}

impl Report {
    /// Stops at the first packet over the limit.
    pub fn read(stdout: impl Read, limits: &Limits) -> Result<Self> {
        let (mut report, mut count) = (Self::default(), 0);
        for line in BufReader::new(stdout).lines().map_while(|line| line.ok()) {
            match line.split('|').next() {
                Some("packet") => {
                    count += 1;
                    limits.check_packets(count)?;
                    report.add_packet(&line);
                    continue;
                }
                Some("format") => {
                    report.format = value(&line, "format_name").unwrap_or_default().into();
                    continue;
                }
                Some("stream") => report.streams.push(Fields::default()),
                // A stream's side data may go on in lines of its own.
                _ => {}
            }
            if let Some(Fields(stream)) = report.streams.last_mut() {
                stream.extend(pairs(&line).map(|(key, value)| (key.into(), value.into())));
            }
        }
        Ok(report)
    }

    fn add_packet(&mut self, line: &str) {
        let number = |key| value(line, key)?.parse::<i64>().ok();
        let flags = value(line, "flags").unwrap_or_default();
        if flags.contains('D') {
            return;
        }
        let stream = number("stream_index").unwrap_or(0) as u32;
        let packets = self.packets.entry(stream).or_default();
        let given = number("pts").or(number("dts"));
        let time = given.or(packets.end).unwrap_or(0);
        let end = time.saturating_add(number("duration").unwrap_or(0));
        match given {
            Some(_) => packets.times.push(time),
            None => packets.guessed_times.push(time),
        }
        packets
            .key_times
            .extend(flags.contains('K').then_some(time));
        packets.end = packets.end.max(Some(end));
        packets.lacks_pts |= given != number("pts");
    }
}

/// Versions differ in the prefix, up to a colon, that they give a key of a nested section.
fn pairs(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = line.split('|').filter_map(|field| field.split_once('='));
    pairs.map(|(key, value)| (key.rsplit(':').next().unwrap_or(key), value))
}

fn value<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    pairs(line).find_map(|(own, value)| (own == key).then_some(value))
}
