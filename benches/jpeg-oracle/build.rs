//! Compiles the shim against the headers of the library that `turbojpeg-sys` links.

use std::env;

fn main() {
    let headers = env::var("DEP_TURBOJPEG_INCLUDE").expect("turbojpeg-sys names its headers");
    cc::Build::new()
        .includes(headers.split(','))
        .files(["shim/decode.c", "shim/encode.c"])
        .compile("shim");
    println!("cargo::rerun-if-changed=shim");
}
