//! Divides the wanted frames among runs of `ffmpeg`, and writes the filters of each.

use std::ops::RangeInclusive;

use crate::probe::Stream;

/// Starting `ffmpeg` takes about as long as decoding half so many pixels.
const WORTH_SEEKING: u64 = 1 << 26;
/// A pass's frames are named on its command line, of which Windows allows 32,767 characters.
const MAX_SPANS: usize = 700;

/// One run of `ffmpeg`.
#[derive(Debug, PartialEq)]
pub(crate) struct Pass {
    /// The time of the key frame that it starts at, unless that is the start of the file.
    pub seek: Option<i64>,
    /// The frames that it gives, rising.
    spans: Vec<RangeInclusive<usize>>,
}

/// `wanted` is strictly rising. A pass may start at any of `key_times`.
pub(crate) fn divide(stream: &Stream, wanted: &[usize], key_times: &[i64]) -> Vec<Pass> {
    let (mut passes, mut decoded) = (Vec::<Pass>::new(), 0);
    for &index in wanted {
        let keys = key_times.partition_point(|&key| key <= stream.times[index]);
        let key = keys.checked_sub(1).map(|last| key_times[last]);
        let start = key.map_or(0, |key| stream.times.partition_point(|&time| time < key));
        let pays_to_skip = |from: usize| {
            (start.saturating_sub(from) as u64).saturating_mul(stream.area()) > WORTH_SEEKING
        };
        match passes.last_mut() {
            Some(pass) if !pays_to_skip(decoded) && pass.spans.len() < MAX_SPANS => pass.add(index),
            _ => passes.push(Pass {
                seek: key.filter(|_| pays_to_skip(0)),
                spans: vec![index..=index],
            }),
        }
        decoded = index + 1;
    }
    passes
}

impl Pass {
    fn add(&mut self, index: usize) {
        match self.spans.last_mut() {
            Some(last) if last.end() + 1 == index => *last = *last.start()..=index,
            _ => self.spans.push(index..=index),
        }
    }

    pub fn indices(&self) -> impl Iterator<Item = usize> + use<> {
        self.spans.clone().into_iter().flatten()
    }

    /// Chooses the frames, converts them and turns them upright.
    pub fn filters(&self, stream: &Stream) -> String {
        let term = |span: &RangeInclusive<usize>| {
            let (first, last) = (*span.start(), *span.end());
            match stream.is_timed {
                true => format!(
                    "between(pts,{},{})",
                    stream.times[first], stream.times[last]
                ),
                false => format!("between(n,{first},{last})"),
            }
        };
        let mut chosen = sum(&Vec::from_iter(self.spans.iter().map(term)));
        if stream.is_timed {
            // Of several frames with one time, the first stands for all.
            chosen += "*not(eq(pts,prev_selected_pts))";
        }
        if self.seek.is_some() {
            // If decoding has picked up too late, the pass gives nothing.
            chosen += &format!("*lte(start_pts,{})", stream.times[*self.spans[0].start()]);
        }
        // FFmpeg would scale a frame of another size. This crop keeps the whole, or fails.
        let guard = format!(
            "crop='iw*eq(iw,{})*eq(ih,{})':ih",
            stream.width, stream.height
        );
        let turn = ["", ",transpose=cclock", ",hflip,vflip", ",transpose=clock"];
        format!(
            "select='{chosen}',format=rgb24,{guard}{}",
            turn[usize::from(stream.turns)]
        )
    }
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

    #[test]
    fn only_a_long_stretch_is_skipped() {
        let stream = stream(1000, 100);
        let passes = divide(
            &stream,
            &[3, 90, 110, 450, 451, 499, 510],
            &stream.key_times,
        );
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
            let passes = divide(&stream, &wanted, &stream.key_times);
            prop_assert_eq!(Vec::from_iter(passes.iter().flat_map(Pass::indices)), wanted);
            for pass in passes {
                let first = pass.indices().next().unwrap();
                prop_assert!(pass.seek.is_none_or(|key| key <= stream.times[first]));
                prop_assert!(pass.filters(&stream).len() < 30_000);
            }
        }
    }
}
