//! A row for each round, and a column for each step.

use std::collections::BTreeSet;

use unicode_width::UnicodeWidthStr;

use crate::front::RunSummary;
use crate::run::StepState;

pub(super) fn render(labels: &[String], summaries: &[Option<RunSummary>], due: &[usize]) -> String {
    let results = summaries.iter().flatten().flat_map(|summary| &summary.results);
    let numbers: BTreeSet<usize> =
        results.map(|result| result.step.number).filter(|&number| number > 0).collect();
    let width = labels.iter().map(|label| label.width()).max().unwrap_or(0);
    let row = |label: &str, cell: &dyn Fn(usize) -> String, end: &str| {
        let cells: String = numbers
            .iter()
            .map(|&number| format!(" {:>1$}", cell(number), number.to_string().len()))
            .collect();
        format!("{label}{} {cells}  {end}", " ".repeat(width - label.width())).trim_end().to_owned() + "\n"
    };
    let mut table = row("", &|number| number.to_string(), "");
    for (round, (label, summary)) in labels.iter().zip(summaries).enumerate() {
        let mark = |number| {
            let result = summary
                .as_ref()
                .and_then(|summary| summary.results.iter().rfind(|result| result.step.number == number));
            result.map_or(' ', |result| StepState::of(result).mark()).to_string()
        };
        let end = match summary {
            Some(summary) => summary.tally(),
            None if due.contains(&round) => "not started".to_owned(),
            None => "passed in an earlier run".to_owned(),
        };
        table += &row(label, &mark, &end);
    }
    table
}
