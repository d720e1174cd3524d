//! The end of a run before its last step.

use crate::error::{Error, Exit};
use crate::front::RunEnd;

pub(super) type Flow<T = ()> = Result<T, Halt>;

#[derive(Clone)]
pub(super) struct Halt {
    pub end: RunEnd,
    pub code: u8,
    pub reason: String,
}

impl Halt {
    pub fn quit() -> Self {
        Error::interrupted().into()
    }

    pub fn finished() -> Self {
        Self {
            end: RunEnd::Finished,
            code: Exit::Done.code(),
            reason: "Finished at your request.".to_owned(),
        }
    }

    pub fn failure(code: u8, reason: String) -> Self {
        Self { end: RunEnd::Failed, code, reason }
    }

    /// After a failure, steps marked `always` still run. After the user's own stop, nothing does.
    pub fn is_failure(&self) -> bool {
        self.end == RunEnd::Failed
    }

    pub fn by_the_user(self) -> Self {
        Self { end: RunEnd::Stopped, ..self }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        let end = if error.exit == Exit::Interrupted { RunEnd::Stopped } else { RunEnd::Failed };
        Self { end, code: error.exit.code(), reason: error.message }
    }
}
