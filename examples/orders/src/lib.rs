//! The tools of `facade.yaml`: `SPEC` to serve them, and a plain function for each.

include!(concat!(env!("OUT_DIR"), "/facade.rs"));
