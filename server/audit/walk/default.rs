//! The verdict on a command that no rule reported: whether it only reads, and otherwise what its words suggest.

use super::call::{Call, is_known, usual_form};
use super::{Walker, sed, verbs};
use crate::audit::rules::{BUILTIN, OPTIONS, PROGRAMS};
use crate::audit::{Risk, unknown};

/// How many operands of an unknown program are tried as the start of a command.
const MAX_CANDIDATES: usize = 8;
/// Words after which a string is a command line.
const BEFORE_A_SCRIPT: [&str; 10] =
    ["run", "exec", "ssh", "shell", "--", "-c", "--command", "--cmd", "--exec", "--run"];
const SQL_STARTS: [&str; 6] =
    ["delete from ", "drop table ", "drop database ", "drop schema ", "drop user ", "truncate table "];
const MAX_SQL_START: usize = 16;

impl Walker<'_> {
    pub(super) fn judge_by_default(&mut self, call: &Call) {
        let Call { program, name, arguments, .. } = call;
        if only_reads(call) {
            return;
        }
        let is_meant = !is_dry_run(call) && !asks_for_help(call);
        if is_meant && !is_known(program) && (self.wraps_something_grave(call) || self.sends_grave_sql(call))
        {
            return;
        }
        match verbs::destructive(call).filter(|_| is_meant) {
            Some(words) => self.report("destructive-verb", &words),
            None if PROGRAMS.network.any(program, arguments) => self.report("network-access", name),
            None if is_known(program) => self.report("changes-things", name),
            None => self.report("unknown-command", name),
        }
        if PROGRAMS.sessions.any(program, arguments) {
            self.open_session(call.input);
        }
    }

    /// Returns whether the command only asks for help, which has then been judged.
    pub(super) fn help(&mut self, call: &Call) -> bool {
        let words: Vec<&str> = call.words.iter().map(String::as_str).collect();
        let has_help = asks_for_help(call);
        if PROGRAMS.ignores_help.matches(call.name) || !is_known(call.program) {
            return false;
        }
        let obeys_anywhere = PROGRAMS.obeys_help.has(call.program) && !call.arguments.has("--");
        let is_sure = matches!(words[..], ["--help" | "--version"])
            || (obeys_anywhere && (has_help || matches!(words[..], ["help", ..] | [_, "-h"])))
            || (call.program == "aws"
                && words.last() == Some(&"help")
                && call.arguments.options.is_empty()
                && words.len() <= 3);
        // BSD tools and interpreters stop reading options at the first operand, so a late `--help` does not stop them.
        let is_late = matches!(
            call.program,
            "rm" | "chmod" | "chown" | "mv" | "kill" | "find" | "service" | "redis-cli"
        ) || PROGRAMS.interpreters.contains_key(call.program);
        if !is_sure && has_help && !is_late {
            self.report("changes-things", call.name);
        }
        is_sure || (has_help && !is_late)
    }

    /// An unknown program may be a wrapper. What follows is judged as a command, and kept if it is grave.
    pub(super) fn wraps_something_grave(&mut self, call: &Call) -> bool {
        let operands = call.arguments.operands.iter().take(MAX_CANDIDATES);
        for operand in operands.take_while(|operand| !PROGRAMS.verbs.harmless.has(operand.text)) {
            let rest = &call.words[operand.index..];
            let first = operand.text.split_whitespace().next().unwrap_or_default();
            if !has_dangers(first) {
                continue;
            }
            let before = operand.index.checked_sub(1).map_or("", |at| call.words[at].as_str());
            let is_grave = match rest.get(1) {
                _ if first != operand.text => {
                    BEFORE_A_SCRIPT.contains(&before)
                        && self.if_grave(|walker| walker.run_text(operand.text, Some("")))
                }
                // `tool rm NAME` is more likely the tool's own verb.
                Some(next) if next.starts_with('-') || !verbs::says_so(first) => {
                    self.if_grave(|walker| walker.invoke(rest, call.input.or(Some(""))))
                }
                _ => false,
            };
            if is_grave {
                return true;
            }
        }
        false
    }

    /// Any program that is given such a statement is probably a database client.
    fn sends_grave_sql(&mut self, call: &Call) -> bool {
        let is_statement = |word: &&String| {
            let start = word.trim_start().chars().take(MAX_SQL_START).collect::<String>().to_lowercase();
            SQL_STARTS.iter().any(|each| start.starts_with(*each))
        };
        let is_harmless =
            call.arguments.texts().next().is_some_and(|verb| matches!(verb, "commit" | "search" | "grep"));
        let Some(statement) = call.words.iter().find(is_statement).filter(|_| !is_harmless) else {
            return false;
        };
        self.if_grave(|walker| {
            walker.sql(call.name, statement);
            String::new()
        })
    }

    fn if_grave(&mut self, run: impl FnOnce(&mut Self) -> String) -> bool {
        let (count, risk) = (self.audit.findings.len(), self.audit.risk);
        self.subshell(|walker| walker.perhaps(run));
        self.listed = None;
        self.audit.risk = risk;
        for finding in self.audit.findings.split_off(count) {
            if finding.risk >= Risk::High && finding.rule != "syntax-error" {
                self.audit.risk = self.audit.risk.max(finding.risk);
                self.audit.findings.push(finding);
            } else {
                self.reported.remove(&(finding.rule, finding.span));
            }
        }
        self.audit.findings.len() > count
    }
}

pub(super) fn is_dry_run(call: &Call) -> bool {
    let names = "--dry-run --dryrun --dry_run -dry-run --what-if --simulate --noop --no-act --preview-only";
    let mut flags = call.arguments.options.iter().filter(|flag| names.split(' ').any(|name| flag.is(name)));
    flags.next_back().is_some_and(|flag| {
        let is_computed = call.words[flag.index].contains("${");
        !is_computed && !matches!(flag.value, Some("none" | "false" | "no" | "0"))
    })
}

/// Every option and subcommand is known to be harmless.
fn only_reads(call: &Call) -> bool {
    let reads = |arguments: &crate::audit::rules::Arguments| {
        !arguments.may_act && OPTIONS.reads.surely(call.program, arguments, &is_word_of)
    };
    let repeats = |options: &str| call.arguments.named(options).count() > 1;
    match call.program {
        "sed" => sed::only_reads(call),
        // Which of two signals is sent differs between systems.
        "kill" | "killall" if repeats("-0 -s -n -l -L --signal --list") => false,
        "pkill" if repeats("-0 --signal") => false,
        // Its commands may be in either case.
        "redis-cli" => {
            let mut words = call.words.to_vec();
            call.arguments.operands.iter().for_each(|operand| words[operand.index].make_ascii_lowercase());
            reads(&OPTIONS.parse(call.program, &words))
        }
        program => PROGRAMS.readers.has(program) || reads(&call.arguments),
    }
}

fn is_word_of(class: &str, word: &str) -> bool {
    match class {
        "computed" => unknown::may_be_option(word),
        "several" => unknown::may_be_several(word),
        _ => PROGRAMS.is_word_of(class, word),
    }
}

fn has_dangers(name: &str) -> bool {
    let (program, _) = usual_form(name, &[]);
    BUILTIN.patterns.knows(program)
        || PROGRAMS.shells.has(program)
        || PROGRAMS.clients.values().any(|clients| clients.has(program))
        || matches!(program, "rm" | "shred" | "dd" | "find" | "sudo" | "truncate" | "chown")
}

/// Many programs take `--help=false`, and then do their work.
fn asks_for_help(call: &Call) -> bool {
    let is_help = |name: &str| name.starts_with('-') && "help".starts_with(name.trim_start_matches('-'));
    let has_value = |word: &String| word.split_once('=').is_some_and(|(name, _)| is_help(name));
    call.arguments.surely_has("--help -help") && !call.words.iter().any(has_value)
}
