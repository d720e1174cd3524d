//! The test of one guide on one system.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::checkout::Checkout;
use super::{Case, Shared, Tested, Verdict, from_here, update};
use crate::app::{Guide, Setup};
use crate::audit::{self, Context, Policy, Profile, Risk};
use crate::config::Sources;
use crate::document::{Document, OffKind, Role, Severity, Step, System, Wishes};
use crate::error::{Error, Exit, Result};
use crate::front::{
    Answer, Approval, Chosen, Event, Front, Outcome, Question, RunSummary, SharedFront, StepResult,
};
use crate::gate::Origin;
use crate::run::{Engine, RunOptions, RunRequest};
use crate::syntax;
use crate::target::Target;

/// How the engine's error begins when the route holds no step.
const NO_STEPS: &str = "No steps";
const SHOWN_OUTPUT_LINES: usize = 15;
/// Text by which a step reaches for something that all guides on this machine share.
const SHARED_THINGS: [&str; 6] = ["/tmp/", "localhost", "127.0.0.1", "sudo ", "docker ", "podman "];

pub(super) struct Trial<'a> {
    shared: &'a Shared,
    named: &'a Path,
    tested: Tested,
}

impl Trial<'_> {
    pub async fn perform(shared: &Shared, Case { page, named, image }: Case) -> Tested {
        let path = page.clone().unwrap_or_else(|_| named.clone());
        let mut trial = Trial { shared, named: &named, tested: Tested { path, image, ..Tested::default() } };
        let ending = match page {
            Ok(_) => trial.follow_guide().await,
            Err(error) => Err(error),
        };
        let mut tested = trial.tested;
        if let Err(error) = ending {
            tested.fail(Verdict::Failed, line_in(&error.message), error.message);
        }
        // Memory must not grow with all that every guide printed.
        let passed = tested.summary.results.iter_mut().filter(|result| result.outcome == Outcome::Passed);
        passed.for_each(|result| result.output = String::new());
        tested.summary.results.shrink_to_fit();
        tested
    }

    async fn follow_guide(&mut self) -> Result<()> {
        let (Shared { test, excluded, machine, cancel, .. }, path) = (self.shared, self.tested.path.clone());
        if excluded.matched_path_or_any_parents(from_here(&path), false).is_ignore() {
            self.tested.verdict = Verdict::Excluded;
            return Ok(());
        }
        let guide = Guide::of_file(&path, test.encoding)?;
        let document = &guide.document;
        if let Some(problem) = document.problems.iter().find(|problem| problem.severity == Severity::Error) {
            return Err(Error::bad_input(format!(
                "Line {}: {}",
                document.line(problem.span.start),
                problem.message
            )));
        }
        if document.steps.is_empty() {
            self.tested.verdict = Verdict::NoSteps;
            return Ok(());
        }
        let (mut request, setup) = self.request(&guide)?;
        let mut target = setup.target(&document.front_matter)?;
        if let Some((line, reason)) = beyond_trust(&target, &request) {
            self.tested.fail(Verdict::NotRun, line, reason);
            return Ok(());
        }
        let is_sandbox = matches!(target, Target::Sandbox(_));
        let is_trusted = is_sandbox && request.origin == Origin::Document;
        let settings = Arc::make_mut(&mut request.settings);
        settings.max_risk.get_or_insert(if is_trusted { Risk::High } else { Risk::Medium });
        settings.load_rc_files = false;

        let is_alone = test.jobs.is_none() && !is_sandbox && may_collide(document, &request.policy);
        let _place =
            if is_alone { (Some(machine.write().await), None) } else { (None, Some(machine.read().await)) };
        let (start, named) = (Instant::now(), self.named.to_owned());
        let copied = tokio::task::spawn_blocking(move || Checkout::of(&path, &named, is_sandbox)).await;
        let checkout = copied.unwrap_or_else(|error| Err(error.into())).map_err(|error| {
            Error::unavailable(format!(
                "Cannot copy the project: {error}. Make room, or name another temporary folder in TMPDIR."
            ))
        })?;
        if let Target::Sandbox(sandbox) = &mut target {
            (sandbox.workdir, sandbox.writable_workdir, sandbox.is_copied) =
                (checkout.root.clone(), true, true);
        }
        let (engine, front): (Engine, SharedFront) =
            (Engine::new(checkout.folder.clone()), Arc::new(Silence));
        match engine.run_aside(&request, (target, checkout.home.clone()), &front, cancel).await {
            Ok(summary) => self.judge(summary, &request, document),
            Err(error) if error.message.starts_with(NO_STEPS) => self.tested.verdict = Verdict::NoSteps,
            // Nothing ran, for want of an input, a choice or a host. The message names the flag.
            Err(error) if error.exit == Exit::BadInput => {
                self.tested.fail(
                    Verdict::NotRun,
                    line_in(&error.message),
                    engine.masker().mask(&error.message),
                );
            }
            Err(error) => return Err(error),
        }
        self.tested.duration = start.elapsed();
        if test.update && self.tested.verdict == Verdict::Passed {
            update::rewrite(
                &mut self.tested,
                (document, test.encoding),
                checkout.base(),
                request.settings.max_output_bytes,
                engine.masker(),
            )?;
        }
        Ok(())
    }

    fn request(&self, guide: &Guide) -> Result<(RunRequest, Setup)> {
        let Shared { test, front, .. } = self.shared;
        let file = std::path::absolute(&self.tested.path).unwrap_or_else(|_| self.tested.path.clone());
        let mut sources =
            Sources { folder: file.parent().unwrap_or(&file).to_owned(), ..test.sources.clone() };
        sources.flags.extend(self.tested.image.clone().map(|image| ("SANDBOX_IMAGE".to_owned(), image)));
        let setup = Setup::new(sources, None);
        let mut document = Arc::clone(&guide.document);
        if test.update {
            // A step whose output has changed must not stop the run that is to record it.
            let mut lenient = Document::parse(document.text.clone());
            lenient.steps.iter_mut().for_each(|step| step.expectation = None);
            document = Arc::new(lenient);
        }
        let request = RunRequest {
            document,
            live: None,
            subject: guide.provenance.subject.clone(),
            origin: guide.provenance.origin,
            selection: test.selection.clone(),
            options: RunOptions { yes: true, keep_output: true, ..test.options.clone() },
            settings: setup.settings()?,
            policy: setup.policy(Profile::Runbook, &**front)?,
            assistant: None,
        };
        Ok((request, setup))
    }

    fn judge(&mut self, summary: RunSummary, request: &RunRequest, document: &Document) {
        let tested = &mut self.tested;
        tested.notes = summary.results.iter().filter_map(|result| stale_sample(result, document)).collect();
        let is_at_fault = |result: &&StepResult| {
            let may_fail = step_of(result, document).is_some_and(|step| step.attributes.allow_failure)
                && result.status != Some(0);
            !matches!(result.outcome, Outcome::Passed | Outcome::Skipped) && !result.stopped && !may_fail
        };
        let culprit = summary.results.iter().find(is_at_fault).cloned();
        let (stopped, has_passed) = (summary.stopped.clone().unwrap_or_default(), summary.exit_code == 0);
        tested.summary = summary;
        match culprit {
            _ if has_passed => tested.verdict = Verdict::Passed,
            Some(result) if result.outcome == Outcome::Refused && result.risk != Risk::Blocked => {
                let limit = request.settings.max_risk.unwrap_or(Risk::Medium);
                let reason = format!(
                    "Step {} is {} risk, and this test runs up to {limit}. Pass --sandbox, or --max-risk {}.\n{}",
                    result.step.number,
                    result.risk,
                    result.risk,
                    result.notes.join("\n")
                );
                tested.fail(Verdict::NotRun, result.step.line, reason);
            }
            Some(result) => tested.fail(Verdict::Failed, failing_line(&result, document), explain(&result)),
            None => tested.fail(Verdict::Failed, line_in(&stopped), stopped),
        }
    }
}

/// No copy and no sandbox holds what runs on another machine.
fn beyond_trust(target: &Target, request: &RunRequest) -> Option<(usize, String)> {
    if let Target::Ssh(host) = target {
        return Some((
            1,
            format!(
                "The settings send steps to {host}, where there is no copy to test in. Unset MDSTEP_SSH_DESTINATION."
            ),
        ));
    }
    let (document, is_here) = (&request.document, *target == Target::Local);
    let verdicts = document.route(&System::new(std::env::consts::OS), &Wishes::default()).verdicts;
    let may_run = |index: usize| {
        verdicts[index].off().is_none_or(|off| !matches!(off.kind, OffKind::Excluded | OffKind::ByHand))
    };
    document.steps.iter().filter(|step| is_here && may_run(step.number - 1)).find_map(|step| {
        let host = step.attributes.ssh.as_ref().filter(|host| !request.options.hosts.contains_key(*host))?;
        let reason = format!("Step {} would really run on {host}. Allow that with --host {host}={host}, or use --host {host}=local.", step.number);
        Some((document.line(step.span.start), reason))
    })
}

fn may_collide(document: &Document, policy: &Policy) -> bool {
    document.steps.iter().any(|step| {
        let mut starts_a_job = step.attributes.background || matches!(step.role, Role::Service(_));
        syntax::parse(&step.script).visit(&mut |statement| starts_a_job |= statement.background);
        starts_a_job
            || SHARED_THINGS.iter().any(|thing| step.script.contains(thing))
            || audit::audit_script(&step.script, None, policy, &mut Context::default()).uses_network
    })
}

pub(super) fn step_of<'d>(result: &StepResult, document: &'d Document) -> Option<&'d Step> {
    document.steps.get(result.step.number.checked_sub(1)?)
}

fn stale_sample(result: &StepResult, document: &Document) -> Option<(usize, String)> {
    let step = step_of(result, document)
        .filter(|step| result.outcome == Outcome::Passed && step.expectation.is_none())?;
    let sample = document.sample(step).filter(|sample| !sample.text.is_empty())?;
    let note = "the output differs from the sample. To check it, add {\"expect\":true} to the fence.";
    sample.check(&result.output).is_err().then(|| (result.step.line, note.to_owned()))
}

fn failing_line(result: &StepResult, document: &Document) -> usize {
    let expectation = step_of(result, document).and_then(|step| step.expectation.as_ref());
    match expectation.filter(|_| result.status == Some(0)) {
        Some(expectation) => document.line(expectation.span.start),
        // The run notes where the step stopped, as in "Line 12: `make` failed."
        None => {
            let noted = |note: &String| note.strip_prefix("Line ")?.split_once(": ")?.0.parse().ok();
            result.notes.iter().find_map(noted).unwrap_or(result.step.line)
        }
    }
}

fn explain(result: &StepResult) -> String {
    let mut lines = vec![format!("{}: {}.", result.step.title(), result.verdict())];
    if result.status != Some(0) {
        let output: Vec<&str> = result.output.lines().collect();
        lines.extend(
            output[output.len().saturating_sub(SHOWN_OUTPUT_LINES)..].iter().map(|&line| line.to_owned()),
        );
    }
    lines.extend(result.notes.iter().map(|note| note.trim_end().to_owned()));
    lines.join("\n")
}

/// The line that a message names, or else the first.
fn line_in(message: &str) -> usize {
    let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    message.split("ine ").skip(1).find_map(number).unwrap_or(1)
}

/// Nobody watches a guide under test.
struct Silence;

#[async_trait::async_trait]
impl Front for Silence {
    fn attended(&self) -> bool {
        false
    }

    async fn approve(&self, _: &Approval) -> Option<Chosen> {
        None
    }

    async fn ask(&self, _: &Question) -> Option<Answer> {
        None
    }

    fn report(&self, _: &Event) {}
}
