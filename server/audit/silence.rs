//! Comments that silence a squiggle or a CI finding: `mdstep-ignore RULE[, RULE]: REASON`.

use super::{Finding, Policy, Risk};
use crate::document::Document;
use crate::text::Span;

const DIRECTIVE: &str = "mdstep-ignore";

/// The comments that bear on one block.
#[derive(Default)]
pub struct Silences<'a> {
    /// The rules named, and the part of the document they are silenced in; in order.
    scopes: Vec<(Vec<&'a str>, Span)>,
    /// Comments that silence nothing because they are malformed.
    pub mistakes: Vec<Finding>,
}

impl<'a> Silences<'a> {
    pub fn of(document: &'a Document, prose: &Span, block: &Span, policy: &Policy) -> Self {
        let mut silences = Self::default();
        let text = document.text.as_str();
        let lead_in =
            text.get(prose.clone()).unwrap_or_default().trim_end_matches([' ', '\t', '\r', '\n', '>']);
        if let Some(comment) = lead_in.strip_suffix("--").and_then(|rest| Some(&rest[rest.rfind("<!--")?..]))
        {
            let end = prose.start + lead_in.len() + 1;
            silences.read(&comment[4..], end - comment.len() - 3..end, block.clone(), policy);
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
