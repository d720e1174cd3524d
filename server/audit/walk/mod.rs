//! Follows a script as bash would, on text instead of a machine, and reports what each command would do.
//!
//! Every method that runs something returns what it would print, with stand-ins for what cannot be known.
//! `input` is what it would read, or `None` for the terminal.

mod accounts;
mod braces;
mod builtins;
mod call;
mod code;
mod default;
mod disks;
mod expand;
mod files;
mod find;
mod functions;
mod network;
mod own;
mod permissions;
mod places;
mod policy;
mod queries;
mod redirections;
mod schedules;
mod sed;
mod shells;
mod skim;
mod statements;
mod subjects;
mod verbs;
mod wrappers;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::context::{Context, Key, Scope, Trace};
use super::rules::PROGRAMS;
use super::unknown::MAX_SHOWN_CHARACTERS;
use super::{Audit, Platform, Policy, Risk, paths};
use crate::syntax::{self, GapKind, Script};
use crate::text::Span;

/// How deep groups, wrappers, functions and nested shells may go in all.
const MAX_DEPTH: usize = 64;
/// The work allowed for one script, in bytes expanded or parsed again, and how much each of its own bytes adds.
const BASE_WORK: usize = 2 << 20;
const WORK_PER_BYTE: usize = 64;
/// Past this many, a finding is kept only if it is graver than all the others.
const MAX_FINDINGS: usize = 1000;
const COMMAND_COST: usize = 200;

type Input<'a> = Option<&'a str>;

pub(super) struct Walker<'a> {
    text: &'a str,
    policy: &'a Policy,
    scope: Scope<'a>,
    audit: Audit,
    reported: HashSet<(String, Span)>,
    /// Whether a grave finding has been dropped for lack of room.
    is_flooded: bool,
    /// How many reports were made, repeats and rules set to `low` included.
    reports: usize,
    /// The command being judged.
    span: Span,
    /// The pipeline that it is in.
    pipeline: Option<Span>,
    /// Whether its input is the output of an earlier stage.
    is_piped: bool,
    /// The string that the statements come from, if not `text`. Their findings then keep the outer span.
    nested: Option<Arc<str>>,
    depth: usize,
    work: usize,
    work_limit: usize,
    /// Whether some part was too complex to follow.
    gave_up: bool,
    /// How many background jobs and pipes lead here.
    forks: usize,
    /// The functions being followed, each with the count of forks at its entry.
    calls: Vec<(String, usize)>,
    /// Where this script defines each function.
    definitions: HashMap<String, Span>,
    /// Variables that the script has tested, and so does not use when they are empty.
    tested: HashSet<String>,
    /// Whether a variable that is empty in the live shell may not be here.
    variables_in_doubt: bool,
    /// A variable that the command being judged found empty.
    empty_variable: Option<String>,
    /// The latest finding that names paths, by its index, with those paths.
    listed: Option<(usize, String)>,
    /// A shell that an earlier command left waiting for a person.
    session: Option<Span>,
    /// The accounts that this script has made the current ones.
    switches: HashMap<Platform, String>,
}

/// Whether a step's interpreter is just a shell.
pub(super) fn is_shell(interpreter: &str) -> bool {
    !interpreter.contains(' ') && PROGRAMS.shells.has(call::program_name(interpreter).unwrap_or_default())
}

pub(super) fn starts_like_a_command(line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or_default();
    let is_assignment =
        first.split_once('=').is_some_and(|(name, _)| name.chars().all(crate::text::is_name_char));
    is_assignment
        || first.starts_with("./")
        || matches!(first, "if" | "for" | "while" | "until" | "case" | "export" | "eval" | "source" | "[[")
        || call::is_known(call::usual_form(first, &[]).0)
}

impl<'a> Walker<'a> {
    pub fn new(text: &'a str, policy: &'a Policy, context: &'a Context) -> Self {
        Self {
            text,
            policy,
            scope: Scope::new(context),
            audit: Audit::default(),
            reported: HashSet::new(),
            is_flooded: false,
            reports: 0,
            span: 0..text.lines().next().map_or(0, str::len),
            pipeline: None,
            is_piped: false,
            nested: None,
            depth: 0,
            work: 0,
            work_limit: BASE_WORK + WORK_PER_BYTE * text.len(),
            gave_up: false,
            forks: 0,
            calls: Vec::new(),
            definitions: HashMap::new(),
            tested: HashSet::new(),
            variables_in_doubt: false,
            empty_variable: None,
            listed: None,
            session: None,
            switches: HashMap::new(),
        }
    }

    pub fn script(&mut self, script: &Script) {
        for statement in &script.statements {
            self.statement(statement, None);
            self.span = statement.span.clone();
            self.custom_patterns(self.text.get(statement.span.clone()).unwrap_or_default());
        }
        self.gaps(script);
        if self.gave_up && self.audit.risk < Risk::Blocked {
            self.audit.findings.extend(skim::first_blocked(self.text, self.policy));
        }
        // Bash's own check says more about broken text than a refusal would.
        if script.gaps.iter().any(|gap| gap.kind != GapKind::Heredoc) {
            self.audit.refusal = None;
        }
    }

    pub fn finish(mut self) -> (Audit, Trace) {
        // What was not read may hold a blocked command.
        if let Some(finding) = self.policy.finding("too-complex", "", 0..0).filter(|_| self.gave_up) {
            self.audit.refusal =
                (finding.risk >= Risk::High).then_some(finding.message).or(self.audit.refusal);
        }
        (self.audit, self.scope.into_trace())
    }

    /// Judges a string as shell text. Its findings point at the command that runs it.
    fn run_text(&mut self, text: &str, input: Input) -> String {
        if !self.spend(COMMAND_COST + 8 * text.len()) {
            return String::new();
        }
        let script = syntax::parse(text);
        let outer = self.nested.replace(text.into());
        let output = self.sequence(&script.statements, input);
        self.gaps(&script);
        self.nested = outer;
        output
    }

    fn gaps(&mut self, script: &Script) {
        for gap in &script.gaps {
            let span = if self.nested.is_some() { self.span.clone() } else { gap.span.clone() };
            let rule = match gap.kind {
                GapKind::Syntax => "syntax-error",
                GapKind::TooComplex => "too-complex",
                GapKind::Heredoc => "unended-here-document",
            };
            self.report_at(rule, "", span);
        }
    }

    fn report(&mut self, rule: &str, subject: &str) {
        self.report_at(rule, subject, self.span.clone());
    }

    /// Says so if the command does this only because a variable is empty.
    fn report_path(&mut self, rule: &str, path: &str) {
        let count = self.audit.findings.len();
        self.report(rule, path);
        let Some(finding) = self.audit.findings.get_mut(count) else { return self.list_too(rule, path) };
        self.listed = self.empty_variable.is_none().then(|| (count, path.to_owned()));
        if let Some(name) = &self.empty_variable {
            let (first, rest) = finding.message.split_at_checked(1).unwrap_or_default();
            finding.message = format!("${name} is empty, so this {}{rest}", first.to_ascii_lowercase());
        }
    }

    /// Adds a path to the finding that this command already has under `rule`.
    fn list_too(&mut self, rule: &str, path: &str) {
        let Some((index, paths)) = &mut self.listed else { return };
        let Some(finding) = self.audit.findings.get_mut(*index) else { return };
        let is_new = paths.len() <= MAX_SHOWN_CHARACTERS && !paths.split(", ").any(|each| each == path);
        if is_new && rule.starts_with("delete-") && finding.rule == rule && finding.span == self.span {
            *paths = format!("{paths}, {path}");
            if let Some(longer) = self.policy.finding(rule, paths, self.span.clone()) {
                *finding = longer;
            }
        }
    }

    /// For what the stages of a pipeline do together.
    fn report_pipeline(&mut self, rule: &str, subject: &str) {
        let start =
            self.pipeline.as_ref().map_or(self.span.start, |pipeline| pipeline.start.min(self.span.start));
        self.report_at(rule, subject, start..self.span.end);
    }

    fn report_at(&mut self, rule: &str, subject: &str, span: Span) {
        self.reports += 1;
        self.audit.removes_own |= matches!(rule, "delete-own-file" | "remove-own" | "format-own-volume");
        self.gave_up |= rule == "too-complex";
        let end = self.text.floor_char_boundary(span.end);
        let span = self.text.floor_char_boundary(span.start.min(end))..end;
        let is_new = self.reported.insert((rule.to_owned(), span.clone()));
        let Some(finding) = is_new.then(|| self.policy.finding(rule, subject, span.clone())).flatten() else {
            return;
        };
        let count = self.audit.findings.len();
        let kept = if count < MAX_FINDINGS || finding.risk > self.audit.risk {
            Some(finding)
        } else if finding.risk >= Risk::High && !self.is_flooded {
            // Those that were kept may all be silenced.
            self.is_flooded = true;
            self.policy.finding("too-complex", "", span)
        } else {
            None
        };
        if let Some(finding) = kept {
            self.audit.risk = self.audit.risk.max(finding.risk);
            self.audit.findings.push(finding);
        }
    }

    /// Whether there is any work left to spend.
    fn spend(&mut self, work: usize) -> bool {
        let limit = self.work_limit;
        let had_some = self.work <= limit;
        self.work = self.work.saturating_add(work);
        if had_some && self.work > limit {
            self.report("too-complex", "");
        }
        self.work <= limit
    }

    fn deeper(&mut self, run: impl FnOnce(&mut Self) -> String) -> String {
        if self.depth >= MAX_DEPTH {
            self.report("too-complex", "");
        }
        if self.depth >= MAX_DEPTH || !self.spend(COMMAND_COST / 2) {
            return String::new();
        }
        self.depth += 1;
        let output = run(self);
        self.depth -= 1;
        output
    }

    fn subshell<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scope.mark();
        let result = run(self);
        self.scope.rewind(mark);
        result
    }

    fn elsewhere<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let host = self.scope.leave_host();
        let result = run(self);
        self.scope.return_to(host);
        result
    }

    fn resolve(&mut self, path: &str) -> String {
        let folder = if path.starts_with(['/', '~']) { None } else { self.scope.get(Key::Folder) };
        paths::resolve(&folder.unwrap_or_default(), path)
    }

    /// The form in which paths are classified.
    fn canonical(&mut self, path: &str) -> String {
        paths::canonical(&self.resolve(path), self.scope.live().and_then(|live| live.value("HOME")))
    }

    fn is_in(&mut self, class: &str, path: &str) -> bool {
        PROGRAMS.is_in(class, &self.canonical(path))
    }
}
