//! The report of a check.

use std::{fs, num::NonZeroUsize};

use modelfeed::{
    dataset::{Error, request_from_row},
    vision::{Notice, Overflow},
};

use crate::{Scene, json_lines, llava, rows};

#[test]
fn the_report_agrees_with_planning_each_row_on_any_number_of_threads() {
    let rows = rows(200);
    let mut scene = Scene::new(json_lines(&rows));
    let processor = scene.processor();
    let length = |row| {
        processor
            .plan(&[request_from_row(row).unwrap()])
            .unwrap()
            .rows()[0]
            .len()
    };
    let mut lengths: Vec<_> = rows.into_iter().map(length).collect();
    let verdict = |(tokens, row)| match tokens {
        0..=60 => format!("row {row} (line {row}): {tokens}"),
        _ => format!("row {row} (line {row}): {tokens} tokens are over the budget of 60"),
    };
    let expected: Vec<_> = lengths.iter().copied().zip(1..).map(verdict).collect();
    let over = lengths.iter().filter(|&&tokens| tokens > 60).count() as u64;
    assert!(0 < over && over < 200);
    lengths.sort();

    scene.options.max_tokens = Some(60);
    for threads in [1, 3, usize::MAX] {
        scene.options.threads = NonZeroUsize::new(threads);
        let (report, verdicts) = scene.check(false).unwrap();
        assert_eq!(verdicts, expected);
        assert_eq!(
            (report.rows, report.refused, report.over_budget),
            (200, over, over)
        );
        for (percent, rank) in [(0, 0), (50, 99), (99, 197), (100, 199)] {
            assert_eq!(
                report.lengths.percentile(percent),
                Some(lengths[rank] as u64)
            );
        }
    }
}

#[test]
fn decoding_finds_a_picture_that_is_damaged_after_its_header() {
    let scene = Scene::new(json_lines(&[llava(Some("large.jpg"), "?")]));
    scene.write(
        "pictures/large.jpg",
        &scene.read("pictures/large.jpg")[..1500],
    );
    assert_eq!(scene.check(false).unwrap().0.refused, 0);
    let (report, verdicts) = scene.check(true).unwrap();
    assert_eq!(report.refused, 1);
    assert!(verdicts[0].starts_with("row 1 (line 1): large.jpg: "));
}

#[test]
fn notices_are_counted_by_kind_and_row() {
    let mut twice = llava(None, "?");
    twice["images"] = ["large.jpg", "large.jpg"].as_slice().into();
    let mut scene = Scene::new(json_lines(&[llava(None, "?"), twice.clone(), twice]));
    scene.options.max_tokens = Some(80);
    scene.options.overflow = Overflow::ShrinkImages;
    let (report, _) = scene.check(false).unwrap();
    let [warning] = &report.warnings[..] else {
        panic!("{report:?}");
    };
    assert_eq!((warning.rows, warning.first.line, report.images), (2, 2, 4));
    assert!(matches!(
        warning.notice,
        Notice::ShrankImage { image: 0, .. }
    ));
}

#[test]
fn a_model_without_a_template_is_not_blamed_on_the_rows() {
    let scene = Scene::new(json_lines(&rows(3)));
    fs::remove_file(scene.path("model/chat_template.json")).unwrap();
    assert!(matches!(scene.check(false), Err(Error::Processor(_))));
}
