//! Says what the C library makes of each file, and whether `exact-jpeg` agrees: `compare FILE...`.

use std::{env, fs, io, process::ExitCode};

use jpeg_oracle::{Feed, Limits, Strips, Verdict, check, decode};

fn main() -> io::Result<ExitCode> {
    let limits = Limits::GENEROUS;
    let mut status = ExitCode::SUCCESS;
    for path in env::args().skip(1) {
        let file = fs::read(&path)?;
        let outcome = decode(&file, Feed::Pillow, limits, &mut Vec::new());
        let verdict = Verdict::of(&file, limits);
        let finding = match (0..8).try_for_each(|n| check(&file, &verdict, limits, Strips(n))) {
            Ok(()) => "agrees".into(),
            Err(why) => {
                status = ExitCode::FAILURE;
                format!("DISAGREES: {why}")
            }
        };
        let (end, warnings, message) = (outcome.end, outcome.warnings, outcome.message);
        println!("{path}: {end:?} {warnings:?} {message:?}: {finding}");
    }
    Ok(status)
}
