//! The frames that one run of `ffmpeg` is for, and its filters.

use std::ops::RangeInclusive;

use crate::probe::Stream;

/// Starting `ffmpeg` takes about as long as decoding half so many pixels.
const WORTH_SEEKING: u64 = 1 << 26;
/// A pass's frames are named on its command line, of which Windows allows 32,767 characters.
const MAX_SPANS: usize = 500;
/// Writes a line such as `frame:0 pts:512 pts_time:0.03` to standard error for each frame, which
/// the second filter does only for one that has some metadata.
const PRINT_TIME: &str = r"metadata=add:key=k:value=v,metadata=print:key=k:direct=1:file='pipe\:2'";

/// One run of `ffmpeg`.
#[derive(Debug, PartialEq)]
pub(crate) struct Pass {
    /// The time of the key frame that it starts at, unless that is the start of the file.
    pub seek: Option<i64>,
    /// The frames that it gives, rising.
    spans: Vec<RangeInclusive<usize>>,
}

impl Pass {
    /// The pass for the first of `wanted`, which is strictly rising and not empty. It goes on until
    /// it pays to skip ahead.
    pub fn first(stream: &Stream, wanted: impl Iterator<Item = usize>, may_seek: bool) -> Self {
        let (mut seek, mut spans) = (None, Vec::<RangeInclusive<usize>>::new());
        for index in wanted {
            let next = spans.last().map_or(0, |last| last.end() + 1);
            let jump = worthwhile_jump(stream, next, index).filter(|_| may_seek);
            let is_full = spans.len() == MAX_SPANS;
            match spans.last_mut() {
                Some(last) if index == next => *last = *last.start()..=index,
                Some(_) if jump.is_some() || is_full => break,
                _ => {
                    seek = seek.or(jump);
                    spans.push(index..=index);
                }
            }
        }
        Self { seek, spans }
    }

    /// The microsecond to give `-ss`, which goes to the last key frame up to that.
    ///
    /// In Matroska with B-frames, `ffmpeg` first takes 3/23 s off, and would decode one more group.
    pub fn seek_target(&self, stream: &Stream) -> Option<i64> {
        let first = stream.seconds(stream.time(*self.spans.first()?.start()));
        let seconds = first.min(stream.seconds(self.seek?) + 3.0 / 23.0);
        Some((seconds * 1e6).ceil() as i64)
    }

    pub fn last(&self) -> usize {
        self.spans.last().map_or(0, |last| *last.end())
    }

    /// Chooses the frames, converts them, turns them upright, and prints the time of each.
    ///
    /// FFmpeg builds them anew when a stream's format changes. It may then pass a frame too many,
    /// which its time gives away.
    pub fn filters(&self, stream: &Stream) -> String {
        // Up to the first frame that is at or after the span's last.
        let term = |span: &RangeInclusive<usize>| {
            let [first, last] = [span.start(), span.end()].map(|&index| stream.time(index));
            format!("gte(pts,{first})*not(gte(prev_pts,{last}))")
        };
        let chosen = sum(&Vec::from_iter(self.spans.iter().map(term)));
        // FFmpeg would scale a frame of another size. This crop keeps the whole, or fails.
        let guard = format!(
            "crop='iw*eq(iw,{})*eq(ih,{})':ih",
            stream.width, stream.height
        );
        let turn = ["", ",transpose=cclock", ",hflip,vflip", ",transpose=clock"]
            [usize::from(stream.turns)];
        format!("select='{chosen}',format=rgb24,{guard}{turn},{PRINT_TIME}")
    }
}

/// The time of the last key frame up to `index`, if that is far enough beyond the frame `from`.
fn worthwhile_jump(stream: &Stream, from: usize, index: usize) -> Option<i64> {
    let keys = (stream.key_times).partition_point(|&key| key <= stream.times[index]);
    let key = stream.key_times[keys.checked_sub(1)?];
    let skipped = (stream.times.partition_point(|&time| time < key)).saturating_sub(from);
    ((skipped as u64).saturating_mul(stream.area()) > WORTH_SEEKING).then_some(key)
}

/// A balanced tree, since FFmpeg's parser gives up on a long chain.
fn sum(terms: &[String]) -> String {
    match terms.split_at(terms.len() / 2) {
        ([], only) => only.concat(),
        (left, right) => format!("({}+{})", sum(left), sum(right)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn stream(count: i64, group: usize) -> Stream {
        let times = Vec::from_iter((0..count).map(|index| 512 * index - 1024));
        Stream {
            index: 0,
            width: 1920,
            height: 1080,
            turns: 0,
            is_cropped: false,
            time_base: (1, 15360),
            key_times: times.iter().copied().step_by(group).collect(),
            times,
            is_timed: true,
            duration: 1.0,
        }
    }

    fn passes(stream: &Stream, mut wanted: &[usize]) -> Vec<Pass> {
        let mut passes = Vec::new();
        while !wanted.is_empty() {
            let pass = Pass::first(stream, wanted.iter().copied(), true);
            wanted = &wanted[wanted.partition_point(|&index| index <= pass.last())..];
            passes.push(pass);
        }
        passes
    }

    #[test]
    fn only_a_long_stretch_is_skipped() {
        let passes = passes(&stream(1000, 100), &[3, 90, 110, 450, 451, 499, 510]);
        let seeks = Vec::from_iter(passes.iter().map(|pass| pass.seek));
        assert_eq!(seeks, [None, Some(512 * 400 - 1024)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(40))]
        #[test]
        fn each_frame_is_in_one_short_pass_that_starts_before_it(
            wanted in prop::collection::btree_set(0..9000_usize, 0..3000),
            group in 1..400_usize,
        ) {
            let (stream, wanted) = (stream(9000, group), Vec::from_iter(wanted));
            let passes = passes(&stream, &wanted);
            let spans = passes.iter().flat_map(|pass| pass.spans.clone());
            prop_assert_eq!(Vec::from_iter(spans.flatten()), wanted);
            for pass in passes {
                prop_assert!(pass.seek.is_none_or(|key| key <= stream.time(*pass.spans[0].start())));
                prop_assert!(pass.filters(&stream).len() < 30_000);
            }
        }
    }
}
