//! Serves the `facade` command, which carries this crate's source and compiles specs against it with rustc alone.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    println!("cargo::metadata=source={}", variable("CARGO_MANIFEST_DIR"));
    // These appear in cargo's JSON messages, where the command learns how this crate was compiled.
    for name in ["RUSTC", "RUSTC_LINKER", "TARGET", "CARGO_ENCODED_RUSTFLAGS"] {
        println!("cargo::rustc-env=FACADE_{name}={}", variable(name));
    }
}
