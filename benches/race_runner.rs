//! Our side of `cargo xtask race`. For each line of JSON on standard input it does one job
//! once, and prints the seconds that took.

use std::{
    collections::HashMap,
    error::Error,
    fs, hint, io,
    num::NonZeroUsize,
    path::PathBuf,
    time::{Duration, Instant},
};

use modelfeed::{
    Batch, Options, Part, Processor, Request, encoding::ndarray::Array1, pool, text::EncodeOptions,
};
use pixel_ops::Backend;
use serde::Deserialize;

#[derive(Deserialize)]
struct Job {
    model: PathBuf,
    text: String,
    picture: Option<PathBuf>,
    /// A file, of which two frames a second are taken.
    video: Option<PathBuf>,
    /// Stops at the plan.
    plan: bool,
    /// Starts from pixels rather than from the file's bytes.
    decoded: bool,
    /// Tokenizes the text, with no chat around it.
    bare: bool,
    resampler: String,
    copies: usize,
    threads: NonZeroUsize,
    /// The kernels to use instead of the CPU's best.
    backend: Option<String>,
    /// Whether outputs are recycled. A job without empties the pool for those that follow.
    pool: bool,
    /// Where to save the result for comparing.
    save: Option<PathBuf>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut processors = HashMap::new();
    for line in io::stdin().lines() {
        let job: Job = serde_json::from_str(&line?)?;
        if !processors.contains_key(&job.model) {
            processors.insert(job.model.clone(), Processor::from_path(&job.model)?);
        }
        println!("{}", run(&processors[&job.model], &job)?.as_secs_f64());
    }
    Ok(())
}

/// The time includes freeing the result, as it does on Python's side.
fn run(processor: &Processor, job: &Job) -> Result<Duration, Box<dyn Error>> {
    if !Backend::cap_default(job.backend.as_deref()) {
        return Err(format!("this CPU lacks the backend {:?}", job.backend).into());
    }
    pool::set_limit(if job.pool { pool::DEFAULT_LIMIT } else { 0 });
    let mut options = Options::default();
    (options.threads, options.resampler) = (Some(job.threads), Some(job.resampler.parse()?));
    options.sampling.fps = job.video.as_ref().map(|_| 2.0);
    let processor = processor.with_options(options)?;
    let picture = match job.picture.as_ref().map(fs::read).transpose()? {
        Some(bytes) if job.decoded => Some(Part::image(pixel_ops::decode(
            &bytes,
            Default::default(),
            &Default::default(),
        )?)),
        bytes => bytes.map(Part::image),
    };
    let items = picture
        .into_iter()
        .chain(job.video.clone().map(Part::video));
    let requests = vec![Request::user(items.chain([Part::text(&job.text)])); job.copies];

    let start = Instant::now();
    let batch = if job.bare || job.plan {
        let ids = match job.bare {
            true => (processor.tokenizer()).ids(&job.text, &EncodeOptions::default())?,
            false => processor.plan(&requests)?.rows()[0].ids().into(),
        };
        let mut batch = Batch::new();
        batch.insert(
            "input_ids",
            Array1::from_iter(ids.into_iter().map(i64::from)),
        );
        batch
    } else {
        processor.encode(&requests)?
    };
    job.save.as_ref().map(|path| batch.save(path)).transpose()?;
    drop(hint::black_box(batch));
    Ok(start.elapsed())
}
