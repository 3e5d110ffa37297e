//! The steps from a request to its tensors, on one thread.

mod inputs;

use std::num::NonZeroUsize;

use criterion::{Criterion, criterion_group, criterion_main};
use modelfeed::{Message, Options, Part, Processor, Request};

fn chats(criterion: &mut Criterion) {
    let model = inputs::model();
    let mut options = Options::default();
    options.threads = Some(NonZeroUsize::MIN);
    let processor = Processor::from_path(&model)
        .unwrap()
        .with_options(options.clone())
        .unwrap();
    options.labels = true;
    let labelling = processor.with_options(options).unwrap();

    let picture = Part::image(inputs::picture());
    let question = [Request::user([picture, Part::text("Describe this image.")])];
    let plan = processor.plan(&question).unwrap();
    let mut buffer = vec![0f32; plan.pixel_shape().unwrap().iter().product()];
    criterion.bench_function("load", |b| b.iter(|| Processor::from_path(&model).unwrap()));
    criterion.bench_function("plan", |b| b.iter(|| processor.plan(&question).unwrap()));
    criterion.bench_function("encode", |b| {
        b.iter(|| processor.encode(&question).unwrap())
    });
    criterion.bench_function("encode into a buffer", |b| {
        b.iter(|| plan.encode_into(&mut buffer).unwrap())
    });

    for turns in [20, 200] {
        let say = |turn: usize| {
            Message::new(
                ["user", "assistant"][turn % 2],
                [Part::text(format!("This is turn {turn}."))],
            )
        };
        let chat = [Request::new((0..turns).map(say))];
        criterion.bench_function(&format!("plan {turns} turns"), |b| {
            b.iter(|| processor.plan(&chat).unwrap())
        });
        criterion.bench_function(&format!("label {turns} turns"), |b| {
            b.iter(|| labelling.plan(&chat).unwrap())
        });
    }
}

criterion_group!(benches, chats);
criterion_main!(benches);
