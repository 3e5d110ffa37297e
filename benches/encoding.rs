//! Padding, truncation and post-processing beside `tokenizers` 0.23.
//!
//! Each side works on its own type. Copying the input and dropping the output are not timed.

use std::time::Duration;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use encoding_core::{Encoding, Padding, Side};
use postproc::{Bert, ByteLevel, PostProcessor, Roberta, Template};
use tokenizers::{PaddingDirection, PostProcessor as _, PostProcessorWrapper, TruncationDirection};

/// A sentence, and a full context of BERT.
const LENGTHS: [usize; 2] = [16, 512];

/// The same byte-level tokens in our type and in theirs.
fn tokens(len: usize) -> (Encoding, tokenizers::Encoding) {
    let words = ["ĠThe", "Ġriver", "Ġrises", "Ġin", "Ġmarsh", "land", ","];
    let mut end = 0;
    let rows = words.iter().cycle().take(len).zip(0..).map(|(word, id)| {
        let start = end;
        end += word.chars().count();
        (id, word.to_string(), (start, end), Some(id), 0)
    });
    let theirs: tokenizers::Encoding = rows.collect();
    (Encoding::try_from(&theirs).unwrap(), theirs)
}

fn compare<A: Clone, B: Clone, X, Y>(
    criterion: &mut Criterion,
    name: &str,
    inputs: (A, B),
    ours: impl Fn(A) -> X,
    theirs: impl Fn(B) -> Y,
) {
    // Small batches stay in the cache, as freshly made tokens do.
    let size = BatchSize::NumIterations(16);
    let mut group = criterion.benchmark_group(name);
    group.bench_function("modelfeed", |b| {
        b.iter_batched(|| inputs.0.clone(), &ours, size)
    });
    group.bench_function("tokenizers", |b| {
        b.iter_batched(|| inputs.1.clone(), &theirs, size)
    });
}

fn pad(criterion: &mut Criterion) {
    for (side, direction) in [
        (Side::Right, PaddingDirection::Right),
        (Side::Left, PaddingDirection::Left),
    ] {
        let padding = Padding {
            side,
            ..Padding::default()
        };
        for (len, length) in [(15, 16), (16, 512), (500, 512)] {
            compare(
                criterion,
                &format!("pad/{side}/{len}-to-{length}"),
                tokens(len),
                |mut ours| ours.pad(length, &padding).map(|()| ours).unwrap(),
                |mut theirs| {
                    theirs.pad(length, 0, 0, "[PAD]", direction);
                    theirs
                },
            );
        }
    }
}

fn truncate(criterion: &mut Criterion) {
    for (len, length, stride) in [(16, 12, 0), (4096, 512, 128)] {
        compare(
            criterion,
            &format!("truncate/{len}-to-{length}"),
            tokens(len),
            |mut ours| {
                ours.truncate(length, stride, Side::Right)
                    .map(|()| ours)
                    .unwrap()
            },
            |mut theirs| {
                theirs.truncate(length, stride, TruncationDirection::Right);
                theirs
            },
        );
    }
}

fn processors() -> [(&'static str, PostProcessor); 6] {
    let pair = Some("[CLS] $A [SEP] $B:1 [SEP]:1");
    let template = Template::new("[CLS] $A [SEP]", pair, [("[CLS]", 101), ("[SEP]", 102)]);
    let template = PostProcessor::from(template.unwrap());
    let untrimmed = PostProcessor::from(ByteLevel {
        trim_offsets: false,
        ..ByteLevel::default()
    });
    [
        ("bert", Bert::default().into()),
        ("roberta", Roberta::default().into()),
        ("byte_level", ByteLevel::default().into()),
        ("byte_level_untrimmed", untrimmed.clone()),
        ("template", template.clone()),
        ("sequence", PostProcessor::sequence([untrimmed, template])),
    ]
}

fn post_process(criterion: &mut Criterion) {
    for (name, ours) in processors() {
        let theirs: PostProcessorWrapper = serde_json::from_value(serde_json::json!(ours)).unwrap();
        for len in LENGTHS {
            compare(
                criterion,
                &format!("process/{name}/{len}"),
                tokens(len),
                |text| ours.process(text, None, true).unwrap(),
                |text| theirs.process(text, None, true).unwrap(),
            );
        }

        let (question, mut passage) = (tokens(16), tokens(2048));
        passage.0.truncate(384, 128, Side::Right).unwrap();
        passage.1.truncate(384, 128, TruncationDirection::Right);
        compare(
            criterion,
            &format!("process/{name}/pair-in-windows"),
            ((question.0, passage.0), (question.1, passage.1)),
            |(question, passage)| ours.process(question, Some(passage), true).unwrap(),
            |(question, passage)| theirs.process(question, Some(passage), true).unwrap(),
        );
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .sample_size(30);
    targets = pad, truncate, post_process
}
criterion_main!(benches);
