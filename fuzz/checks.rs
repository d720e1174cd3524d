//! What must hold for any input. The fuzz targets and the ordinary tests both call these.

use std::sync::{Arc, LazyLock};

use mdstep::audit::{Auditor, Context, Policy, Profile, audit_script};
use mdstep::document::{Document, InputValue, decode};
use mdstep::shell::{Capture, Piece, Scanner};
use mdstep::text::{Span, apply};

static POLICY: LazyLock<Arc<Policy>> = LazyLock::new(|| Arc::new(Policy::builtin(Profile::Runbook)));

/// Any bytes as a guide.
pub fn dialects(input: &[u8]) {
    let _ = decode(input);
    check_document(&String::from_utf8_lossy(input));
}

/// Any bytes as a fence's attributes, and as front matter.
pub fn attributes(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    check_document(&format!("~~~sh {}\necho $A\n~~~\n", text.replace(['\n', '\r'], " ")));
    for delimiter in ["---", "+++"] {
        check_document(&format!("{delimiter}\n{text}\n{delimiter}\n\n```sh\necho $A\n```\n"));
    }
}

/// Any bytes as a script.
pub fn analysis(input: &[u8]) {
    let script = String::from_utf8_lossy(input);
    let audit = audit_script(&script, None, &POLICY, &mut Context::default());
    for finding in &audit.findings {
        assert!(finding.risk <= audit.risk);
        assert_inside(&script, &finding.span);
        finding.fix.iter().for_each(|fix| drop(apply(&script, &fix.edits)));
    }
    apply(&script, &mdstep::syntax::noninteractive::edits(&script));
}

/// Any bytes as terminal output: how they are split into reads makes no difference.
pub fn markers(input: &[u8]) {
    let Some((&size, stream)) = input.split_first() else { return };
    let scan = |size: usize| {
        let (mut scanner, mut output, mut frames) = (Scanner::new("n0nce"), Vec::new(), Vec::new());
        let mut collect = |piece: Piece<'_>| match piece {
            Piece::Output(bytes) => output.extend_from_slice(bytes),
            Piece::Frame(frame) => frames.push((output.len(), frame)),
        };
        stream.chunks(size).for_each(|read| scanner.push(read, &mut collect));
        scanner.finish(&mut collect);
        (output, frames)
    };
    let (output, frames) = scan(usize::from(size) + 1);
    assert_eq!((output.clone(), frames), scan(usize::MAX));
    assert!(output == stream || stream.windows(5).any(|window| window == b"n0nce"));

    let mut capture = Capture::new(256);
    capture.push(&output);
    assert!(!capture.render().contains('\x1b'));
}

fn check_document(text: &str) {
    let document = Document::parse(text);
    let value = |secret| InputValue { text: "a 'b' \"c\" $d\n".to_owned(), secret };
    let values = document.inputs.iter().map(|input| (input.name.clone(), value(input.secret))).collect();
    for step in &document.steps {
        assert!(step.script.ends_with('\n'));
        assert_eq!(step.parseable_script().len(), step.script.len());
        [&step.span, &step.prose, &step.locate(0..step.script.len())]
            .iter()
            .for_each(|span| assert_inside(text, span));
        let _ = document.fill(step, &values);
        let edits = [
            document.replace_script(step, "true\n"),
            document.record_expectation(step, "```\n"),
            document.set_attribute(step, "ssh", "host"),
        ];
        edits.iter().for_each(|edit| assert_inside(text, &edit.span));
    }
    for problem in &document.problems {
        assert_inside(text, &problem.span);
        problem.fix.iter().for_each(|fix| drop(apply(text, &fix.edits)));
    }
    for symbol in document.symbols() {
        symbol.definitions.iter().chain(&symbol.references).for_each(|span| assert_inside(text, span));
    }
    assert_eq!(document.free_variables().len(), document.steps.len());
    for offset in [text.len() / 4, text.len() / 2, text.len()].map(|offset| text.floor_char_boundary(offset))
    {
        document.completions(offset).iter().for_each(|completion| assert_inside(text, &completion.edit.span));
        document.script_in(offset..text.len());
    }
    Auditor::new(Arc::clone(&POLICY))
        .audit(&document)
        .findings
        .iter()
        .for_each(|finding| assert_inside(text, &finding.span));
}

#[track_caller]
fn assert_inside(text: &str, span: &Span) {
    assert!(text.get(span.clone()).is_some(), "{span:?} is no part of {text:?}");
}
