//! The places where generated code can fail. The GPU reports one by its number.

use std::path::Path;

use super::tree::Printer;
use crate::error::{Error, ErrorKind};

#[derive(Clone, Copy, PartialEq)]
pub struct Check {
    pub file: &'static str,
    pub line: u32,
    pub failure: Failure,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    Message(&'static str),
    ArrayIndex,
    ViewIndex,
    /// Its extent is the bound that the index has passed.
    SignedIndex,
    /// No failure, but reported by its number too.
    Print(Printer),
}

/// Whether a source file is sokko's own, where a line tells a user less than that of the launch.
pub fn is_library(file: &str) -> bool {
    let sources = Path::new(file!()).ancestors().nth(2).expect("this file is two folders down");
    Path::new(file).starts_with(sources)
}

impl Check {
    /// The error that the host reports for the same failure.
    pub fn error(&self, label: &str, axis: usize, index: usize, extent: usize) -> Error {
        let error = match self.failure {
            Failure::Message(message) => Error::unplaced(ErrorKind::Panic, message),
            Failure::ArrayIndex => Error::array_index(index, extent),
            Failure::ViewIndex => Error::out_of_bounds(label, axis, index, extent),
            Failure::SignedIndex => {
                Error::out_of_range(label, axis, index as isize, extent as isize)
            }
            Failure::Print(_) => unreachable!("a print does not fail"),
        };
        error.at(self.file, self.line)
    }
}
