//! Reading logs back. A line that a crash cut short is passed over.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use super::{Entry, Header, LoggedRun, Record, VERSION, ids, path_of};
use crate::config::Settings;
use crate::error::{Error, Result};

/// Room for the last record of a finished run.
const TAIL_BYTES: i64 = 32;

/// Every run, the latest first, without its document and entries. A log that cannot be read has only its id.
pub fn list(settings: &Settings) -> Vec<LoggedRun> {
    let summary = |id: String| match open(settings, &id) {
        Ok((run, reader)) => LoggedRun { exit_code: exit_code(reader.into_inner()), ..run },
        Err(_) => LoggedRun { id, ..LoggedRun::default() },
    };
    ids(settings).into_iter().map(summary).collect()
}

/// A run by its id, a unique part of it, or its index in `mdstep logs list`; `None` is the latest.
pub fn find(settings: &Settings, run: Option<&str>) -> Result<LoggedRun> {
    let ids = ids(settings);
    let (mut run, reader) = open(settings, select(&ids, run.map_or("1", str::trim))?)?;
    let mut unended: Vec<Entry> = Vec::new();
    for line in reader.split(b'\n').map_while(Result::ok) {
        match serde_json::from_slice(&line) {
            Ok(Record::Document(text)) => run.document = text.into_owned(),
            Ok(Record::Started(entry)) => unended.push(entry.into_owned()),
            Ok(Record::Step(entry)) => {
                unended.retain(|started| started.step_id != entry.step_id);
                run.entries.push(entry.into_owned());
            }
            Ok(Record::Note(note)) => run.notes.push((run.entries.len(), note)),
            Ok(Record::Closing(closing)) => run.closing = closing,
            Ok(Record::ExitCode(code)) => run.exit_code = Some(code),
            Err(_) => {}
        }
    }
    let notes = vec!["It has no end on record: it is still running, or the run was killed.".to_owned()];
    run.entries.extend(unended.into_iter().map(|entry| Entry { notes: notes.clone(), ..entry }));
    Ok(run)
}

/// As [`find`], with the other runs of its series, the earliest first.
pub fn series(settings: &Settings, run: Option<&str>) -> Result<Vec<LoggedRun>> {
    let run = find(settings, run)?;
    if run.subject.series.is_none() {
        return Ok(vec![run]);
    }
    let others = list(settings).into_iter().rev().filter(|other| other.subject.series == run.subject.series);
    others.map(|other| find(settings, Some(&other.id))).collect()
}

fn select<'a>(ids: &'a [String], wanted: &str) -> Result<&'a str> {
    // A number this short is an index, even one past the end: it would be part of nearly every id.
    let is_index = wanted.len() < 6 && wanted.bytes().all(|byte| byte.is_ascii_digit());
    let matches: Vec<&String> = match is_index {
        true => wanted
            .parse::<usize>()
            .ok()
            .and_then(|index| ids.get(index.checked_sub(1)?))
            .into_iter()
            .collect(),
        false => ids.iter().filter(|id| id.contains(wanted)).collect(),
    };
    let problem = match matches.as_slice() {
        [id] => return Ok(id),
        [] if ids.is_empty() => "No run has been logged yet. Run a guide or a task first.".to_owned(),
        [] => format!("There is no run {wanted}. See `mdstep logs list`."),
        _ => {
            format!("{} runs match {wanted}. Give an index or an id from `mdstep logs list`.", matches.len())
        }
    };
    Err(Error::bad_input(problem))
}

fn open(settings: &Settings, id: &str) -> Result<(LoggedRun, BufReader<File>)> {
    let path = path_of(settings, id);
    let failed = |reason: &str| Error::unavailable(format!("Cannot read {}: {reason}.", path.display()));
    let mut reader = BufReader::new(File::open(&path).map_err(|error| failed(&error.to_string()))?);
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line).map_err(|error| failed(&error.to_string()))?;
    let Header { version, started_at, subject, operator } =
        serde_json::from_slice(&line).map_err(|_| failed("its first line is damaged. Choose another run"))?;
    if version > VERSION {
        return Err(failed("a newer mdstep wrote it. Upgrade this one"));
    }
    Ok((LoggedRun { id: id.to_owned(), started_at, subject, operator, ..LoggedRun::default() }, reader))
}

fn exit_code(mut file: File) -> Option<u8> {
    let mut tail = Vec::new();
    file.seek(SeekFrom::End(-TAIL_BYTES)).and_then(|_| file.read_to_end(&mut tail)).ok()?;
    match serde_json::from_slice(tail.trim_ascii_end().rsplit(|&byte| byte == b'\n').next()?) {
        Ok(Record::ExitCode(code)) => Some(code),
        _ => None,
    }
}
