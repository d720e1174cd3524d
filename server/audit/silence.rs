//! Comments that silence a squiggle or a CI finding: `mdstep-ignore RULE[, RULE]: REASON`.

use std::sync::Arc;

use super::{Auditor, Finding, Policy, Risk};
use crate::document::Document;
use crate::text::{self, Edit, Span};

const DIRECTIVE: &str = "mdstep-ignore";

/// The comments that bear on one block.
#[derive(Default)]
pub struct Silences<'a> {
    /// The rules named, and the part of the document they are silenced in; in order.
    scopes: Vec<(Vec<&'a str>, Span)>,
    /// Comments that silence nothing because they are malformed.
    pub mistakes: Vec<Finding>,
}

/// Whether a comment can silence this finding of the document's audit.
pub fn can_silence(document: &Document, finding: &Finding) -> bool {
    finding.risk < Risk::Blocked
        && finding.rule != "bad-ignore-comment"
        && block_of(document, finding).is_some()
}

/// The edit that silences it: a comment on its line where that changes nothing else, or else one before its block.
pub fn silence(document: &Document, policy: &Arc<Policy>, finding: &Finding, reason: &str) -> Option<Edit> {
    let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ").replace("-->", "->");
    let comment = format!("{DIRECTIVE} {}: {reason}", finding.rule);
    let (text, block) = (document.text.as_str(), block_of(document, finding)?);
    let line_at = |offset| document.lines.line_span(text, document.lines.line_of(offset));
    let insert = |at: usize, text: String| Edit { span: at..at, text };

    let is_bash = |step: &crate::document::Step| step.span == block && step.attributes.interpreter.is_none();
    let ends_a_command = document.steps.iter().any(is_bash)
        && !super::document::EASILY_MISREAD.contains(&finding.rule.as_str())
        && text
            .get(finding.span.end..line_at(finding.span.end).end)
            .is_some_and(|rest| rest.trim().is_empty());
    let on_the_line = ends_a_command.then(|| insert(finding.span.end, format!(" # {comment}")));

    let line = line_at(block.start);
    let newline =
        if text[line.end..].starts_with('\r') || text[..line.end].ends_with('\r') { "\r\n" } else { "\n" };
    let prefix: String = text[line.start..block.start]
        .chars()
        .map(|c| if matches!(c, '>' | '\t') { c } else { ' ' })
        .collect();
    let before_fence = insert(block.start, format!("<!-- {comment} -->{newline}{prefix}"));
    let outdented = prefix.strip_suffix("    ").unwrap_or_default();
    let before_indented = insert(line.start, format!("{outdented}<!-- {comment} -->{newline}"));

    let outcome = |document: &Document| {
        let silenced = Auditor::new(policy.clone()).reporting(finding.risk).audit(document).silenced;
        (silenced, document.steps.len(), document.blocks.len())
    };
    let (silenced, steps, blocks) = outcome(document);
    on_the_line.into_iter().chain([before_fence, before_indented]).find(|edit| {
        let after = outcome(&Document::parse(text::apply(text, std::slice::from_ref(edit))));
        after.0 > silenced && (after.1, after.2) == (steps, blocks)
    })
}

fn block_of(document: &Document, finding: &Finding) -> Option<Span> {
    let steps = document.steps.iter().map(|step| &step.span);
    let blocks = document.blocks.iter().filter(|block| block.holds_shell()).map(|block| &block.span);
    steps.chain(blocks).find(|span| span.contains(&finding.span.start)).cloned()
}

impl<'a> Silences<'a> {
    pub fn of(document: &'a Document, prose: &Span, block: &Span, policy: &Policy) -> Self {
        let mut silences = Self::default();
        let text = document.text.as_str();
        let mut lead_in = text.get(prose.clone()).unwrap_or_default();
        while let Some(rest) = lead_in.trim_end_matches([' ', '\t', '\r', '\n', '>']).strip_suffix("--")
            && let Some(start) = rest.rfind("<!--")
        {
            let span = prose.start + start..(prose.start + rest.len() + "-->".len()).min(prose.end);
            silences.read(&rest[start + "<!--".len()..], span, block.clone(), policy);
            lead_in = &rest[..start];
        }
        let body = text.get(block.clone()).unwrap_or_default();
        for at in memchr::memmem::find_iter(body.as_bytes(), DIRECTIVE).map(|at| block.start + at) {
            let number = document.lines.line_of(at);
            let line = document.lines.line_span(text, number);
            let Some(before) = text[line.start..at].trim_end().strip_suffix('#') else { continue };
            let stands_alone = before.trim_matches([' ', '\t', '>']).is_empty();
            let scope = document.lines.line_span(text, number + usize::from(stands_alone));
            silences.read(&text[at..line.end], at..line.end, scope, policy);
        }
        silences
    }

    /// What is blocked stays visible, since it still cannot run.
    pub fn covers(&self, finding: &Finding) -> bool {
        finding.risk < Risk::Blocked
            && self.scopes.iter().any(|(rules, scope)| {
                rules.contains(&finding.rule.as_str())
                    && finding.span.start < scope.end
                    && scope.start < finding.span.end
            })
    }

    fn read(&mut self, comment: &'a str, span: Span, scope: Span, policy: &Policy) {
        let Some(rest) = comment.trim().strip_prefix(DIRECTIVE) else { return };
        let (rules, reason) = rest.split_once(':').unwrap_or((rest, ""));
        let rules: Vec<&str> = rules.split([',', ' ']).filter(|rule| !rule.is_empty()).collect();
        let mistake = if rules.is_empty() || reason.trim().is_empty() {
            Some("write it as `mdstep-ignore RULE: REASON`".to_owned())
        } else {
            rules.iter().find_map(|rule| policy.find(rule).err())
        };
        match mistake {
            Some(mistake) => self.mistakes.extend(policy.finding("bad-ignore-comment", &mistake, span)),
            None => self.scopes.push((rules, scope)),
        }
    }
}
