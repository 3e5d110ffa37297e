//! The backends that a test compares, which depend on the CPU.

use std::io::{self, Write};
use std::sync::Once;

use pixel_ops::Backend;

/// Those of the architecture that a CPU may lack.
const OPTIONAL: &[&str] = match cfg!(target_arch = "x86_64") {
    true => &["avx2", "avx512"],
    false => &[],
};

/// [`Backend::available`]. The first call names them and the missing ones, since a pass says
/// nothing of those.
pub fn backends() -> impl Iterator<Item = Backend> {
    static NAMED: Once = Once::new();
    NAMED.call_once(|| {
        let ran = Vec::from_iter(Backend::available().map(|backend| backend.to_string()));
        let mut line = format!("backends tested: {}", ran.join(", "));
        for name in OPTIONAL {
            if !ran.iter().any(|ran| ran == name) {
                line += &format!("; {name} NOT TESTED, as this CPU lacks it");
            }
        }
        // The harness captures `eprintln!`, but not the stream itself.
        _ = io::stderr().write_all(format!("\n{line}\n").as_bytes());
    });
    Backend::available()
}
