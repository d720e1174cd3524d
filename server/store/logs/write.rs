//! Writing a run's log, and pruning old ones.

use std::borrow::Cow;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;

use super::{Closing, Entry, Header, Note, Record, Subject, VERSION, folder, ids, path_of};
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::store::files::create_private_dir;

/// Past this, a step's output keeps only its head and tail.
const MAX_OUTPUT_BYTES: usize = 64 << 10;

/// Each record is one `write`, so the kernel holds it whatever happens to the process.
pub struct RunLog {
    id: String,
    path: PathBuf,
    file: File,
    /// Whether a failed write may have left half a line.
    torn: bool,
}

impl RunLog {
    pub fn create(settings: &Settings, subject: &Subject, document: &str) -> Result<Self> {
        let mut log = Self::open(settings).map_err(|error| unwritable(&folder(settings), &error))?;
        let mut subject = subject.clone();
        // JSON cannot hold a name that is not UTF-8.
        subject.file = subject.file.map(|file| file.to_string_lossy().into_owned().into());
        log.append(&Header {
            version: VERSION,
            started_at: format!("{:.0}", Timestamp::now()),
            subject,
            operator: Some(operator()),
        })?;
        log.append(&Record::Document(document.into()))?;
        prune(settings);
        Ok(log)
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn record(&mut self, entry: &Entry) -> Result<()> {
        let entry = match entry.output.len() > MAX_OUTPUT_BYTES {
            true => Cow::Owned(Entry { output: head_and_tail(&entry.output), ..entry.clone() }),
            false => Cow::Borrowed(entry),
        };
        self.append(&Record::Step(entry))
    }

    pub fn start(&mut self, entry: &Entry) -> Result<()> {
        self.append(&Record::Started(Cow::Borrowed(entry)))
    }

    pub fn note(&mut self, text: String) -> Result<()> {
        self.append(&Record::Note(Note { at: format!("{:.0}", Timestamp::now()), text }))
    }

    pub fn close(&mut self, closing: Closing) -> Result<()> {
        self.append(&Record::Closing(closing))
    }

    pub fn finish(mut self, exit_code: u8) -> Result<()> {
        self.append(&Record::ExitCode(exit_code))
    }

    fn open(settings: &Settings) -> io::Result<Self> {
        create_private_dir(&folder(settings))?;
        loop {
            let id = new_id();
            let path = path_of(settings, &id);
            match OpenOptions::new().append(true).create_new(true).mode(0o600).open(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                opened => return Ok(Self { id, path, file: opened?, torn: false }),
            }
        }
    }

    fn append(&mut self, record: &impl serde::Serialize) -> Result<()> {
        let mut line = if self.torn { vec![b'\n'] } else { Vec::new() };
        let written = serde_json::to_writer(&mut line, record).map_err(io::Error::from).and_then(|()| {
            line.push(b'\n');
            self.file.write_all(&line)
        });
        self.torn = written.is_err();
        written.map_err(|error| unwritable(&self.path, &error))
    }
}

pub fn new_id() -> String {
    id_at(Timestamp::now())
}

/// Such as `ana@laptop`. Behind sudo, the user who called it.
fn operator() -> String {
    let name = ["SUDO_USER", "USER", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
    let user = name.unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()));
    format!("{user}@{}", rustix::system::uname().nodename().to_string_lossy())
}

fn id_at(time: Timestamp) -> String {
    format!("{}-{:06}", time.strftime("%Y%m%d-%H%M%S"), time.subsec_microsecond())
}

fn head_and_tail(output: &str) -> String {
    let head = output.floor_char_boundary(MAX_OUTPUT_BYTES / 2);
    let tail = output.ceil_char_boundary(output.len() - MAX_OUTPUT_BYTES / 2);
    format!("{}\n[{} bytes left out of the log]\n{}", &output[..head], tail - head, &output[tail..])
}

/// Goes by names alone, so that a run does not wait for a look at every log. Journals go with their logs.
fn prune(settings: &Settings) {
    let age = Duration::from_secs(settings.log_retention_days * 86_400);
    let by_age = Timestamp::now().checked_sub(age).ok().filter(|_| !age.is_zero());
    let oldest = by_age.map(id_at);
    let most = if settings.log_max_runs == 0 { usize::MAX } else { settings.log_max_runs };
    let ids = ids(settings);
    for (index, id) in ids.iter().enumerate() {
        if index >= most || oldest.as_ref().is_some_and(|oldest| id < oldest) {
            // Another run may have removed it first.
            let _ = std::fs::remove_file(path_of(settings, id));
        }
    }
    let last_kept = ids.get(most - 1).filter(|_| ids.len() > most);
    let by_count = last_kept
        .and_then(|id| path_of(settings, id).metadata().ok())
        .and_then(|found| found.created().or(found.modified()).ok());
    if let Some(oldest) = by_age.and_then(|_| SystemTime::now().checked_sub(age)).max(by_count) {
        crate::store::journal::prune(settings, oldest);
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::unavailable(format!(
        "Cannot write the run's log at {}: {error}. Free some space, or set XDG_DATA_HOME to a writable folder.",
        path.display()
    ))
}
