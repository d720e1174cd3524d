//! Programs that run another command, here or elsewhere: `sudo`, `xargs`, `ssh`, `docker exec` and the like.

use super::call::Call;
use super::{Input, Walker};
use crate::audit::context::Key;
use crate::audit::rules::{Arguments, Arity, Meaning, OPTIONS, PROGRAMS, Words, Wrapper};
use crate::audit::unknown::{self, UNKNOWN};
use crate::text::is_name_char;

/// How many lines of known input `xargs -I` is followed for, one by one.
const MAX_REPLACEMENTS: usize = 16;

/// A command split into a wrapper's own words and the command that it runs.
pub(super) struct Wrapping<'c> {
    wrapper: &'static Wrapper,
    pub own: Call<'c>,
    inner: &'c [String],
}

impl<'c> Wrapping<'c> {
    pub fn of(call: &Call<'c>) -> Option<Self> {
        let (index, wrappers) = &PROGRAMS.wrappers;
        let (wrapper, start) = index
            .matches(call.program, &call.arguments, &|_, _| false)
            .map(|(&at, found)| (&wrappers[at], found.end))
            .max_by_key(|(_, end)| *end)?;
        let (own, inner) = call.words.split_at(inner_start(wrapper, call, start));
        Some(Self {
            wrapper,
            own: Call { words: own, arguments: OPTIONS.parse(call.program, own), ..*call },
            inner,
        })
    }
}

impl Walker<'_> {
    pub(super) fn wrapped(&mut self, Wrapping { wrapper, own, inner }: Wrapping) -> String {
        if own.words.first().is_some_and(|word| word == "--help" || word == "--version") {
            return UNKNOWN.to_owned();
        }
        self.judge_wrapper(wrapper, &own);
        let is_deaf = !wrapper.input.is_empty() && !own.arguments.has(&wrapper.input);
        let input =
            own.input.or((is_deaf || (wrapper.elsewhere && own.arguments.has("-d --detach"))).then_some(""));
        let run = |walker: &mut Self| walker.run_inner(wrapper, &own, inner, input);
        match own.program {
            _ if wrapper.elsewhere => self.elsewhere(run),
            "command" | "builtin" => run(self),
            _ => self.subshell(run),
        }
    }

    fn judge_wrapper(&mut self, wrapper: &Wrapper, own: &Call) {
        self.note_reach(own);
        self.check_sent(own);
        let before = self.reports;
        self.apply_rules(own);
        if wrapper.root {
            self.report("runs-as-root", own.name);
        } else if (!wrapper.quiet || own.arguments.may_act) && self.reports == before {
            let is_remote = PROGRAMS.network.any(own.program, &own.arguments);
            self.report(if is_remote { "network-access" } else { "changes-things" }, own.name);
        }
    }

    fn run_inner(&mut self, wrapper: &Wrapper, own: &Call, mut inner: &[String], input: Input) -> String {
        while let Some(((name, value), rest)) =
            inner.split_first().and_then(|(first, rest)| Some((setting(first)?, rest)))
        {
            if wrapper.joined {
                break;
            }
            self.set_variable(name, value);
            inner = rest;
        }
        if let Some(folder) =
            own.arguments.value("--chdir").or(own.arguments.value("-C").filter(|_| own.program == "env"))
        {
            let folder = self.resolve(folder);
            self.scope.set(Key::Folder, &folder);
        }
        let script = own.arguments.value(&wrapper.script).filter(|_| !wrapper.script.is_empty());
        if let Some(program) = own.arguments.value("--entrypoint").filter(|program| !program.is_empty()) {
            return self.invoke(&[&[program.to_owned()], inner].concat(), input);
        }
        match (own.program, script) {
            ("ansible", _) => self.ansible(&own.arguments),
            ("xargs" | "parallel" | "xe", _) => self.for_each_input(own, inner, input),
            (_, Some(script)) => self.run_text(&format!("{} {}", script_in(script), inner.join(" ")), input),
            _ if inner.is_empty() && PROGRAMS.sessions.any(own.program, &own.arguments) => {
                self.run_input(input)
            }
            ("env", _) if inner.is_empty() => unknown::SECRET.to_owned(),
            _ if inner.is_empty() => UNKNOWN.to_owned(),
            _ if wrapper.joined || (inner.len() == 1 && inner[0].contains(' ')) => {
                self.run_text(&inner.join(" "), input)
            }

            _ => self.invoke(inner, input),
        }
    }

    fn for_each_input(&mut self, own: &Call, inner: &[String], input: Input) -> String {
        let (command, items) = match inner.iter().position(|word| word == ":::") {
            Some(at) => (&inner[..at], inner[at + 1..].join("\n")),
            None => (inner, input.filter(|text| !text.trim().is_empty()).unwrap_or(UNKNOWN).to_owned()),
        };
        let command: Vec<String> = match command {
            [line] => line.split_whitespace().map(str::to_owned).collect(),
            _ => command.to_vec(),
        };
        let mark = own.arguments.value("-I -J").unwrap_or("{}");
        if command.is_empty() {
            return if own.program == "parallel" { self.run_text(&items, Some("")) } else { items };
        }
        if mark.is_empty() || !command.iter().any(|word| word.contains(mark)) {
            let words: Vec<String> =
                command.into_iter().chain(items.split_whitespace().map(str::to_owned)).collect();
            return self.invoke(&words, Some(""));
        }
        let lines = items.lines().take(MAX_REPLACEMENTS);
        let outputs: Vec<String> = lines.map(|line| self.invoke_with(&command, mark, line)).collect();
        unknown::derived(&outputs)
    }

    /// Runs `command` with `item` in place of `mark`.
    pub(super) fn invoke_with(&mut self, command: &[String], mark: &str, item: &str) -> String {
        let marks: usize = command.iter().map(|word| word.matches(mark).count()).sum();
        if !self.spend(marks.saturating_mul(item.len())) {
            return String::new();
        }
        let words: Vec<String> = command.iter().map(|word| word.replace(mark, item)).collect();
        self.invoke(&words, Some(""))
    }

    fn ansible(&mut self, arguments: &Arguments) -> String {
        let module = arguments.value("-m --module-name").unwrap_or("command");
        let text = arguments.value("-a --args").unwrap_or_default();
        match module.rsplit('.').next().unwrap_or(module) {
            _ if arguments.surely_has("-C --check --list-hosts") => {}
            "command" | "shell" | "raw" => return self.run_text(text, Some("")),
            module => {
                let words: Vec<String> =
                    [module].into_iter().chain(text.split_whitespace()).map(str::to_owned).collect();
                self.apply_language_rules("@ansible", "ansible", &words);
                if module == "file" && text.contains("state=absent") {
                    let settings = words.iter().filter_map(|word| setting(word));
                    settings
                        .filter(|(name, _)| matches!(*name, "path" | "dest"))
                        .for_each(|(_, path)| self.delete(path, true));
                }
            }
        }
        UNKNOWN.to_owned()
    }
}

/// The index of the first word of the wrapped command. `start` is the first word after the wrapper's subcommand.
fn inner_start(wrapper: &Wrapper, call: &Call, start: usize) -> usize {
    let rest = &call.words[start..];
    let dashes = rest.iter().position(|word| word == "--");
    if let Some(at) = dashes.filter(|_| wrapper.dashes) {
        return start + at + 1;
    }
    let arguments = match wrapper.switches.as_str() {
        "" => OPTIONS.parse(call.program, rest),
        switches => Arguments::parse(rest, |_, name, long| {
            let arity = match Words::lists(switches, name, long) {
                true => Arity::Switch,
                false if long || name.len() == 1 => Arity::Value,
                false => Arity::Unknown,
            };
            Meaning { arity, is_exact: true, ..Meaning::default() }
        }),
    };
    let mut operands = arguments.operands.iter().filter(|operand| operand.text != "-");
    // Everything after the image, options too, is for the entry point.
    if arguments.has("--entrypoint") {
        return operands.next().map_or(call.words.len(), |image| start + image.index + 1);
    }
    operands.nth(wrapper.operands).map_or(call.words.len(), |operand| start + operand.index)
}

/// `NAME=VALUE`.
fn setting(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| name.chars().all(is_name_char))
}

/// Unwraps the `commands=["…"]` of AWS Systems Manager.
fn script_in(value: &str) -> String {
    let Some(list) = value.strip_prefix("commands=").or_else(|| value.strip_prefix("{\"commands\":")) else {
        return value.to_owned();
    };
    let list = list.trim_end_matches('}');
    serde_json::from_str::<Vec<String>>(list)
        .map_or_else(|_| list.trim_matches(['[', ']', '"', '\'']).to_owned(), |lines| lines.join("\n"))
}
