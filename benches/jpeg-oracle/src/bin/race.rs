//! Races each backend of `exact-jpeg` against the C library: `race [--rounds N] FILE...`.

use std::{
    env,
    error::Error,
    fs,
    hint::black_box,
    path::Path,
    time::{Duration, Instant},
};

use exact_jpeg::{Backend, Decoder, Options};
use jpeg_oracle::{End, Feed, Limits, decode, make_progressive};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let (rounds, paths) = match &arguments[..] {
        [] => return Err("usage: race [--rounds N] FILE...".into()),
        [flag, rounds, paths @ ..] if flag == "--rounds" => (rounds.parse()?, paths),
        paths => (15, paths),
    };

    let names = String::from_iter(Backend::available().map(|backend| format!(" {backend} |")));
    println!("| ms (times as fast) | libjpeg-turbo |{names}");
    println!("|---|--:|{}", "--:|".repeat(Backend::available().count()));
    for path in paths.iter().map(Path::new) {
        let name = path.file_stem().unwrap_or_default().display();
        let file = fs::read(path)?;
        println!("| {name} |{}", race(&file, rounds)?);
        let progressive = make_progressive(&file);
        println!("| {name}, progressive |{}", race(&progressive, rounds)?);
    }
    Ok(())
}

/// The cells of a row: each one's best time, taking turns.
fn race(file: &[u8], rounds: u32) -> Result<String> {
    let mut expected = Vec::new();
    decode_in_c(file, &mut expected)?;
    let mut pixels = expected.clone();

    let mut theirs = Duration::MAX;
    let mut ours = Vec::from_iter(Backend::available().map(|backend| (backend, Duration::MAX)));
    for _ in 0..rounds {
        theirs = theirs.min(time(|| decode_in_c(file, &mut pixels))?);
        for (backend, best) in &mut ours {
            pixels.fill(0);
            *best = time(|| decode_in_rust(file, *backend, &mut pixels))?.min(*best);
            if pixels != expected {
                return Err(format!("{backend} gives other pixels than C").into());
            }
        }
    }

    let ms = |time: Duration| time.as_secs_f64() * 1e3;
    let cells = ours
        .iter()
        .map(|&(_, best)| format!(" {:.2} ({:.2}) |", ms(best), ms(theirs) / ms(best)));
    Ok(format!(" {:.2} |{}", ms(theirs), String::from_iter(cells)))
}

fn time(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}

fn decode_in_c(file: &[u8], pixels: &mut Vec<u8>) -> Result<()> {
    let outcome = decode(file, Feed::Whole, Limits::GENEROUS, pixels);
    match outcome.end {
        End::Decoded => Ok(()),
        _ => Err(format!("C gives {outcome:?}").into()),
    }
}

fn decode_in_rust(file: &[u8], backend: Backend, pixels: &mut [u8]) -> Result<()> {
    let mut options = Options::default();
    options.backend = backend;
    let decoder = Decoder::with_options(black_box(file), &options)?;
    let mut rows = decoder.rows(0)?;
    rows.read(pixels)?;
    Ok(rows.finish()?)
}
