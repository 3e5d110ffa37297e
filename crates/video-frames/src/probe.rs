//! Everything about a video but its pixels, from one run of `ffprobe` over its packets.

use crate::{
    Error, Limits, Options, command, ending,
    error::Result,
    input::Input,
    process::Process,
    report::{ENTRIES, Fields, Packets, Report},
};

/// The video stream of a file.
#[derive(Debug)]
pub(crate) struct Stream {
    pub index: u32,
    /// As stored, like `height`.
    pub width: u32,
    pub height: u32,
    /// The quarter turns, counter-clockwise, that make a frame upright: 0 to 3.
    pub turns: u8,
    /// Whether the container asks for a crop, which torchcodec does not apply.
    pub is_cropped: bool,
    pub time_base: (u32, u32),
    /// The time of each frame, rising.
    pub times: Vec<i64>,
    /// Those of the frames from which decoding can start. None if the file's index is no guide.
    pub key_times: Vec<i64>,
    /// Whether a decoded frame has its packet's time. If not, frames are told apart by counting.
    pub is_timed: bool,
    pub duration: f64,
}

pub(crate) fn probe(input: &Input, options: &Options) -> Result<Stream> {
    let limits = options.limits;
    // A capital V leaves cover art out.
    let asked = [
        "-select_streams",
        "V",
        "-show_entries",
        ENTRIES,
        "-of",
        "compact",
    ];
    let command = command::reading(&options.ffprobe(), &asked.map(String::from), input, &limits)?;
    let mut process = Process::start(command, options, limits.time(), move |stdout, sender| {
        // It fails only if the caller has stopped waiting.
        let _ = sender.send(Report::read(stdout, &limits));
    })?;
    let report = process.next()?.transpose()?.unwrap_or_default();
    process.finish()?;
    ending::check(&report.format, input.rewound()?)?;
    Stream::best(report, &limits)
}

impl Stream {
    /// The one that FFmpeg's libraries prefer: the default, a moving one, the richest, the first.
    pub fn best(mut report: Report, limits: &Limits) -> Result<Self> {
        let rank = |fields: &&Fields| {
            let packets = fields.get("index").and_then(|it| report.packets.get(&it));
            let count = packets.map_or(0, |packets| packets.times.len());
            (
                fields.get::<u8>("default"),
                count.min(5),
                fields.get::<u64>("bit_rate"),
            )
        };
        let best = report.streams.iter().rev().max_by_key(rank);
        let fields = best.ok_or(Error::NoVideoStream)?;
        let index = fields.get("index").unwrap_or(0);
        let packets = report
            .packets
            .remove(&index)
            .filter(|it| !it.times.is_empty());
        let packets = packets.ok_or(Error::NoFrames)?;
        let stream = Self::new(index, fields, packets, &report.format)?;
        match stream.area() > limits.max_video_pixels {
            true => Err(limits.too_many_pixels()),
            false => Ok(stream),
        }
    }

    fn new(index: u32, fields: &Fields, mut packets: Packets, format: &str) -> Result<Self> {
        let unknown = |what| Error::Damaged(format!("the {what} of its frames is unknown"));
        let side = |key| {
            fields
                .get(key)
                .filter(|&side| side > 0)
                .ok_or_else(|| unknown("size"))
        };
        let is_indexed = format.starts_with("mov") || format.starts_with("matroska");
        // Matroska gives no time to the frames that a cut has left before its start.
        if !is_indexed {
            packets.lacks_pts |= !packets.guessed_times.is_empty();
            packets.times.append(&mut packets.guessed_times);
        }
        if !is_indexed || packets.lacks_pts {
            packets.key_times.clear();
        }
        packets.times.sort_unstable();
        packets.key_times.sort_unstable();
        let degrees: f64 = fields.get("rotation").unwrap_or(0.0);
        let mut stream = Self {
            index,
            width: side("width")?,
            height: side("height")?,
            turns: (degrees / 90.0).round().rem_euclid(4.0) as u8,
            is_cropped: fields.get::<u32>("crop_top").is_some(),
            time_base: fields.ratio("time_base").ok_or_else(|| unknown("time"))?,
            times: packets.times,
            key_times: packets.key_times,
            is_timed: !packets.lacks_pts,
            duration: 0.0,
        };
        let end = packets.end.unwrap_or(0);
        stream.duration = stream.seconds(end) - stream.seconds(stream.times[0]);
        if stream.duration <= 0.0 {
            let (frames, seconds) = fields
                .ratio("avg_frame_rate")
                .ok_or_else(|| unknown("rate"))?;
            stream.duration = stream.times.len() as f64 * f64::from(seconds) / f64::from(frames);
        }
        Ok(stream)
    }

    /// The time that a frame has once it is decoded.
    pub fn time(&self, index: usize) -> i64 {
        match self.is_timed {
            true => self.times[index],
            false => index as i64,
        }
    }

    pub fn area(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// In torchcodec's order of operations, on which the last bit of the rate depends.
    pub fn seconds(&self, time: i64) -> f64 {
        let (above, below) = self.time_base;
        time as f64 * f64::from(above) / f64::from(below)
    }
}
