//! JUnit XML: one suite for each run, and one test case for each step.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::front::{Outcome, RunSummary, StepResult};
use crate::text::visible;

/// Each run comes with its source.
pub fn render<'a>(runs: impl IntoIterator<Item = (&'a str, &'a RunSummary)>) -> String {
    let mut report = Report::new("mdstep");
    report.add_test_suites(runs.into_iter().map(|(source, summary)| suite(source, summary)));
    report.set_time(report.test_suites.iter().filter_map(|suite| suite.time).sum());
    // It fails only if memory cannot be written to.
    report.to_string().unwrap_or_default()
}

fn suite(source: &str, summary: &RunSummary) -> TestSuite {
    let mut suite = TestSuite::new(plain(source));
    suite.add_test_cases(summary.results.iter().map(|result| case(source, result)));
    // A run can fail with no failed step, and CI must still see it.
    if summary.exit_code != 0 && suite.failures + suite.errors == 0 {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(plain(summary.stopped.as_deref().unwrap_or_default()));
        let mut case = TestCase::new("The run", status);
        case.set_classname(plain(source));
        suite.add_test_case(case);
    }
    suite.set_time(summary.results.iter().map(|result| result.duration).sum::<Duration>());
    suite
}

fn case(source: &str, result: &StepResult) -> TestCase {
    let mut status = match result.outcome {
        Outcome::Passed => TestCaseStatus::success(),
        Outcome::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Skipped => TestCaseStatus::skipped(),
        Outcome::Unknown if result.stopped => TestCaseStatus::skipped(),
        Outcome::Refused | Outcome::Unknown => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_message(result.verdict()).set_description(plain(&result.notes.join("\n")));
    let mut case = TestCase::new(plain(&result.step.title()), status);
    case.set_classname(plain(source)).set_time(result.duration);
    if !result.output.is_empty() {
        case.set_system_out(plain(&result.output));
    }
    case
}

/// XML cannot hold most control characters even as references, so they are spelled out.
fn plain(text: &str) -> String {
    visible(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
