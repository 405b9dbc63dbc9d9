//! End-to-end tests, as modules of one binary so that they are linked once.

mod alerts;
mod cli;
mod company;
mod compiler;
mod documents;
mod editor;
mod manual;
mod probe;
mod processes;
mod review;
mod server;
mod upstreams;
mod values;
mod writes;
