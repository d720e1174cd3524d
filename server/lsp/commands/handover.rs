//! Exports a past run of the runbook as a transcript.

use std::collections::HashSet;

use super::{Call, drafting};
use crate::app::handover;
use crate::error::{Error, Result};
use crate::files;
use crate::front::{Detail, Front};
use crate::lsp::workspace::uri_of;
use crate::store::logs::{self, LoggedRun};

/// Older runs are left to `mdstep logs`.
const MAX_RUNS: usize = 30;

pub fn export(call: &Call) -> Result<()> {
    let last_run = call.runbook.board(|board| board.last_run().map(str::to_owned));
    call.start("Export a run", "", |job| async move {
        let (front, runbook): (&dyn Front, _) = (&*job, &job.runbook);
        let settings = runbook.load_settings()?;
        let file = runbook.provenance.subject.file.as_deref();
        let is_own = |run: &LoggedRun| {
            let is_of_file = run
                .subject
                .file
                .as_deref()
                .zip(file)
                .is_some_and(|(logged, own)| files::is_same(logged, own));
            is_of_file || last_run.as_ref() == Some(&run.id)
        };
        // The runs of one series make one transcript.
        let mut series = HashSet::new();
        let mut runs = logs::list(&settings);
        runs.retain(|run| {
            is_own(run) && series.insert(run.subject.series.clone().unwrap_or_else(|| run.id.clone()))
        });
        let labels: Vec<String> = runs.iter().take(MAX_RUNS).map(label).collect();
        let options: Vec<(&str, &LoggedRun)> = labels.iter().map(String::as_str).zip(&runs).collect();
        let run = match options.as_slice() {
            [] => return Err(Error::bad_input("This runbook has no run to export. Run a step first.")),
            [(_, only)] => *only,
            _ => front.pick("Which run?", Detail::None, &options).await.ok_or_else(Error::interrupted)?,
        };
        let transcript = handover::transcript(&settings, Some(&run.id))?;
        let stem = format!("{}-run", file.and_then(|file| file.file_stem()?.to_str()).unwrap_or("runbook"));
        let path = drafting::save(&runbook.folder, &stem, &transcript)
            .or_else(|_| runbook.workspace.scratch.create(&stem, "md", &transcript))?;
        runbook.workspace.show_document(&uri_of(&path), true, None);
        job.say(&format!("The transcript is {}.", path.display()));
        Ok(())
    })
}

fn label(run: &LoggedRun) -> String {
    let started = run
        .started_at
        .parse::<jiff::Timestamp>()
        .map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    let ending = run.exit_code.map_or("not finished".to_owned(), |code| format!("exit code {code}"));
    format!(
        "{}, {ending}",
        started.map_or(run.id.clone(), |time| time.strftime("%Y-%m-%d %H:%M:%S").to_string())
    )
}
