//! The one error that reaches people, and the exit codes that scripts rely on.

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A sentence that names the cause and the remedy, with the exit code it leads to.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub exit: Exit,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Exit {
    Done = 0,
    /// Expected output differed, or no candidate passed.
    Mismatch = 1,
    /// Bad arguments, input, key or generation, or approval needed with no terminal.
    BadInput = 2,
    Policy = 3,
    /// Could not start or go on.
    Unavailable = 4,
    Timeout = 124,
    Interrupted = 130,
}

impl Exit {
    pub const fn code(self) -> u8 {
        self as u8
    }
}

impl Error {
    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, message: message.into() }
    }

    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::new(Exit::BadInput, message)
    }

    pub fn policy(message: impl Into<String>) -> Self {
        Self::new(Exit::Policy, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(Exit::Unavailable, message)
    }

    pub fn no_threads(error: std::io::Error) -> Self {
        Self::unavailable(format!(
            "Cannot start threads: {error}. Raise the limit on processes or on memory."
        ))
    }

    pub fn interrupted() -> Self {
        Self::new(Exit::Interrupted, "Stopped at your request.")
    }
}

/// The innermost cause. The outer ones repeat it, and may quote an address that holds a password.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
