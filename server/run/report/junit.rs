//! JUnit XML: one test case for each step.

use crate::front::{Outcome, RunSummary, StepResult};
use crate::text::visible;

pub(super) fn render(source: &str, summary: &RunSummary) -> String {
    let mut cases: Vec<(Option<&str>, String)> =
        summary.results.iter().map(|result| (element(result), case(source, result))).collect();
    // A run can fail with no failed step, and CI must still see it.
    if summary.exit_code != 0
        && !cases.iter().any(|(element, _)| matches!(element, Some("failure" | "error")))
    {
        let message = escape(summary.stopped.as_deref().unwrap_or_default());
        let case = format!(
            r#"    <testcase classname="{}" name="The run"><error message="{message}"/></testcase>"#,
            escape(source)
        );
        cases.push((Some("error"), case + "\n"));
    }
    let count = |name| cases.iter().filter(|(element, _)| *element == Some(name)).count();
    let seconds: f64 = summary.results.iter().map(|result| result.duration.as_secs_f64()).sum();
    let totals = format!(
        r#"tests="{}" failures="{}" errors="{}" time="{:.3}""#,
        cases.len(),
        count("failure"),
        count("error"),
        seconds.abs()
    );
    let suite = format!(r#"<testsuite name="{}" {totals} skipped="{}">"#, escape(source), count("skipped"));
    let cases: String = cases.into_iter().map(|(_, case)| case).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  {suite}\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

fn element(result: &StepResult) -> Option<&'static str> {
    match result.outcome {
        Outcome::Passed => None,
        Outcome::Failed => Some("failure"),
        Outcome::Skipped => Some("skipped"),
        Outcome::Unknown if result.stopped => Some("skipped"),
        Outcome::Refused | Outcome::Unknown => Some("error"),
    }
}

fn case(source: &str, result: &StepResult) -> String {
    let name = escape(&result.step.title());
    let seconds = result.duration.as_secs_f64();
    let mut case =
        format!("    <testcase classname=\"{}\" name=\"{name}\" time=\"{seconds:.3}\">\n", escape(source));
    if let Some(element) = element(result) {
        let (message, notes) = (escape(&result.verdict()), escape(&result.notes.join("\n")));
        case += &format!("      <{element} message=\"{message}\">{notes}</{element}>\n");
    }
    if !result.output.is_empty() {
        case += &format!("      <system-out>{}</system-out>\n", escape(&result.output));
    }
    case + "    </testcase>\n"
}

/// XML cannot hold most control characters even as references, so they are spelled out.
fn escape(text: &str) -> String {
    let text = visible(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
