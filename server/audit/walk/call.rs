//! One program with its arguments: which analysis it needs, and the rules that are data.

use std::borrow::Cow;

use super::default::is_dry_run;
use super::{Input, Walker, verbs};
use crate::audit::context::Key;
use crate::audit::rules::{Arguments, BUILTIN, OPTIONS, PROGRAMS, Rule};
use crate::audit::unknown::{self, DECODED, DOWNLOADED, SECRET, UNKNOWN};
use crate::audit::{Risk, paths};

/// Where the system's own programs are. One of the same name elsewhere may do anything.
const PROGRAM_FOLDERS: [&str; 7] =
    ["", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/opt/homebrew/bin/"];

pub(super) struct Call<'c> {
    /// Its usual name: `python` for `/usr/bin/python3.12`, `docker` for `podman`.
    pub program: &'c str,
    /// Its name as written, without the folder.
    pub name: &'c str,
    pub words: &'c [String],
    pub arguments: Arguments<'c>,
    pub input: Input<'c>,
}

/// The name of a program in one of the system's folders.
pub(super) fn program_name(path: &str) -> Option<&str> {
    let name = paths::file_name(path);
    PROGRAM_FOLDERS.contains(&path.strip_suffix(name)?).then_some(name)
}

pub(super) fn is_known(program: &str) -> bool {
    PROGRAMS.readers.has(program)
        || PROGRAMS.ordinary.has(program)
        || OPTIONS.knows(program)
        || BUILTIN.patterns.knows(program)
}

impl<'r> Walker<'r> {
    /// A program, as `exec` would start it.
    pub(super) fn invoke(&mut self, words: &[String], input: Input) -> String {
        let Some((path, rest)) = words.split_first() else { return String::new() };
        self.deeper(|walker| {
            let name = paths::file_name(path);
            let is_glob = path.contains('/') && name.contains(['*', '?']);
            if name.starts_with("${") || name.is_empty() || is_glob {
                return walker.computed_command(path, rest, input);
            }
            if path.starts_with("/etc/init.d/") {
                return walker.invoke(&[&["service".to_owned(), name.to_owned()], rest].concat(), input);
            }
            let (program, words) = usual_form(name, rest);
            let words = walker.through_links(program, words);
            let call =
                Call { program, name, arguments: OPTIONS.parse(program, &words), words: &words, input };
            let wrapping = super::wrappers::Wrapping::of(&call);
            walker.check_policy(&call, wrapping.as_ref().map(|each| &each.own.arguments));
            if let Some(output) =
                path.contains('/').then(|| walker.run_known_file(path, rest, input)).flatten()
            {
                return output;
            }
            let output = walker.dispatch(&call, wrapping);
            if program_name(path).is_none()
                && walker.audit.findings.last().is_none_or(|last| last.span != walker.span)
            {
                walker.report("unknown-command", path);
            }
            output
        })
    }

    fn dispatch(&mut self, call: &Call, wrapping: Option<super::wrappers::Wrapping>) -> String {
        if let Some(output) =
            self.builtin(call).or_else(|| Some(self.wrapped(wrapping?))).or_else(|| self.shell(call))
        {
            return output;
        }
        if self.help(call) {
            return UNKNOWN.to_owned();
        }
        let before = self.reports;
        self.note_reach(call);
        let output = self.code(call).or_else(|| self.find(call)).or_else(|| self.transfer(call));
        let is_handled = self.file_tool(call) || (call.program == "find");
        self.queries(call);
        self.package_script(call);
        self.check_sent(call);
        self.apply_rules(call);
        if self.reports == before && !is_handled {
            self.judge_by_default(call);
        }
        output.unwrap_or_else(|| self.output_of(call))
    }

    /// Reports the gravest built-in pattern that matches; the others would repeat it. Then notes what the command makes.
    pub(super) fn apply_rules(&mut self, call: &Call) {
        if is_dry_run(call) {
            return;
        }
        if BUILTIN.patterns.knows(call.program) {
            let classify = self.classifier();
            let matches = BUILTIN.patterns.matches(call.program, &call.arguments, &classify);
            let hits: Vec<(&Rule, _)> =
                matches.map(|(&index, found)| (&BUILTIN.rules[index], found.subject)).collect();
            if let Some(&(rule, path)) = hits.iter().rev().max_by_key(|(rule, _)| self.policy.level(rule)) {
                let mut excuses = BUILTIN.patterns.excuses(call.program, &call.arguments, &classify);
                let is_replaceable =
                    excuses.any(|(&index, _)| BUILTIN.rules[index].name == "remove-replaceable");
                let unnamed = if rule.subject.is_empty() { call.name } else { &rule.subject };
                match self.milder(call, rule, path, is_replaceable) {
                    Some((milder, subject)) => self.report(milder, &subject),
                    None => {
                        let disk = if rule.name == "format-disk" && call.program == "mkfs" {
                            self.foreign_disk(call)
                        } else {
                            None
                        };
                        let path = disk.or(path).filter(|_| !rule.message.starts_with("{}"));
                        self.report(&rule.name, path.unwrap_or(unnamed));
                    }
                }
            } else if call.program == "mkfs" {
                self.format_own_image(call);
            }
        }
        self.note_made(call);
    }

    /// The rule and subject that stand in for `rule` when little is lost.
    fn milder(
        &mut self,
        call: &Call,
        rule: &Rule,
        path: Option<&str>,
        is_replaceable: bool,
    ) -> Option<(&'static str, String)> {
        if !self.may_soften(&rule.name) {
            return None;
        }
        if rule.risk == Risk::Blocked {
            let is_own = matches!(call.program, "mkfs" | "mkswap") && self.foreign_disk(call).is_none();
            return path.filter(|_| is_own).map(|path| ("format-own-volume", path.to_owned()));
        }
        let own = self.own_things(call).map(|things| ("remove-own", things));
        own.or_else(|| is_replaceable.then(|| ("remove-replaceable", call.name.to_owned())))
    }

    /// Says whether a word is of a class that a pattern names.
    pub(super) fn classifier(&mut self) -> impl Fn(&str, &str) -> bool + use<'r> {
        let folder = self.scope.get(Key::Folder).unwrap_or_default();
        let home = self.scope.live().and_then(|live| live.value("HOME"));
        move |class, word| match class {
            "variable" => word.starts_with("${") && !word.contains('.'),
            "output" => word == UNKNOWN,
            _ => PROGRAMS.is_in(class, &paths::canonical(&paths::resolve(&folder, word), home)),
        }
    }

    /// Runs `words` past the patterns of a language that is not a program, such as `@sql`.
    pub(super) fn apply_language_rules(&mut self, language: &str, client: &str, words: &[String]) {
        if self.spend(super::COMMAND_COST) {
            let arguments = OPTIONS.parse(language, words);
            let call = Call { program: language, name: client, words, arguments, input: None };
            self.check_policy(&call, None);
            self.apply_rules(&call);
        }
    }

    /// `yarn prisma …` runs the project's own copy of a tool.
    fn package_script(&mut self, call: &Call) {
        let is_tool = |name: &String| BUILTIN.patterns.knows(name) && !PROGRAMS.ordinary.has(name);
        if matches!(call.program, "yarn" | "pnpm" | "bun") && call.words.first().is_some_and(is_tool) {
            self.invoke(call.words, call.input);
        }
    }

    pub(super) fn note_reach(&mut self, call: &Call) {
        self.audit.uses_network |= PROGRAMS.network.any(call.program, &call.arguments);
        self.note_account(call);
    }

    fn output_of(&mut self, call: &Call) -> String {
        let mut sources = vec![call.input.unwrap_or_default().to_owned()];
        for (prints, origin) in [
            (&PROGRAMS.prints_secret, SECRET),
            (&PROGRAMS.prints_decoded, DECODED),
            (&PROGRAMS.prints_download, DOWNLOADED),
        ] {
            if prints.any(call.program, &call.arguments) {
                sources.push(origin.to_owned());
            }
        }
        if !matches!(
            call.program,
            "ls" | "stat" | "wc" | "ssh-keygen" | "sha256sum" | "shasum" | "file" | "du"
        ) {
            sources.extend(call.arguments.texts().map(|path| self.contents(path)));
        }
        let derived = unknown::derived(&sources);
        match self.decoded(call) {
            Some(plain) => format!("{derived}\n{plain}"),
            None => derived,
        }
    }

    /// A command whose name is only known when it runs.
    fn computed_command(&mut self, name: &str, rest: &[String], input: Input) -> String {
        if name.starts_with("${SHELL") {
            return self.invoke(&[&["sh".to_owned()], rest].concat(), input);
        }
        if name.starts_with(DOWNLOADED) {
            self.report_pipeline("run-download", "");
        } else if name.starts_with(DECODED) {
            self.report_pipeline("run-decoded", "");
        } else {
            self.report("not-analysed", if name == UNKNOWN { "the text that it runs" } else { name });
        }
        let Some(first) = rest.first() else { return UNKNOWN.to_owned() };
        // It may be `$RM`, a wrapper such as `$SUDO`, or a tool such as `$KUBECTL`.
        if matches!(first.as_str(), "-rf" | "-fr") {
            return self.invoke(&[&["rm".to_owned()], rest].concat(), input);
        }
        if is_known(first) || PROGRAMS.shells.has(first) {
            return self.invoke(rest, input);
        }
        let call = Call { program: name, name, arguments: OPTIONS.parse("", rest), words: rest, input };
        if let Some(words) = verbs::destructive(&call).filter(|_| !is_dry_run(&call)) {
            self.report("destructive-verb", &words);
        }
        UNKNOWN.to_owned()
    }
}

/// Drops a version or a file system from the name, and resolves synonyms such as `docker-compose`.
pub(super) fn usual_form<'w>(name: &'w str, words: &'w [String]) -> (&'w str, Cow<'w, [String]>) {
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let name = match name.split_once(['.', '_']) {
        Some((family @ ("mkfs" | "fsck" | "newfs"), _)) => family,
        _ if matches!(unversioned, "python" | "pip" | "pypy" | "ruby" | "perl" | "php" | "lua") => {
            unversioned
        }
        _ => name.strip_suffix(".exe").unwrap_or(name),
    };
    match PROGRAMS.synonyms.get(name).map(|usual| (usual, usual.split_once(' '))) {
        Some((_, Some((program, subcommand)))) => {
            (program, [&[subcommand.to_owned()], words].concat().into())
        }
        Some((usual, None)) => (usual, words.into()),
        None => (name, words.into()),
    }
}
