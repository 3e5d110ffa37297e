//! Every backend gives exactly Pillow's pixels, whole and in strips.

mod common;

use exact_jpeg::{Colour, Decoder};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::common::{fixture, jpeg, on_each_backend};

#[derive(Deserialize)]
struct Case {
    name: String,
    width: u32,
    height: u32,
    mode: String,
    sha256: String,
}

/// Calls `check` on each file and backend, with words that name both.
fn for_each_decoder(check: impl Fn(&Decoder, &Case, &str)) {
    let lines = String::from_utf8(fixture("files.jsonl")).unwrap();
    assert!(!lines.is_empty());
    for line in lines.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let file = jpeg(&case.name);
        for options in on_each_backend() {
            let label = format!("{} on {}", case.name, options.backend);
            let decoder = Decoder::with_options(&file, &options).expect(&label);
            check(&decoder, &case, &label);
        }
    }
}

#[test]
fn pixels_are_those_of_pillow() {
    for_each_decoder(|decoder, case, label| {
        let colour = match case.mode.as_str() {
            "L" => Colour::Grey,
            "RGB" => Colour::Rgb,
            "CMYK" => Colour::Cmyk,
            mode => panic!("{label}: no JPEG has the mode {mode}"),
        };
        let header = (decoder.width(), decoder.height(), decoder.colour());
        assert_eq!(header, (case.width, case.height, colour), "{label}");
        let digest = Sha256::digest(decoder.pixels().expect(label));
        assert_eq!(format!("{digest:x}"), case.sha256, "{label}");
    });
}

#[test]
fn strips_from_any_row_are_those_of_the_whole_image() {
    for_each_decoder(|decoder, case, label| {
        let whole = decoder.pixels().expect(label);
        let stride = whole.len() / case.height as usize;
        let near_edges = [0, 1, 7, 8, 15, 16, 17, 32, case.height / 2, case.height - 1];
        let firsts = near_edges.into_iter().filter(|&row| row < case.height);
        for (first, strip_height) in firsts.zip([1, 3, 16, 21].into_iter().cycle()) {
            let mut rows = decoder.rows(first).expect(label);
            for expected in whole[first as usize * stride..].chunks(strip_height * stride) {
                let mut strip = Vec::from_iter(expected.iter().map(|byte| !byte));
                rows.read(&mut strip).expect(label);
                assert!(strip == expected, "{label}, from row {first}");
            }
            rows.finish().expect(label);
        }
        let (width, channels) = (case.width, stride / case.width as usize);
        let edges =
            [0, 1, 8, 15, 16, 17, 31, 32, 33, width / 2, width - 1, width].map(|x| x.min(width));
        for (start, end) in edges
            .into_iter()
            .flat_map(|start| edges.map(|end| (start, end.max(start))))
        {
            let (mut rows, mut found) = (decoder.rows(0).expect(label), vec![0; whole.len()]);
            rows.narrow(start..end);
            rows.read(&mut found).expect(label);
            let bytes = start as usize * channels..end as usize * channels;
            let mut pairs = found.chunks(stride).zip(whole.chunks(stride));
            let is_equal = pairs.all(|(found, whole)| found[bytes.clone()] == whole[bytes.clone()]);
            assert!(is_equal, "{label}, in columns {start}..{end}");
        }
    });
}
