//! Reads the prompt's lines, with editing and history.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use rustyline::error::ReadlineError;
use rustyline::history::{DefaultHistory, History};
use rustyline::{Behavior, Config, DefaultEditor};

use crate::cli::terminal::cancellable;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::secrets::Masker;
use crate::store::files::append_private;

const PROMPT: &str = "mdstep> ";
const MAX_HISTORY_LINES: usize = 1000;

#[derive(Clone)]
pub struct Lines {
    history: Arc<Mutex<DefaultHistory>>,
    history_file: PathBuf,
    masker: Masker,
}

impl Lines {
    /// History is a comfort: with nowhere to keep it, it lasts for the session.
    pub fn new(settings: &Settings, masker: Masker) -> Self {
        let (mut history, history_file) = (DefaultHistory::new(), settings.data_dir.join("history"));
        let _ = history.set_max_len(MAX_HISTORY_LINES).and_then(|()| history.load(&history_file));
        history.ignore_space(true);
        Self { history: Arc::new(Mutex::new(history)), history_file, masker }
    }

    /// `None` at the end of input. Ctrl-C gives an empty line.
    pub async fn next(&self) -> Result<Option<String>> {
        let failed =
            |error: &dyn std::error::Error| Error::unavailable(format!("Cannot read a line: {error}."));
        let (lines, modes) = (self.clone(), tcgetattr(io::stdin()).ok());
        let read = async {
            // A termination signal from the last run must win before the terminal is made raw.
            tokio::task::yield_now().await;
            tokio::task::spawn_blocking(move || lines.read()).await.map_err(|error| failed(&error))
        };
        let read = cancellable(read).await;
        if let (Err(_), Some(modes)) = (&read, modes) {
            // A signal ended the wait, and the editor still has the terminal raw.
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &modes);
        }
        read?.map_err(|error| failed(&error))
    }

    fn read(&self) -> rustyline::Result<Option<String>> {
        // Standard output may be redirected, and is for the steps.
        let behavior = if io::stdout().is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
        let mut history = self.history.lock();
        // An editor holds SIGINT and SIGWINCH for as long as it lives, and the steps need both.
        let mut editor = DefaultEditor::with_history(
            Config::builder().behavior(behavior).build(),
            std::mem::take(&mut history),
        )?;
        let line = editor.readline(PROMPT);
        *history = std::mem::take(editor.history_mut());
        match line {
            Ok(line) => {
                self.remember(&mut history, &line);
                Ok(Some(line))
            }
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A line with a secret is left out: masked, it would come back as another task.
    fn remember(&self, history: &mut DefaultHistory, line: &str) {
        let is_new = !self.masker.holds_secret(line) && history.add(line.trim_end()).unwrap_or(false);
        if is_new && append_private(&self.history_file).is_ok() {
            let _ = history.append(&self.history_file);
        }
    }
}
