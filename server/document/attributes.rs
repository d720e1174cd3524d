//! The attributes of a fence, Runme's and ours, checked as they are read.

use std::time::Duration;

use super::Problem;
use super::excerpt::shift;
use super::info::{Info, Pair};
use super::interpreter::ShellCommand;
use super::place_keys;
use crate::text::nearest;

const MAX_RETRIES: u32 = 1000;

#[derive(Debug, Clone, Default)]
pub struct Attributes {
    pub name: Option<String>,
    pub cwd: Option<String>,
    /// The command that runs the script when bash does not, such as `python3` for a Python fence.
    pub interpreter: Option<String>,
    pub ssh: Option<String>,
    /// Why it is not certain where the step is meant to run, with the remedy. Such a step never runs.
    pub place_doubt: Option<String>,
    pub needs: Vec<String>,
    pub timeout: Option<Duration>,
    pub retry: u32,
    /// Between tries.
    pub interval: Option<Duration>,
    pub allow_failure: bool,
    pub always: bool,
    pub background: bool,
    pub manual: bool,
    /// What a service prints, or the port that it listens on, when it is ready.
    pub ready: Option<String>,
    pub(super) file: Option<String>,
    pub(super) append: bool,
    pub(super) sudo: bool,
    /// `route=run` or `route=leave`.
    pub(super) on_route: Option<bool>,
    pub(super) excluded: bool,
    pub(super) verbatim: bool,
    pub(super) expect: bool,
    /// Whether `export` lines prompt; `None` leaves it to their form.
    pub(super) prompt_env: Option<bool>,
    pub(super) tags: Vec<String>,
    /// Lines of bash that turn on the flags of the front matter's `shell`.
    pub(super) shell_options: String,
}

pub struct Key {
    pub name: &'static str,
    pub values: &'static [&'static str],
    pub detail: &'static str,
}

const SWITCH: &[&str] = &["true", "false"];

pub const KEYS: [Key; 22] = [
    Key { name: "name", values: &[], detail: "The step's name, for --step and needs" },
    Key { name: "needs", values: &[], detail: "Steps to run first, separated by commas" },
    Key { name: "cwd", values: &[], detail: "The folder to run in" },
    Key { name: "ssh", values: &[], detail: "The host to run on" },
    Key {
        name: "interpreter",
        values: &["python3", "node", "ruby"],
        detail: "The command that runs the block",
    },
    Key { name: "timeout", values: &["30s", "5m", "1h"], detail: "How long the step may take" },
    Key { name: "retry", values: &["1", "3", "10"], detail: "How many more tries follow a failure" },
    Key { name: "interval", values: &["2s", "10s", "1m"], detail: "How long to wait between tries" },
    Key { name: "allowFailure", values: SWITCH, detail: "Go on if the step fails" },
    Key { name: "always", values: SWITCH, detail: "Run after a failure too" },
    Key { name: "background", values: SWITCH, detail: "Keep running while later steps do" },
    Key { name: "ready", values: &[], detail: "What a service prints, or its port, when it is ready" },
    Key { name: "file", values: &[], detail: "The file that this block is the contents of" },
    Key { name: "append", values: SWITCH, detail: "Add the block to the end of its file" },
    Key { name: "sudo", values: SWITCH, detail: "Write its file as root" },
    Key {
        name: "route",
        values: &["run", "leave"],
        detail: "Whether Run all takes it, whatever the prose says",
    },
    Key { name: "manual", values: SWITCH, detail: "Pause here for a person to act" },
    Key { name: "excludeFromRunAll", values: SWITCH, detail: "Run only on request" },
    Key {
        name: "verbatim",
        values: SWITCH,
        detail: "Take the text as it is: no prompts, output or placeholders",
    },
    Key {
        name: "promptEnv",
        values: &["auto", "always", "never"],
        detail: "Whether export lines ask for a value",
    },
    Key { name: "tag", values: &[], detail: "Labels, separated by commas" },
    Key {
        name: "expect",
        values: SWITCH,
        detail: "This block holds what the step above must print; in a session, its own sample",
    },
];

/// Runme's keys that change nothing here, and those of site generators that resemble ours.
const DISPLAY_KEYS: [&str; 10] = [
    "id",
    "interactive",
    "mimeType",
    "terminalRows",
    "closeTerminalOnSuccess",
    "openTerminalOnError",
    "title",
    "tab",
    "lang",
    "frame",
];

pub fn is_known(key: &str) -> bool {
    KEYS.iter().any(|known| known.name == key)
}

/// Keys with which a document would approve its own steps or loosen a limit.
pub fn would_approve(key: &str) -> bool {
    let key: String = key.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase();
    matches!(
        key.trim_start_matches("mdstep"),
        "skipprompts"
            | "autoapprove"
            | "approve"
            | "approved"
            | "yes"
            | "maxrisk"
            | "risk"
            | "trust"
            | "trusted"
    )
}

pub fn ignored_approval(key: &str, span: crate::text::Span) -> Problem {
    let message = format!("`{key}` is ignored: a document cannot approve its own steps. Use --yes.");
    Problem::warning("ignored-setting", span, message)
}

impl Attributes {
    /// `offset` is where the info string starts in the document.
    pub(super) fn read(info: &Info, offset: usize, problems: &mut Vec<Problem>) -> Self {
        let mut attributes = Self::default();
        let doubts = place_keys::doubts_in_fence(info, offset);
        attributes.place_doubt = doubts.first().map(|doubt| doubt.message.clone());
        let is_doubted =
            |pair: &Pair| doubts.iter().any(|doubt| doubt.span == shift(pair.key_span.clone(), offset));
        for pair in info.pairs.iter().filter(|pair| !is_doubted(pair)) {
            match attributes.set(pair) {
                Ok(true) => {}
                Ok(false) => problems.extend(unknown(pair, info.is_json, offset)),
                Err(wanted) => {
                    let message = format!("`{}` must be {wanted}, not `{}`.", pair.key, pair.value);
                    let span = shift(pair.key_span.start..pair.value_span.end, offset);
                    problems.push(Problem::error("invalid-attribute", span, message));
                }
            }
        }
        problems.extend(doubts);
        attributes
    }

    /// Takes what the step leaves open from the front matter. Returns whether it asks for the guide's own bash.
    pub(super) fn inherit(&mut self, defaults: &Self, is_shell: bool) -> bool {
        self.cwd = match (&defaults.cwd, self.cwd.take()) {
            (Some(base), Some(own)) if !own.starts_with(['/', '~', '$']) => {
                Some(format!("{}/{own}", base.trim_end_matches('/')))
            }
            (base, own) => own.or_else(|| base.clone()),
        };
        self.ssh = self.ssh.take().or_else(|| defaults.ssh.clone());
        self.place_doubt = self.place_doubt.take().or_else(|| defaults.place_doubt.clone());
        if self.tags.is_empty() {
            self.tags.clone_from(&defaults.tags);
        }
        self.shell_options.clone_from(&defaults.shell_options);
        if is_shell && self.interpreter.is_none() {
            self.interpreter.clone_from(&defaults.interpreter);
        }
        let Some(shell) = self.interpreter.as_deref().and_then(ShellCommand::parse) else { return false };
        let options = shell.options();
        // One step's flags must not stay on in the shell that all share.
        let is_own = shell.is_bash() && options.commands.is_empty() && options.ignored.is_empty();
        self.interpreter = (!is_own).then(|| shell.stopping_at_failure());
        is_own
    }

    /// Returns whether the key is known. The error says what its value should be.
    pub(super) fn set(&mut self, Pair { key, value, .. }: &Pair) -> Result<bool, &'static str> {
        let value = value.trim();
        let text = || Some(value.to_owned()).filter(|value| !value.is_empty());
        match key.as_str() {
            "name" => self.name = text(),
            "cwd" => self.cwd = text(),
            "ssh" => self.ssh = text(),
            "interpreter" | "shell" => self.interpreter = text(),
            "needs" => self.needs = list(value),
            "tag" | "tags" | "category" => self.tags = list(value),
            "interval" => self.interval = Some(duration(value).ok_or("a duration such as 2s or 1m")?),
            "timeout" => self.timeout = Some(duration(value).ok_or("a duration such as 30, 90s or 5m")?),
            "retry" => {
                self.retry = value
                    .parse()
                    .ok()
                    .filter(|count| *count <= MAX_RETRIES)
                    .ok_or("a number from 0 to 1000")?;
            }
            "allowFailure" => self.allow_failure = switch(value)?,
            "always" => self.always = switch(value)?,
            "background" => self.background = switch(value)?,
            "ready" => self.ready = text(),
            "file" => self.file = text(),
            "append" => self.append = switch(value)?,
            "sudo" => self.sudo = switch(value)?,
            "route" if matches!(value, "run" | "leave") => self.on_route = Some(value == "run"),
            "route" => return Err("run or leave"),
            "manual" => self.manual = switch(value)?,
            "excludeFromRunAll" | "ignore" => self.excluded |= switch(value)?,
            "transform" => self.excluded |= switch(value) == Ok(false),
            "verbatim" => self.verbatim = switch(value)?,
            "expect" => self.expect = switch(value)?,
            "promptEnv" if matches!(value, "auto" | "") => self.prompt_env = None,
            "promptEnv" => self.prompt_env = Some(switch(value).map_err(|_| "auto, always or never")?),
            _ => return Ok(DISPLAY_KEYS.contains(&key.as_str())),
        }
        Ok(true)
    }
}

pub fn switch(value: &str) -> Result<bool, &'static str> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "yes" | "1" | "on" | "always" => Ok(true),
        "false" | "no" | "0" | "off" | "never" => Ok(false),
        _ => Err("true or false"),
    }
}

pub fn list(value: &str) -> Vec<String> {
    let items = value.trim_matches(['[', ']']).split(',').map(|item| item.trim().trim_matches(['"', '\'']));
    items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

fn duration(value: &str) -> Option<Duration> {
    let seconds = value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| humantime::parse_duration(value).ok()).filter(|duration| !duration.is_zero())
}

/// Outside JSON, a key that resembles none of ours is taken to be a site generator's.
fn unknown(pair: &Pair, is_json: bool, offset: usize) -> Option<Problem> {
    let (key, span) = (&pair.key, shift(pair.key_span.clone(), offset));
    if would_approve(key) {
        return Some(ignored_approval(key, span));
    }
    match nearest(key, KEYS.iter().map(|key| key.name)) {
        Some(meant) => {
            let message = format!("There is no attribute `{key}`. Did you mean `{meant}`?");
            Some(Problem::warning("unknown-attribute", span.clone(), message).fixed_by(
                format!("Change to `{meant}`"),
                span,
                meant,
            ))
        }
        None if is_json && !key.contains('/') => Some(Problem::warning(
            "unknown-attribute",
            span,
            format!("There is no attribute `{key}`, so it is ignored."),
        )),
        None => None,
    }
}
