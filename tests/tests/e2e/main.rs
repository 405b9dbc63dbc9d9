//! End-to-end tests, as modules of one binary so that they are linked once.

mod alerts;
mod company;
mod compiler;
mod cli;
mod documents;
mod editor;
mod probe;
mod processes;
mod server;
mod values;
mod writes;
mod manual;
mod review;
mod upstreams;
