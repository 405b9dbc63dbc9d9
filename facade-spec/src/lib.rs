//! Parses and checks Facade specs.
