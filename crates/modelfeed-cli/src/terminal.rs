//! Output for people.

use std::{
    fmt::Display,
    io::{self, Write},
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use modelfeed::encoding::output;
use unicode_width::UnicodeWidthStr;

static IS_STDOUT_TAKEN: AtomicBool = AtomicBool::new(false);

/// Sends results to standard error from now on, if the output at `path` is standard output.
pub fn make_way_for(path: &Path) {
    IS_STDOUT_TAKEN.fetch_or(output::standard_output(path).is_some(), Relaxed);
}

/// Where results go: to standard output, unless an output file has taken it.
pub fn results() -> Box<dyn Write> {
    match IS_STDOUT_TAKEN.load(Relaxed) {
        true => Box::new(io::stderr().lock()),
        false => Box::new(io::stdout().lock()),
    }
}

/// Writes a result, and ends its last line.
pub fn print(text: impl Display) -> io::Result<()> {
    print_exactly(&format!("{}\n", text.to_string().trim_end()))
}

/// Writes a result as it is. A reader that has seen enough, such as `head`, is no error.
pub fn print_exactly(text: &str) -> io::Result<()> {
    let mut out = results();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Writes a note or an error to standard error, where a failure has nowhere left to be reported.
pub fn tell(kind: &str, message: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{kind}: {message}");
}

/// Lines of cells in aligned columns, under a header.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = [header.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].width())
            .max()
            .unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
