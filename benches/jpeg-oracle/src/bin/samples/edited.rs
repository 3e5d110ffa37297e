//! Files that no careful encoder writes, and that Pillow reads.

use std::ops::Range;

use jpeg_oracle::{
    Content, Recipe, Segment, Space,
    marker::{APP0, APP14, DHT, DQT, EOI, FRAMES, RST0, SOS},
    segments,
};

use crate::encoded::{ARITHMETIC, PROGRESSIVE, RESTARTS, lossless};

type Edit = fn(&mut File);

#[rustfmt::skip]
pub fn files() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let baseline = Recipe::BASELINE;
    let in_space = |space| Recipe { space, ..baseline };
    let noise = Recipe { content: Content::Noise, ..baseline };
    let cases: [(_, _, Edit); _] = [
        ("no-huffman-tables", baseline, |file| file.remove_all(DHT)),
        ("no-jfif", baseline, |file| file.remove_all(APP0)),
        ("rgb-by-its-ids", in_space(Space::Rgb), |file| file.remove_all(APP14)),
        ("cmyk-without-adobe", in_space(Space::Cmyk), |file| file.remove_all(APP14)),
        ("shared-component-ids", baseline, share_component_ids),
        ("stray-bytes", PROGRESSIVE, add_stray_bytes),
        ("tables-in-a-stream-before", baseline, move_tables_to_a_stream_before),
        ("no-end-marker", baseline, replace_end_marker),
        ("zeroed-scan-parameters", baseline, zero_scan_parameters),
        ("bad-huffman-code", baseline, insert_ones),
        ("bad-arithmetic-data", ARITHMETIC, insert_ones),
        ("wrong-restart-number", RESTARTS, renumber_a_restart),
        ("repeated-scan", PROGRESSIVE, repeat_last_scan),
        ("overflowing-quantisers", noise, inflate_quantisers),
        ("lossless-subsampled", lossless(4, 0, false), subsample),
    ];
    cases.into_iter().map(|(name, recipe, edit)| {
        let mut file = File(recipe.encode());
        edit(&mut file);
        (name, file.0)
    })
}

fn share_component_ids(file: &mut File) {
    let (frame, scan) = (file.frame(), file.first(SOS).body.start);
    for component in 0..3 {
        file.0[frame + 6 + 3 * component] = 1;
        file.0[scan + 1 + 2 * component] = 1;
    }
}

fn add_stray_bytes(file: &mut File) {
    for segment in Vec::from_iter(segments(&file.0)).iter().rev() {
        file.insert(segment.data.end, b"\0stray\xFF\0\xFF\xFF");
    }
}

fn move_tables_to_a_stream_before(file: &mut File) {
    let start_of_image = file.0[..2].to_vec();
    let tables = Vec::from_iter(
        file.all(DQT)
            .flat_map(|table| &file.0[table.whole()])
            .copied(),
    );
    file.remove_all(DQT);
    file.insert(0, &[&start_of_image[..], &tables, &[0xFF, EOI]].concat());
}

/// Pillow needs a few bytes for the decoder to read ahead in.
fn replace_end_marker(file: &mut File) {
    file.replace(file.first(SOS).data.end..file.0.len(), &[0; 8]);
}

fn zero_scan_parameters(file: &mut File) {
    let end = file.first(SOS).body.end;
    file.0[end - 3..end].fill(0);
}

/// With surplus data, so that the blocks cannot run out of it.
fn insert_ones(file: &mut File) {
    let data = file.first(SOS).data;
    let surplus = file.0[data.clone()].to_vec();
    file.insert(data.end, &surplus);
    file.insert(data.start.midpoint(data.end), &[0xFF, 0].repeat(5));
}

fn renumber_a_restart(file: &mut File) {
    let mut data = file.first(SOS).data;
    let second = data.find(|&at| file.0[at - 1..=at] == [0xFF, RST0 + 1]);
    file.0[second.expect("a second restart")] = RST0 + 5;
}

fn repeat_last_scan(file: &mut File) {
    let scan = file.all(SOS).last().expect("a scan").whole();
    let copy = file.0[scan.clone()].to_vec();
    file.insert(scan.end, &copy);
}

/// The library's SIMD and scalar paths give different pixels for this.
fn inflate_quantisers(file: &mut File) {
    let table = file.first(DQT).body;
    file.0[table][1..].fill(255);
}

/// The encoder cannot do it. All components share a Huffman table, so the data stays valid.
fn subsample(file: &mut File) {
    let frame = file.frame();
    file.0[frame + 7] = 0x22;
}

struct File(Vec<u8>);

impl File {
    fn all(&self, marker: u8) -> impl Iterator<Item = Segment> {
        segments(&self.0).filter(move |segment| segment.marker == marker)
    }

    fn first(&self, marker: u8) -> Segment {
        self.all(marker).next().expect("the encoder writes one")
    }

    /// Where the body of the frame header starts.
    fn frame(&self) -> usize {
        let frame = segments(&self.0).find(|segment| FRAMES.contains(&segment.marker));
        frame.expect("the encoder writes one").body.start
    }

    fn replace(&mut self, range: Range<usize>, bytes: &[u8]) {
        self.0.splice(range, bytes.iter().copied());
    }

    fn insert(&mut self, at: usize, bytes: &[u8]) {
        self.replace(at..at, bytes);
    }

    fn remove_all(&mut self, marker: u8) {
        for segment in Vec::from_iter(self.all(marker)).iter().rev() {
            self.replace(segment.whole(), &[]);
        }
    }
}
