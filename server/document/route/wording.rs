//! A route in words, the same for every front.

use super::{Decision, Ground, Question, Route, System, Verdict};
use crate::document::context::{Context, Requirement, Source};
use crate::document::{Document, Step};
use crate::text::{Span, clip, squeeze};

/// How much of the guide's words a reason quotes.
const MAX_QUOTE_BYTES: usize = 60;

impl Document {
    /// A verdict as a clause. A step that runs needs none.
    pub fn reason(&self, verdict: &Verdict) -> Option<String> {
        Some(match verdict {
            Verdict::Run => return None,
            Verdict::Leave(off) => off.reason.clone(),
            Verdict::Ask(Question::Choice(index)) => {
                format!("it needs the choice at line {}", self.line(self.choices[*index].span.start))
            }
            Verdict::Ask(Question::Host(label)) => format!("it is meant for {label}"),
            Verdict::Ask(Question::System { names, .. }) => {
                format!("it is for {names}, and the guide shows no other way")
            }
        })
    }

    /// Such as `Ubuntu: this system is ubuntu`.
    pub fn account_of(&self, decision: &Decision, system: &System) -> String {
        let labels = &self.choices[decision.choice].labels;
        let Some((picked, ground)) = decision.picked else {
            let open: Vec<&str> = decision.candidates.iter().map(|at| labels[*at].as_str()).collect();
            return format!("not made yet: {}", open.join(" | "));
        };
        let why = match ground {
            Ground::User => "your choice".to_owned(),
            Ground::Earlier => "as you chose before".to_owned(),
            Ground::System => format!("the system is {}", system.id()),
            Ground::Default => "the guide's default".to_owned(),
        };
        format!("{}: {why}", labels[picked])
    }

    /// What speaks for the step's role and context, each as a clause with the guide's words.
    pub fn evidence(&self, step: &Step) -> Vec<String> {
        let Context { alternatives, systems, purposes, .. } = &step.context;
        let said = step.evidence.iter().chain(purposes.iter().map(|aside| &aside.evidence));
        (said.map(|evidence| self.quoting(evidence.says, &evidence.span)))
            .chain(systems.iter().map(Requirement::clause))
            .chain(alternatives.iter().map(|(_, label)| format!("it belongs to the alternative \"{label}\"")))
            .collect()
    }

    /// The stretches that a reader who follows the route does not read: the parts that it passes over, and every step's
    /// own block. They are in order and do not overlap.
    pub fn unread(&self, route: &Route) -> Vec<Span> {
        let is_read = |verdict: &Verdict| verdict.off().is_none_or(|off| off.kind == super::OffKind::ByHand);
        let steps = || self.steps.iter().zip(&route.verdicts);
        let read: Vec<usize> =
            steps().filter(|(_, verdict)| is_read(verdict)).map(|(step, _)| step.span.start).collect();
        let is_passed = |part: &&Span| {
            read.get(read.partition_point(|at| *at < part.start)).is_none_or(|at| *at >= part.end)
        };
        let off_steps = steps().filter(|(_, verdict)| !is_read(verdict)).map(|(step, _)| &step.context);
        let off_blocks = self
            .blocks
            .iter()
            .zip(&route.passes)
            .filter(|(_, passes)| !**passes)
            .map(|(block, _)| &block.context);
        let mut spans: Vec<Span> = off_steps
            .chain(off_blocks)
            .filter_map(|context| context.parts.iter().find(is_passed).cloned())
            .collect();
        spans.extend(
            self.steps
                .iter()
                .flat_map(|step| [Some(&step.span), step.expectation.as_ref().map(|expected| &expected.span)])
                .flatten()
                .cloned(),
        );
        spans.extend(
            self.blocks
                .iter()
                .filter(|block| block.hidden || block.left_out.is_some())
                .map(|block| block.span.clone()),
        );
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
            overlaps
        });
        spans
    }

    /// The text of `span`, without what is `unread`.
    pub fn prose_in(&self, span: Span, unread: &[Span]) -> String {
        let (mut parts, mut at) = (Vec::new(), span.start);
        let first = unread.partition_point(|gap| gap.end <= span.start);
        for gap in
            unread[first..].iter().take_while(|gap| gap.start < span.end).chain([&(span.end..span.end)])
        {
            parts.extend(self.text.get(at..gap.start).map(str::trim).filter(|part| !part.is_empty()));
            at = gap.end;
        }
        parts.join("\n\n").replace("\r\n", "\n")
    }

    pub(super) fn quoting(&self, clause: &str, span: &Span) -> String {
        match self.text.get(span.clone()).filter(|words| !words.is_empty()) {
            Some(words) => format!(
                "{clause} (\"{}\", line {})",
                clip(&squeeze(words), MAX_QUOTE_BYTES),
                self.line(span.start)
            ),
            None => clause.to_owned(),
        }
    }
}

impl Requirement {
    pub(super) fn names(&self) -> String {
        self.platforms.iter().map(|platform| platform.id.as_str()).collect::<Vec<_>>().join(" or ")
    }

    pub(super) fn clause(&self) -> String {
        match self.source {
            Source::Title => format!("the guide is for {}", self.names()),
            Source::Label => format!("it is for {}", self.names()),
            Source::Installer(tool) => format!("it uses {tool}, which is for {}", self.names()),
        }
    }
}
