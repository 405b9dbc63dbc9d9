//! End-to-end tests, as modules of one binary so that they are linked once.

mod alerts;
mod compiler;
mod company;
mod editor;
mod server;
