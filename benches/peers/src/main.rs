//! Races `vlm-processors` against `llm-multimodal`, from JPEG bytes to `f32`, on one thread each.

mod peer;

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use vlm_processors::{Options, Part, Processor, Request};

use crate::peer::{Peer, Route};

const PICTURES: [&str; 3] = [
    "photo-640x480.jpg",
    "photo-1800x1200.jpg",
    "photo-3264x2448.jpg",
];
const TIME_PER_CELL: Duration = Duration::from_secs(5);

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [models, pictures] = &arguments[..] else {
        bail!("usage: modelfeed-peers MODELS_FOLDER PICTURES_FOLDER");
    };
    let mut options = Options::default();
    options.threads = Some(NonZeroUsize::MIN);

    let mut cells = Vec::new();
    for (model, vision) in peer::models() {
        let folder = Path::new(models).join(model);
        let ours = Processor::from_path(&folder)?.with_options(options.clone())?;
        let peer = Peer::new(vision, &folder)?;
        for picture in PICTURES {
            let path = Path::new(pictures).join(picture);
            let jpeg = fs::read(&path).with_context(|| format!("reading {}", path.display()))?;
            let cell = race(&ours, &peer, &jpeg).with_context(|| format!("{model}, {picture}"))?;
            cells.push((model, picture, cell));
        }
    }
    // The peer's pool outlives its calls, so one that had been started would show here.
    let threads = fs::read_dir("/proc/self/task")
        .context("counting threads, which takes Linux")?
        .count();
    ensure!(threads == 1, "the process has {threads} threads, not one");

    println!(
        "| Model | Picture | modelfeed, ms | llm-multimodal, ms | Its route | Ratio | Values that differ |"
    );
    println!("|---|---|--:|--:|---|--:|--:|");
    for (model, picture, cell) in &cells {
        let Cell {
            ours,
            theirs,
            route,
            differing,
            values,
        } = cell;
        let ratio = cell.ratio();
        println!(
            "| `{model}` | {picture} | {ours:.1} | {theirs:.1} | `{route}` | {ratio:.2}x | {differing} of {values} |"
        );
    }
    let logs: f64 = cells.iter().map(|(.., cell)| cell.ratio().ln()).sum();
    let mean = (logs / cells.len() as f64).exp();
    println!("| Geometric mean | | | | | {mean:.2}x | |");
    let ratios = cells.iter().map(|(.., cell)| cell.ratio());
    let worst = ratios.fold(f64::INFINITY, f64::min);
    println!("| Worst cell | | | | | {worst:.2}x | |");
    Ok(())
}

/// One model on one picture. Times are medians in milliseconds, the peer's on its fastest route.
struct Cell {
    ours: f64,
    theirs: f64,
    route: Route,
    differing: usize,
    values: usize,
}

impl Cell {
    fn ratio(&self) -> f64 {
        self.theirs / self.ours
    }
}

fn race(ours: &Processor, peer: &Peer, jpeg: &[u8]) -> Result<Cell> {
    let requests = [Request::user([
        Part::image(jpeg),
        Part::text("Describe this picture."),
    ])];
    let routes = peer.routes();
    let mut comparisons = Vec::new();
    for &route in routes {
        comparisons.push(compare(ours, &requests, peer, jpeg, route)?);
    }

    let mut our_times = Vec::new();
    let mut their_times = vec![Vec::new(); routes.len()];
    let start = Instant::now();
    while start.elapsed() < TIME_PER_CELL {
        for (&route, times) in routes.iter().zip(&mut their_times) {
            our_times.push(time(|| Ok(ours.encode(&requests)?))?);
            times.push(time(|| peer.run(jpeg, route))?);
        }
    }

    let ours = median(our_times);
    let results = routes.iter().zip(their_times).zip(comparisons);
    results
        .map(|((&route, times), (differing, values))| Cell {
            ours,
            theirs: median(times),
            route,
            differing,
            values,
        })
        .min_by(|a, b| a.theirs.total_cmp(&b.theirs))
        .context("the peer has no route")
}

/// How many values differ in any bit, and how many there are. The shapes must agree.
fn compare(
    ours: &Processor,
    requests: &[Request],
    peer: &Peer,
    jpeg: &[u8],
    route: Route,
) -> Result<(usize, usize)> {
    let batch = ours.encode(requests)?;
    let ours = batch.array::<f32>("pixel_values")?;
    let theirs = peer.run(jpeg, route)?.into_f32();
    ensure!(
        ours.shape() == theirs.shape(),
        "our shape is {:?} and the peer's is {:?}",
        ours.shape(),
        theirs.shape()
    );
    let differing = ours
        .iter()
        .zip(&theirs)
        .filter(|(a, b)| a.to_bits() != b.to_bits());
    Ok((differing.count(), ours.len()))
}

/// The milliseconds that it takes to make an output and free it.
fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    drop(black_box(work()?));
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
