//! Which fences around a selection are its samples.

use mdstep::document::Document;
use mdstep::solve::{Problem, problem_at, problem_span};

const ASKED: &str = "Output the total of the input";
const IN: &str = "```text\n1\n2\n```\n\n";
const OUT: &str = "```\n3\n```\n\n";

fn problem(markdown: &str) -> Problem {
    let start = markdown.find(ASKED).unwrap();
    problem_at(&Document::parse(markdown), start..start + ASKED.len())
}

fn with(input: bool, expected: bool) -> Problem {
    Problem {
        text: ASKED.into(),
        input: input.then(|| "1\n2\n".into()),
        expected: expected.then(|| "3\n".into()),
        expected_file: None,
    }
}

#[test]
fn samples_are_found_by_label_or_else_by_order() {
    for markdown in [
        format!("{ASKED}\n\n{IN}{OUT}"),
        format!("{ASKED}\n\n{IN}{OUT}").replace('\n', "\r\n"),
        format!("{IN}{ASKED}\n\n{OUT}"),
        format!("{IN}{OUT}{ASKED}\n"),
        format!("Our numbers:\n\n{IN}{ASKED}\n\n{OUT}"),
        format!("{ASKED}\n\nThe output of our export:\n\n{IN}Expected output:\n\n{OUT}"),
        format!("{ASKED}\n\nExpected output:\n\n{OUT}Input:\n\n{IN}"),
        format!("{ASKED}\n\n出力例\n\n{OUT}入力例\n\n{IN}"),
        format!("{ASKED}\n\n{IN}For this input it should print:\n\n{OUT}```\nlater\n```\n"),
    ] {
        assert_eq!(problem(&markdown), with(true, true), "{markdown}");
    }
    assert_eq!(problem(&format!("{ASKED}\n\n{IN}")), with(true, false));
    assert_eq!(problem(&format!("{ASKED}\n\n```output\n3\n```\n")), with(false, true));
}

#[test]
fn steps_and_other_sections_are_not_samples() {
    for markdown in [
        format!("{IN}## Next\n\n{ASKED}\n\n## Last\n\n{OUT}"),
        format!("{ASKED}\n\n```bash\nls\n```\n\n{OUT}"),
        format!("```bash\nls\n```\n\n<!-- expected_similarity=1 -->\n{OUT}{ASKED}\n"),
    ] {
        assert_eq!(problem(&markdown), with(false, false), "{markdown}");
    }
}

#[test]
fn selected_fences_are_samples_and_not_part_of_the_text() {
    let markdown = format!("{ASKED}\n\n{IN}{OUT}");
    assert_eq!(problem_at(&Document::parse(&markdown), 0..markdown.len()), with(true, true));
}

#[test]
fn the_answer_belongs_after_the_samples() {
    let markdown = format!("{ASKED}\n\n{IN}{OUT}Later.\n");
    let span = problem_span(&Document::parse(&markdown), 0..ASKED.len());
    assert_eq!(markdown[span.end..].trim(), "Later.");
}

#[test]
fn any_selection_is_safe() {
    let document = Document::parse(format!("合計\n\n{IN}> ```\n> x\n\n```\nopen"));
    for start in 0..document.text.len() {
        for end in start..document.text.len() + 2 {
            assert!(problem_at(&document, start..end).text.len() <= end - start);
        }
    }
}

#[test]
fn the_fences_of_the_problem_before_are_not_samples() {
    for earlier in
        [format!("Sort these\n\n{OUT}"), format!("Sort these\n\n{OUT}{OUT}"), format!("Output:\n\n{OUT}")]
    {
        assert_eq!(problem(&format!("{earlier}{ASKED}\n\n{IN}")), with(true, false), "{earlier}");
    }
}
