//! Turns each Rust block of the README and of `docs/` into a test for `tests/examples.rs`.

use std::{env, error::Error, fmt::Write, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let (readme, docs) = ("../../README.md", "../../docs");
    println!("cargo::rerun-if-changed={readme}\ncargo::rerun-if-changed={docs}");
    let mut pages = vec![PathBuf::from(readme)];
    for entry in fs::read_dir(docs)? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|it| it == "md"));

    let mut tests = String::new();
    for page in pages {
        let stem = page.file_stem().unwrap_or_default().to_string_lossy();
        let (name, text) = (
            stem.to_lowercase().replace('-', "_"),
            fs::read_to_string(&page)?,
        );
        let (mut lines, mut previous) = (text.lines().zip(1..), "");
        while let Some((line, number)) = lines.next() {
            if line.starts_with("```rust") && !previous.starts_with("<!-- not run:") {
                let code = lines.by_ref().map(|it| it.0).take_while(|&it| it != "```");
                let code = Vec::from_iter(code).join("\n");
                writeln!(tests, "#[test]\nfn {name}_line_{number}() {{")?;
                writeln!(tests, "run(|| {{\n{code}\nOk(())\n}});\n}}")?;
            }
            previous = line;
        }
    }
    Ok(fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("examples.rs"),
        tests,
    )?)
}
