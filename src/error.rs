//! The one error type.

use std::{fmt, panic::Location};

/// The result of every operation that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, with the labels involved and the line that asked for it.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<(String, u32)>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The space is unknown, missing or unusable.
    Unavailable,
    /// A view lives in memory that the space cannot reach.
    SpaceMismatch,
    /// Extents, strides, offsets or a range do not fit each other.
    Shape,
    /// A size is past a limit.
    TooLarge,
    /// An allocation failed.
    OutOfMemory,
    /// An index or subview lies outside a view.
    OutOfBounds,
    /// A kernel failed an assertion or a check of Rust's own.
    Panic,
    /// A kernel could not be built for the GPU.
    Compile,
    /// A graph cannot record this, or has no such handle or node.
    Graph,
    /// A file cannot be read or written, or does not hold what was asked for.
    File,
    /// The GPU's driver, MPI or the operating system reported a failure.
    System,
}

impl Error {
    /// An error at the line that called into the library.
    #[track_caller]
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let caller = Location::caller();
        Self::unplaced(kind, message).at(caller.file(), caller.line())
    }

    #[cold]
    pub(crate) fn unplaced(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), location: None }))
    }

    pub(crate) fn at(mut self, file: &str, line: u32) -> Self {
        self.0.location = Some((file.to_owned(), line));
        self
    }

    /// Places an error at the line that called into the library, unless it has a place of the user's.
    /// What a graph refuses may have been launched by the library itself.
    #[track_caller]
    pub(crate) fn at_caller() -> impl FnOnce(Self) -> Self {
        let caller = Location::caller();
        move |error| {
            if error.location().is_some() && error.kind() != ErrorKind::Graph {
                error
            } else {
                error.at(caller.file(), caller.line())
            }
        }
    }

    pub(crate) fn in_callback(mut self, label: &str) -> Self {
        self.0.message = format!("callback {label:?}: {}", self.0.message);
        self
    }

    pub(crate) fn in_kernel(mut self, label: Option<&str>) -> Self {
        if let Some(label) = label {
            self.0.message = format!("kernel {label:?}: {}", self.0.message);
        }
        self
    }

    pub(crate) fn out_of_bounds(label: &str, axis: usize, index: usize, extent: usize) -> Self {
        let message = format!(
            "index {index} is out of bounds for view {label:?}, whose axis {axis} has extent {extent}"
        );
        Self::unplaced(ErrorKind::OutOfBounds, message)
    }

    /// `passed` is the start or the end of the axis.
    pub(crate) fn out_of_range(label: &str, axis: usize, index: isize, passed: isize) -> Self {
        let side = if index < passed { "starts at" } else { "ends before" };
        let message = format!(
            "index {index} is out of bounds for view {label:?}, whose axis {axis} {side} {passed}"
        );
        Self::unplaced(ErrorKind::OutOfBounds, message)
    }

    /// In the words of Rust's own panic.
    pub(crate) fn array_index(index: usize, length: usize) -> Self {
        let message = format!("index out of bounds: the len is {length} but the index is {index}");
        Self::unplaced(ErrorKind::Panic, message)
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file and line at fault, if the error has one.
    pub fn location(&self) -> Option<(&str, u32)> {
        self.0.location.as_ref().map(|(file, line)| (file.as_str(), *line))
    }

    /// What went wrong, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location() {
            Some((file, line)) => write!(out, "{file}:{line}: {}", self.message()),
            None => out.write_str(self.message()),
        }
    }
}

/// Reads like `Display`, because this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
