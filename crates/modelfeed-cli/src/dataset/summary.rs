//! A dataset's totals, for people and as JSON.

use indicatif::BinaryBytes;
use modelfeed::dataset::{Lengths, Origin, Report, Warning};
use serde_json::{Value, json};

use crate::terminal;

const PERCENTILES: [(&str, u8); 6] = [
    ("min", 0),
    ("p50", 50),
    ("p90", 90),
    ("p95", 95),
    ("p99", 99),
    ("max", 100),
];
const BAR_WIDTH: u64 = 40;

pub fn for_people(report: &Report) -> String {
    let Report {
        rows,
        refused,
        images,
        ..
    } = report;
    let over_budget = match report.over_budget {
        0 => String::new(),
        rows => format!(" ({rows} over budget)"),
    };
    let videos = match report.videos {
        0 => String::new(),
        videos => format!("{videos} videos, "),
    };
    let totals = format!(
        "{rows} rows: {} accepted, {refused} refused{over_budget}\n{images} images, {videos}{} of tensors, {} as shards",
        rows - refused,
        BinaryBytes(report.output_bytes),
        BinaryBytes(report.stored_bytes)
    );
    let bins = histogram(&report.lengths);
    let Some(most) = bins.iter().map(|bin| bin.rows).max() else {
        return totals;
    };
    let percentiles = percentiles(&report.lengths).map(|(name, tokens)| format!("{name} {tokens}"));
    let cells = |bin: &Bin| {
        let bar = "#".repeat((bin.rows * BAR_WIDTH).div_ceil(most) as usize);
        [
            format!("{}-{}", bin.min, bin.max),
            bin.rows.to_string(),
            bar,
        ]
    };
    format!(
        "{totals}\ntokens a row: {}\n\n{}",
        percentiles.collect::<Vec<_>>().join(", "),
        terminal::table(["tokens", "rows", ""], bins.iter().map(cells))
    )
}

pub fn warn(report: &Report) {
    for warning in &report.warnings {
        terminal::tell("warning", warning);
    }
}

/// Everything but `rows` and `refused`.
pub fn json_fields(report: &Report) -> [(&'static str, Value); 9] {
    let bin = |bin: &Bin| json!({"min": bin.min, "max": bin.max, "rows": bin.rows});
    let warning = |it: &Warning| {
        let (Origin { line, row }, notice) = (it.first, it.notice.to_string());
        let mut json = json!({"rows": it.rows, "line": line, "row": row, "warning": notice});
        if let Some(file) = &it.file {
            json["file"] = file.to_string_lossy().into();
        }
        json
    };
    [
        ("accepted", (report.rows - report.refused).into()),
        ("over_budget", report.over_budget.into()),
        ("images", report.images.into()),
        ("videos", report.videos.into()),
        ("output_bytes", report.output_bytes.into()),
        ("stored_bytes", report.stored_bytes.into()),
        ("tokens", percentiles(&report.lengths).collect()),
        (
            "histogram",
            histogram(&report.lengths).iter().map(bin).collect(),
        ),
        ("warnings", report.warnings.iter().map(warning).collect()),
    ]
}

fn percentiles(lengths: &Lengths) -> impl Iterator<Item = (&'static str, u64)> {
    PERCENTILES
        .into_iter()
        .filter_map(|(name, percent)| Some((name, lengths.percentile(percent)?)))
}

/// The rows with from `min` to `max` tokens.
struct Bin {
    min: u64,
    max: u64,
    rows: u64,
}

/// About ten bins of a round width, and one for the longest hundredth, which would squash them.
fn histogram(lengths: &Lengths) -> Vec<Bin> {
    let [Some(least), Some(usual), Some(most)] =
        [0, 99, 100].map(|percent| lengths.percentile(percent))
    else {
        return Vec::new();
    };
    let mut round = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let width = round
        .find(|&width| (usual - least) / width < 12)
        .expect("12 of the last exceed any u64");
    let bin = |min, max| {
        let within = lengths
            .counts()
            .filter(|(length, _)| (min..=max).contains(length));
        Bin {
            min,
            max,
            rows: within.map(|(_, rows)| rows).sum(),
        }
    };
    let starts = (least / width..=usual / width).map(|step| step * width);
    let mut bins: Vec<_> = starts
        .map(|min| bin(min, min.saturating_add(width - 1)))
        .collect();
    let covered = bins.last().map_or(0, |bin| bin.max);
    bins.extend((most > covered).then(|| bin(covered + 1, most)));
    bins
}
