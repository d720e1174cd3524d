//! Audits a whole document, again and again as it is edited.

use std::sync::Arc;

use super::context::{Context, Trace};
use super::silence::Silences;
use super::{Audit, Finding, Policy, QuickMap, Risk, Subject, judge, text_checks};
use crate::document::{Document, Role, Step};
use crate::text::{Edit, Fix, Span};

/// How many verdicts are kept for one script that occurs in different contexts.
const MAX_VERDICTS_PER_SCRIPT: usize = 16;
/// Rules that sample output and prompts would set off, so they apply only to steps.
pub(super) const EASILY_MISREAD: [&str; 9] = [
    "run-unread",
    "syntax-error",
    "unended-here-document",
    "too-complex",
    "destructive-verb",
    "truncate-file",
    "lines-after-shell",
    "hidden-characters",
    "secret-in-document",
];

#[derive(Debug, Clone, Default)]
pub struct DocumentAudit {
    /// One for each step.
    pub steps: Vec<Arc<Audit>>,
    /// What to show as squiggles and in CI: spans are in the document, and silenced findings are gone.
    pub findings: Vec<Finding>,
    /// How many findings comments silenced.
    pub silenced: usize,
}

/// Audits successive versions of a document, reusing the work on unchanged steps.
#[derive(Debug)]
pub struct Auditor {
    policy: Arc<Policy>,
    threshold: Risk,
    verdicts: QuickMap<String, Vec<Verdict>>,
    generation: u64,
}

#[derive(Debug)]
struct Verdict {
    subject: Subject,
    audit: Arc<Audit>,
    trace: Trace,
    last_used: u64,
}

impl Subject {
    pub fn of(step: &Step) -> Self {
        match &step.role {
            Role::Command | Role::Service(_) => {
                Self::Script { interpreter: step.attributes.interpreter.clone() }
            }
            Role::File(file) => {
                Self::File { path: file.path.clone(), append: file.append, as_root: file.sudo }
            }
            Role::Statement(statement) => Self::Statements { client: statement.command.clone() },
        }
    }
}

impl Auditor {
    /// Its [`DocumentAudit::findings`] are those that deserve a squiggle: `high` and `blocked`.
    pub fn new(policy: Arc<Policy>) -> Self {
        Self { policy, threshold: Risk::High, verdicts: QuickMap::default(), generation: 0 }
    }

    /// Lists findings from this level up instead.
    pub fn reporting(self, threshold: Risk) -> Self {
        Self { threshold, ..self }
    }

    pub fn audit(&mut self, document: &Document) -> DocumentAudit {
        self.generation += 1;
        let mut result = DocumentAudit::default();
        let mut hosts: QuickMap<Option<&str>, Context> = QuickMap::default();
        for step in &document.steps {
            let context = hosts.entry(step.attributes.ssh.as_deref().or(step.host.as_deref())).or_default();
            let audit = self.step(step, context);
            let shown = audit.findings.iter().filter(|finding| finding.risk >= self.threshold);
            self.publish(
                shown.map(|finding| locate(document, step, finding)),
                document,
                (&step.prose, &step.span),
                &mut result,
            );
            result.steps.push(audit);
        }
        self.other_blocks(document, &mut result);
        result.findings.extend(self.secrets_between_steps(document));
        result.findings.sort_by_key(|finding| finding.span.start);
        // A downloaded file needs to be read once, however often it runs.
        let mut said = std::collections::HashSet::new();
        result.findings.retain(|finding| {
            finding.rule != "run-downloaded-file"
                || finding.risk > Risk::High
                || said.insert(finding.message.clone())
        });
        self.verdicts.retain(|_, verdicts| {
            verdicts.retain(|verdict| verdict.last_used == self.generation);
            !verdicts.is_empty()
        });
        result
    }

    fn step(&mut self, step: &Step, context: &mut Context) -> Arc<Audit> {
        let outer_folder = context.folder();
        if let Some(folder) = &step.attributes.cwd {
            context.enter(folder);
        }
        let verdict = self.verdict(&step.parseable_script(), Subject::of(step), context);
        if step.is_meant_to_run() {
            context.apply(&verdict.trace);
        } else {
            context.apply_made(&verdict.trace);
        }
        if step.attributes.cwd.is_some() {
            context.restore_folder(outer_folder);
        }
        verdict.audit.clone()
    }

    fn verdict(&mut self, script: &str, subject: Subject, context: &Context) -> &Verdict {
        let verdicts = self.verdicts.entry(script.to_owned()).or_default();
        let holds = |verdict: &Verdict| verdict.subject == subject && context.agrees_with(&verdict.trace);
        let index = verdicts.iter().position(holds).unwrap_or_else(|| {
            let (audit, trace) = judge(script, &subject, &self.policy, context);
            verdicts.truncate(MAX_VERDICTS_PER_SCRIPT - 1);
            verdicts.push(Verdict { subject, audit: Arc::new(audit), trace, last_used: 0 });
            verdicts.len() - 1
        });
        verdicts[index].last_used = self.generation;
        &verdicts[index]
    }

    /// Shell text that mdstep will not run may still be copied by a reader, or run by another tool.
    fn other_blocks(&mut self, document: &Document, result: &mut DocumentAudit) {
        let mut previous_end = 0;
        for block in &document.blocks {
            let prose = std::mem::replace(&mut previous_end, block.span.end)..block.span.start;
            // A fence tagged as text, with no prompt, is output or prose far more often than something to run.
            let is_text = !block.hidden && block.is_tagged_as_text() && !block.text.contains("$ ");
            if is_text || is_in_step(document, block.span.start) || !block.holds_shell() {
                continue;
            }
            let audit = self
                .verdict(&block.text, Subject::Script { interpreter: None }, &Context::default())
                .audit
                .clone();
            let sure = audit
                .findings
                .iter()
                .filter(|each| each.risk >= Risk::High && !EASILY_MISREAD.contains(&each.rule.as_str()));
            let located =
                sure.map(|each| Finding { span: block.locate(each.span.clone()), fix: None, ..each.clone() });
            let hidden =
                block.hidden.then(|| self.policy.finding("hidden-step", "", block.span.clone())).flatten();
            self.publish(hidden.into_iter().chain(located), document, (&prose, &block.span), result);
        }
    }

    fn publish(
        &self,
        findings: impl Iterator<Item = Finding>,
        document: &Document,
        (prose, block): (&Span, &Span),
        result: &mut DocumentAudit,
    ) {
        let mut shown = findings.filter(|finding| finding.risk >= self.threshold).peekable();
        if shown.peek().is_none() {
            return;
        }
        let silences = Silences::of(document, prose, block, &self.policy);
        for finding in shown {
            if silences.covers(&finding) {
                result.silenced += 1;
            } else {
                result.findings.push(finding);
            }
        }
        result.findings.extend(silences.mistakes);
    }

    /// A key is as exposed in prose or in a sample of output as it is in a step.
    fn secrets_between_steps(&self, document: &Document) -> Vec<Finding> {
        let mut findings = text_checks::written_secrets(&document.text, &self.policy);
        findings
            .retain(|finding| finding.risk >= self.threshold && !is_in_step(document, finding.span.start));
        findings
    }
}

fn is_in_step(document: &Document, offset: usize) -> bool {
    let next = document.steps.partition_point(|step| step.span.end <= offset);
    document.steps.get(next).is_some_and(|step| step.span.contains(&offset))
}

fn locate(document: &Document, step: &Step, finding: &Finding) -> Finding {
    let Finding { rule, risk, message, span, fix } = finding;
    let fix = fix.as_ref().and_then(|fix| locate_fix(document, step, fix));
    Finding {
        rule: rule.clone(),
        risk: if is_stray_text(step, finding) { Risk::Medium } else { *risk },
        message: message.clone(),
        span: step.locate(span.clone()),
        fix,
    }
}

/// Output or a fragment in a shell fence is no fault of the guide's. To run it is still `high`.
fn is_stray_text(step: &Step, finding: &Finding) -> bool {
    finding.rule == "syntax-error"
        && finding.risk == Risk::High
        && !super::walk::starts_like_a_command(step.script.get(finding.span.clone()).unwrap_or_default())
}

fn locate_fix(document: &Document, step: &Step, fix: &Fix) -> Option<Fix> {
    let edits = if fix.edits.iter().any(|edit| edit.text.contains('\n')) {
        // New lines need the prefix of the list or quote that the step is in.
        let fits = fix.edits.iter().all(|edit| step.script.get(edit.span.clone()).is_some());
        vec![document.replace_script(step, &fits.then(|| crate::text::apply(&step.script, &fix.edits))?)]
    } else {
        fix.edits
            .iter()
            .map(|edit| Edit { span: step.locate(edit.span.clone()), text: edit.text.clone() })
            .collect()
    };
    Some(Fix { title: fix.title.clone(), edits })
}
