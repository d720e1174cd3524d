//! The request that has the driver run a step, and report what the step may have changed.

use std::fmt::Write;

use super::guards::{self, Setting, Sites};
use super::link::Level;
use super::{StepOptions, driver};
use crate::error::Result;
use crate::gate::Proposal;
use crate::syntax::{self, Effects, Script};
use crate::text::{is_variable_name, program, shell_quote};

/// Interpreters that go by a file's extension.
const EXTENSIONS: [(&str, &str); 12] = [
    ("python", "py"),
    ("uv", "py"),
    ("node", "js"),
    ("deno", "ts"),
    ("bun", "ts"),
    ("tsx", "ts"),
    ("ts-node", "ts"),
    ("ruby", "rb"),
    ("php", "php"),
    ("pwsh", "ps1"),
    ("java", "java"),
    ("go", "go"),
];

pub struct StepRequest {
    /// What comes before the step in either form.
    preparation: String,
    /// The step's first command.
    beginning: String,
    /// What bash runs: the script, or the call of its interpreter.
    text: String,
    guarded: Option<String>,
    keeps_output: bool,
    pub sites: Sites,
    pub has_jobs: bool,
}

impl StepRequest {
    pub fn new(
        proposal: &Proposal,
        options: &StepOptions,
        level: &mut Level,
        unattended: bool,
    ) -> Result<Self> {
        let mut preparation = driver::exports(proposal)?;
        let placement = &proposal.placement;
        if let Some(folder) = &placement.folder {
            let _ = write!(preparation, "\\__mdstep_visit {} && ", driver::folder_word(folder));
        }
        let mut text = proposal.script.clone();
        if let Some(interpreter) = &placement.interpreter {
            let _ =
                write!(preparation, "\\__mdstep_save {} {} && ", file_name(interpreter)?, shell_quote(&text));
            text = format!("{interpreter} \"$__mdstep_scratch\"\n");
        }
        let script = syntax::parse(&text);
        let mut effects = Effects::of(&script, &text, &level.state);
        effects.variables.extend(proposal.secrets.iter().map(|(name, _)| name.clone()));
        if placement.folder.is_some() {
            effects.place = true;
            effects.variables.extend(["PWD", "OLDPWD"].map(String::from));
        }
        let mut settings = format!("__mdstep_report={}", shell_quote(&level.expect(effects)));
        let has_jobs = has_jobs(&script);
        let beginning = format!(
            "{{ \\__mdstep_begin {} {} \"$__mdstep_last_word\" && [[ 1 ]]; }} >/dev/null 2>&1;",
            level.status,
            shell_quote(&before_each_command(has_jobs, &options.watched))
        );
        let setting = Setting {
            state: &level.state,
            functions: &mut level.functions,
            verbose: level.verbose,
            unattended,
            status_is_read: options.status_is_read,
        };
        let (guarded, sites) = match guards::guard(&script, &text, setting) {
            Some(guarded) => {
                level.verbose |= guarded.sets_verbose;
                settings += &claim(&guarded.functions, level);
                (Some(join(&beginning, &guarded.pieces, script.statements.is_empty())), guarded.sites)
            }
            None => (None, Sites::default()),
        };
        Ok(Self {
            preparation: format!("{settings}; {preparation}"),
            beginning,
            sites: if placement.interpreter.is_some() { Sites::default() } else { sites },
            text,
            guarded,
            keeps_output: options.keeps_output,
            has_jobs,
        })
    }

    pub fn first(&self) -> String {
        let Some(guarded) = &self.guarded else { return self.plain() };
        let check = match &self.text {
            text if text.contains("extglob") => "extglob",
            text if text.contains('(') && text.trim_end().contains('\n') => "apart",
            _ => "here",
        };
        self.taking(&format!("guarded {check} {}", shell_quote(guarded)))
    }

    /// For a script that bash and the parser do not read alike.
    pub fn plain(&self) -> String {
        self.taking(&format!("plain {} {}", shell_quote(&self.beginning), shell_quote(&self.text)))
    }

    fn taking(&self, how: &str) -> String {
        let relay = if self.keeps_output { " && \\__mdstep_keep_output" } else { "" };
        format!("{}\\__mdstep_take_{how}{relay}", self.preparation)
    }
}

/// An assignment, after a space, that tells the driver of functions that a step defines.
pub fn claim(functions: &[String], level: &mut Level) -> String {
    let names: String =
        functions.iter().filter(|name| level.functions.claim(name)).map(|name| format!("{name} ")).collect();
    if names.is_empty() { names } else { format!(" __mdstep_own+={}", shell_quote(&names)) }
}

/// After an expansion error `eval` would go on with the next command, so each piece is one command, which runs only if
/// the one before it reached its end.
fn join(beginning: &str, pieces: &[String], is_empty: bool) -> String {
    const BETWEEN: &str = r#"
{ \__mdstep_pause "$_"; } >/dev/null 2>&1; }
{ { [[ -n $__mdstep_reached ]] || \builtin continue 9999; \__mdstep_resume "$_" && [[ 1 ]]; } >/dev/null 2>&1; "#;
    let status = if is_empty { "0" } else { "\"$?\"" };
    format!(
        "{{ {beginning} {}\n\n{{ \\__mdstep_stop {status} \"$_\"; }} >/dev/null 2>&1; }}",
        pieces.join(BETWEEN)
    )
}

/// The action of the driver's DEBUG trap; empty if none is needed.
fn before_each_command(has_jobs: bool, watched: &[String]) -> String {
    let mut action = if has_jobs { "\\__mdstep_forget_jobs \"$_\"; " } else { "" }.to_owned();
    for name in watched.iter().filter(|name| is_variable_name(name)) {
        let _ = write!(
            action,
            "[[ ${{{name}-}} == \"${{__mdstep_told_{name}-}}\" ]] || \\__mdstep_tell {name} \"${{{name}-}}\" \"$_\"; "
        );
    }
    action
}

/// Whether it may start or list background jobs.
fn has_jobs(script: &Script) -> bool {
    let mut found = !script.gaps.is_empty();
    script.visit(&mut |statement| found |= statement.background);
    found || script.programs().iter().any(|name| matches!(name.as_str(), "jobs" | "wait" | "setsid"))
}

/// Hidden, except from `go run`, which would pass it over.
fn file_name(interpreter: &str) -> Result<String> {
    let runs = |name: &str| {
        let mut programs = interpreter.split(' ').map(program);
        programs.any(|program| program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == name)
    };
    let nonce = driver::nonce()?;
    Ok(match EXTENSIONS.iter().find(|(name, _)| runs(name)) {
        Some((_, "go")) => format!("mdstep-{nonce}.go"),
        Some((_, extension)) => format!(".mdstep-{nonce}.{extension}"),
        None => format!(".mdstep-{nonce}"),
    })
}
