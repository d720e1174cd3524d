//! Gives each worker a different approach, so that they do not all make the same mistake.

use super::Bench;
use crate::error::Result;
use crate::text::{clip, squeeze};

const MAX_APPROACH_BYTES: usize = 240;

/// For workers that the model's list does not reach.
const STOCK_APPROACHES: [&str; 6] = [
    "the simplest tool that fits",
    "one awk program",
    "a pipeline of coreutils such as cut, sort, uniq, tr and paste",
    "sed or grep with regular expressions",
    "bash built-ins and arithmetic",
    "one perl program",
];

/// One for each worker. A lone worker needs none, unless there is knowledge to pass on.
pub(super) async fn plan(bench: &Bench<'_>) -> Result<Vec<Option<String>>> {
    let count = bench.options.parallelism;
    let library = bench.library.as_ref().filter(|_| bench.options.knowledge.for_planner());
    if count == 1 && library.is_none() {
        return Ok(vec![None]);
    }
    let mut reference = String::new();
    if let Some(library) = library {
        let lookup = library.look_up(&bench.problem.text, &bench.ledger.masker).await?;
        bench.ledger.note_for_log(format!("planner's knowledge {}", lookup.note));
        reference = lookup.reference;
    }
    let proposed = bench.author.approaches(bench, count, &reference).await.unwrap_or_else(|error| {
        bench.ledger.remark(format!("The planner failed, so stock approaches were used. {error}"));
        Vec::new()
    });
    Ok(distinct(proposed).into_iter().cycle().take(count).map(Some).collect())
}

fn distinct(proposed: Vec<String>) -> Vec<String> {
    let mut approaches: Vec<String> = Vec::new();
    for approach in proposed.iter().map(String::as_str).chain(STOCK_APPROACHES) {
        let approach = clip(&squeeze(approach), MAX_APPROACH_BYTES);
        if !approach.is_empty() && !approaches.iter().any(|known| known.eq_ignore_ascii_case(&approach)) {
            approaches.push(approach);
        }
    }
    approaches
}
