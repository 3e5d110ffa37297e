//! Why a template stopped.

/// Boxed, so that a result is no larger than its value.
#[derive(Debug)]
pub(super) struct Fault(Box<(Cause, Option<u32>)>);

#[derive(Debug)]
pub(super) enum Cause {
    /// Jinja2 fails here too, or does something that this engine does not.
    Broken(String),
    /// The template called `raise_exception`.
    Raised(String),
    OutOfSteps,
}

pub(super) type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    #[cold]
    pub fn new(cause: Cause) -> Self {
        Self(Box::new((cause, None)))
    }

    /// Names the line, unless a statement further in has done so.
    pub fn at(mut self, line: u32) -> Self {
        self.0.1.get_or_insert(line);
        self
    }

    pub fn into_cause_and_line(self) -> (Cause, Option<u32>) {
        *self.0
    }
}

/// Fails where Jinja2 fails.
#[cold]
pub(super) fn broken<T>(reason: impl Into<String>) -> Result<T> {
    Err(Fault::new(Cause::Broken(reason.into())))
}

/// Fails where Jinja2 may go on, rather than give other text.
#[cold]
pub(super) fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    broken(format!("{what} is not supported"))
}
