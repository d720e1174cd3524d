//! The statements of a step, by the numbers that its guards report.

use crate::shell::Failure;
use crate::syntax::Statement;
use crate::text::Span;

/// They count from 1.
#[derive(Debug, Default)]
pub struct Sites(Vec<Site>);

#[derive(Debug)]
struct Site {
    span: Span,
    /// The statements after it, within its parent.
    rest: Span,
    parent: usize,
}

impl Sites {
    pub(super) fn add(&mut self, statement: &Statement, rest: &[Statement], parent: usize) -> usize {
        let rest =
            rest.first().zip(rest.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end);
        self.0.push(Site { span: statement.span.clone(), rest, parent });
        self.0.len()
    }

    /// They take the numbers right after their pipeline's.
    pub(super) fn add_stages(&mut self, stages: &[Statement], pipeline: usize) {
        for stage in stages {
            self.add(stage, &[], pipeline);
        }
    }

    pub fn failure(&self, number: usize, source: &str) -> Option<Failure> {
        let get = |number: usize| self.0.get(number.checked_sub(1)?);
        let site = get(number)?;
        let rests = std::iter::successors(Some(site), |site| get(site.parent));
        let lines =
            rests.flat_map(|site| source.get(site.rest.clone()).unwrap_or_default().lines()).map(str::trim);
        Some(Failure {
            line: source.get(..site.span.start)?.matches('\n').count(),
            command: source.get(site.span.clone())?.to_owned(),
            not_run: lines
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
                .map(String::from)
                .collect(),
            needs_rc_files: None,
        })
    }
}
