//! Runs the same steps once for each host or value. The first round goes alone, and a failure starts no further one.

mod chorus;
mod plan;
mod table;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::StreamExt;

pub(super) use plan::Rounds;

use crate::error::Result;
use crate::front::{Event, RunEnd, RunSummary, SharedFront};
use crate::run::{Engine, RunRequest, Turn};
use chorus::Chorus;

pub(super) async fn run(
    engine: &Engine,
    turn: &Turn,
    request: &RunRequest,
    mut rounds: Rounds,
    front: &SharedFront,
) -> Result<RunSummary> {
    let due = rounds.due();
    if due.is_empty() {
        front.info("The last run reached its end, so there is nothing to resume.");
        return Ok(RunSummary { end: RunEnd::Completed, ..RunSummary::default() });
    }
    rounds.begin(request)?;
    let requests: Vec<(usize, RunRequest)> =
        due.iter().map(|&round| (round, rounds.request(round, request))).collect();
    let labels: Vec<String> =
        (0..rounds.len()).map(|round| engine.masker().mask(&rounds.label(round))).collect();
    let chorus = Chorus::new(Arc::clone(front), labels.clone());
    let (width, has_stopped) = (request.options.serial.max(1), AtomicBool::new(false));
    let (chorus, has_stopped) = (&chorus, &has_stopped);
    let play = |round: usize, request: RunRequest, is_alone: bool| async move {
        if has_stopped.load(Ordering::Relaxed) {
            return (round, None);
        }
        // Rounds that go side by side share no keyboard.
        let annex = (!is_alone).then(|| engine.annex());
        let own = annex.as_ref().unwrap_or(engine);
        own.reset().await;
        let summary = own
            .run(turn, &request, &chorus.voice(round, is_alone))
            .await
            .unwrap_or_else(RunSummary::of_error);
        has_stopped.fetch_or(!has_passed(&summary), Ordering::Relaxed);
        if let Some(annex) = annex {
            annex.reset().await;
        }
        (round, Some(summary))
    };
    let mut summaries: Vec<Option<RunSummary>> = vec![None; rounds.len()];
    let mut plays: Vec<_> = requests
        .into_iter()
        .enumerate()
        .map(|(at, (round, request))| play(round, request, at == 0 || width == 1))
        .collect();
    let rest = plays.split_off(1);
    for wave in [plays, rest] {
        let mut wave = futures_util::stream::iter(wave).buffer_unordered(width);
        while let Some((round, summary)) = wave.next().await {
            if summary.as_ref().is_some_and(has_passed) {
                rounds.finish(round, request).unwrap_or_else(|error| front.warn(&error.message));
            }
            summaries[round] = summary;
        }
    }
    if !request.options.dry_run {
        front.details("Rounds", &table::render(&labels, &summaries, &due));
    }
    let summary = merged(&labels, summaries, &due);
    front.report(&Event::RunFinished(Box::new(summary.clone())));
    Ok(summary)
}

fn has_passed(summary: &RunSummary) -> bool {
    summary.exit_code == 0 && summary.end == RunEnd::Completed
}

/// It ends as the first round that did not pass.
fn merged(labels: &[String], summaries: Vec<Option<RunSummary>>, due: &[usize]) -> RunSummary {
    let unstarted: Vec<&str> = due
        .iter()
        .filter(|&&round| summaries[round].is_none())
        .map(|&round| labels[round].as_str())
        .collect();
    let mut all = RunSummary { end: RunEnd::Completed, ..RunSummary::default() };
    for (label, summary) in
        labels.iter().zip(summaries).filter_map(|(label, summary)| Some((label, summary?)))
    {
        if has_passed(&all) && !has_passed(&summary) {
            let reason = summary.stopped.as_deref().unwrap_or("A step failed.");
            let rest = if unstarted.is_empty() {
                String::new()
            } else {
                format!(" Not started: {}.", unstarted.join(", "))
            };
            (all.end, all.exit_code, all.stopped) =
                (summary.end, summary.exit_code, Some(format!("{label}: {reason}{rest}")));
        }
        for mut result in summary.results {
            result.step.name += &format!(" ({label})");
            all.results.push(result);
        }
        (all.id, all.left_out) = (summary.id.or(all.id), summary.left_out);
        all.amendments.extend(
            summary
                .amendments
                .into_iter()
                .filter(|new| all.amendments.iter().all(|old| old.step != new.step))
                .collect::<Vec<_>>(),
        );
    }
    all
}
