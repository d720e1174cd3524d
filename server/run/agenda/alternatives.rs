//! Settles which of a guide's tabs or options a run takes.

use std::collections::BTreeMap;

use super::Drawing;
use crate::error::{Error, Result};
use crate::front::{Detail, Front};
use crate::text::Span;

/// One label for each choice that the steps in the range meet. An answer holds wherever its label occurs again.
pub async fn choose(
    drawing: &Drawing<'_>,
    range: &Span,
    counts: impl Fn(usize) -> bool,
) -> Result<BTreeMap<usize, String>> {
    let (document, options) = (&*drawing.request.document, &drawing.request.options);
    let is_known = |tab: &&String| document.choices.iter().any(|choice| choice.find(tab).is_some());
    if let Some(tab) = options.tabs.iter().find(|tab| !is_known(tab)) {
        let labels: Vec<_> = document.choices.iter().flat_map(|choice| choice.labels.clone()).collect();
        let known = if labels.is_empty() {
            "it has none".to_owned()
        } else {
            format!("it has {}", labels.join(", "))
        };
        return Err(Error::bad_input(format!(
            "--tab {tab} matches none of the guide's alternatives: {known}."
        )));
    }
    let mut preferred: Vec<String> =
        options.tabs.iter().chain(drawing.past.iter().flat_map(|past| &past.tabs)).cloned().collect();
    let mut chosen = BTreeMap::new();
    for (number, step) in document.steps.iter().enumerate() {
        if !range.contains(&step.span.start) || step.skip_reason.is_some() || !counts(number) {
            continue;
        }
        for (index, label) in &step.alternatives {
            let choice = &document.choices[*index];
            if !chosen.contains_key(index) {
                let answer = match preferred.iter().find_map(|tab| choice.find(tab)) {
                    Some(label) => label.to_owned(),
                    // Starting inside an alternative is choosing it.
                    None if choice.span.start < range.start => label.clone(),
                    None if options.dry_run => continue,
                    None => ask(drawing.front, &choice.labels, document.line(choice.span.start)).await?,
                };
                preferred.push(answer.clone());
                chosen.insert(*index, answer);
            }
            if chosen.get(index) != Some(label) {
                break;
            }
        }
    }
    Ok(chosen)
}

async fn ask(front: &dyn Front, labels: &[String], line: usize) -> Result<String> {
    if !front.attended() {
        let labels = labels.join(", ");
        return Err(Error::bad_input(format!(
            "Line {line} starts alternatives. Choose one with --tab: {labels}."
        )));
    }
    let options: Vec<&str> = labels.iter().map(String::as_str).collect();
    let title = format!("Line {line} starts alternatives. Which one applies?");
    let answer = front.choose(&title, Detail::None, &options).await.ok_or_else(Error::interrupted)?;
    Ok(labels[answer].clone())
}
