//! Fixture models, and the law of a plan.

use std::{num::NonZeroUsize, path::PathBuf};

use modelfeed::{LocalMedia, Options, Plan, Processor};

/// A file or folder among the fixtures of one of our crates.
pub fn fixture(package: &str, name: &str) -> PathBuf {
    let root = env!("CARGO_MANIFEST_DIR");
    PathBuf::from_iter([root, "../crates", package, "tests/fixtures", name])
}

/// The processor on one thread, with the fixtures' pictures and limits that keep a run short.
pub fn confined(processor: Processor) -> Processor {
    let mut options = Options::default();
    options.threads = Some(NonZeroUsize::MIN);
    options.limits.image.max_image_pixels = 1 << 20;
    // A video file is refused before any program is started.
    options.limits.video.max_video_bytes = 0;
    options.limits.max_output_bytes = 1 << 22;
    options.limits.max_template_steps = 20_000;
    let pictures = LocalMedia::confined(fixture("vlm-processors", "pictures")).unwrap();
    processor
        .with_options(options)
        .unwrap()
        .with_media(pictures)
}

/// A fixture model of each family.
pub fn model(name: &str) -> Processor {
    let folder = fixture("vlm-processors", "models").join(name);
    confined(Processor::from_path(folder).unwrap())
}

/// Encodes a plan, and checks that what was planned is what is produced.
pub fn check_plan(plan: &Plan) {
    let Ok(batch) = plan.encode() else { return };
    let pixel_shape = batch
        .get("pixel_values")
        .map(|pixels| pixels.shape().to_vec());
    assert_eq!(pixel_shape, plan.pixel_shape());
    assert_eq!(batch["input_ids"].shape(), plan.token_shape());

    let ids = batch.array::<i64>("input_ids").unwrap();
    let [lines, width] = plan.token_shape();
    for (index, row) in plan.rows().iter().enumerate() {
        let start = index % lines * width + plan.offset(index);
        let produced = ids.iter().skip(start).take(row.len()).copied();
        assert!(produced.eq(row.ids().iter().map(|&id| i64::from(id))));
        for image in row.images() {
            assert!(image.span().end <= row.len());
            assert!(image.span().len() as u64 <= image.tokens());
        }
    }
}
