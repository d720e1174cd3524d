//! One program with its arguments: which analysis it needs, and the rules that are data.

use std::borrow::Cow;

use super::{Input, Walker, sed};
use crate::audit::context::Key;
use crate::audit::paths;
use crate::audit::rules::{Arguments, BUILTIN, Catalog, PROGRAMS, Rule};
use crate::audit::unknown::{self, DECODED, DOWNLOADED, SECRET, UNKNOWN};

/// Where the system's own programs are. One of the same name elsewhere may do anything.
const PROGRAM_FOLDERS: [&str; 7] =
    ["", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/opt/homebrew/bin/"];
/// How many leading operands may be subcommands.
const MAX_SUBCOMMANDS: usize = 4;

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
        || PROGRAMS.reads.knows(program)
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
            let call =
                Call { program, name, arguments: PROGRAMS.arguments(program, &words), words: &words, input };
            walker.check_policy(&call);
            if let Some(output) =
                path.contains('/').then(|| walker.run_known_file(path, rest, input)).flatten()
            {
                return output;
            }
            let output = walker.dispatch(&call);
            if program_name(path).is_none()
                && walker.audit.findings.last().is_none_or(|last| last.span != walker.span)
            {
                walker.report("unknown-command", path);
            }
            output
        })
    }

    fn dispatch(&mut self, call: &Call) -> String {
        if let Some(output) = self.builtin(call).or_else(|| self.wrapped(call)).or_else(|| self.shell(call)) {
            return output;
        }
        if is_known(call.program) && asks_for_help(call) {
            return UNKNOWN.to_owned();
        }
        let before = self.reports;
        self.note_reach(call);
        let output = self.code(call).or_else(|| self.find(call)).or_else(|| self.transfer(call));
        let is_handled = self.file_tool(call) || (call.program == "find");
        self.queries(call);
        self.package_script(call);
        self.check_sent(call);
        let is_rehearsal = self.apply_rules(call);
        if self.reports == before && !is_handled && !is_rehearsal {
            self.judge_by_default(call);
        }
        output.unwrap_or_else(|| self.output_of(call))
    }

    /// Reports the patterns that match. Returns whether only a dry-run option held one back.
    pub(super) fn apply_rules(&mut self, call: &Call) -> bool {
        let own = &self.policy.own;
        if !BUILTIN.patterns.knows(call.program) && own.rules.is_empty() {
            return false;
        }
        let folder = self.scope.get(Key::Folder).unwrap_or_default();
        let home = self.scope.live().and_then(|live| live.value("HOME"));
        let classify = |class: &str, word: &str| match class {
            "variable" => word.starts_with("${") && !word.contains('.'),
            "output" => word == UNKNOWN,
            _ => PROGRAMS.is_in(class, &paths::canonical(&paths::resolve(&folder, word), home)),
        };
        let hits = |catalog: &'r Catalog, program| -> Vec<(&'r Rule, &str)> {
            let matches = catalog.patterns.matches(program, &call.arguments, &classify);
            matches
                .map(|(&index, found)| (&catalog.rules[index], found.subject.unwrap_or(call.name)))
                .collect()
        };
        let builtin = hits(&BUILTIN, call.program);
        if is_dry_run(call) {
            return !builtin.is_empty();
        }
        // A folder can bring its own rules, so they add to the verdict and never stand in for it.
        let reports = self.reports;
        [call.program, call.name]
            .into_iter()
            .flat_map(|name| hits(own, name))
            .for_each(|(rule, subject)| self.report(&rule.name, subject));
        self.reports = reports;
        // The gravest rule says it best; the others would repeat it.
        if let Some((rule, subject)) =
            builtin.into_iter().rev().max_by_key(|(rule, _)| self.policy.level(rule))
        {
            self.report(&rule.name, subject);
        }
        false
    }

    /// Runs `words` past the patterns of a language that is not a program, such as `@sql`.
    pub(super) fn apply_language_rules(&mut self, language: &str, client: &str, words: &[String]) {
        if self.spend(super::COMMAND_COST) {
            let arguments = PROGRAMS.arguments(language, words);
            self.apply_rules(&Call { program: language, name: client, words, arguments, input: None });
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

    fn judge_by_default(&mut self, call: &Call) {
        let Call { program, name, arguments, .. } = call;
        if PROGRAMS.readers.has(program) || PROGRAMS.reads.surely(program, arguments) || sed::only_reads(call)
        {
            return;
        }
        match destructive_verb(call) {
            Some(_) if is_dry_run(call) || asks_for_help(call) => self.report("unknown-command", name),
            Some(verb) => self.report("destructive-verb", &format!("{name} {verb}")),
            None if PROGRAMS.network.any(program, arguments) => self.report("network-access", name),
            None if is_known(program) => self.report("changes-things", name),
            None => self.report("unknown-command", name),
        }
        if PROGRAMS.sessions.any(program, arguments) {
            self.open_session(call.input);
        }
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
        let call = Call { program: name, name, arguments: PROGRAMS.arguments("", rest), words: rest, input };
        if let Some(verb) = destructive_verb(&call).filter(|_| !is_dry_run(&call)) {
            self.report("destructive-verb", &format!("{name} {verb}"));
        }
        UNKNOWN.to_owned()
    }

    pub(super) fn check_policy(&mut self, call: &Call) {
        let policy = self.policy;
        let mut blocked = policy.additions.blocked_commands.iter();
        if let Some(command) =
            blocked.find(|command| [call.name, call.program].contains(&command.name.trim()))
        {
            self.report("blocked-command", format!("{}. {}", call.name, command.reason).trim_end());
        }
        // The statement's own text is matched once it has been followed.
        if !policy.patterns.is_empty() {
            let line = format!("{} {}", call.name, call.words.join(" "));
            let written = self.text.get(self.span.clone()).unwrap_or_default();
            if !policy.patterns.iter().any(|(regex, _)| regex.is_match(written)) {
                self.custom_patterns(&line);
            }
        }
    }
}

/// Drops a version or a file system from the name, and resolves synonyms such as `docker-compose`.
fn usual_form<'w>(name: &'w str, words: &'w [String]) -> (&'w str, Cow<'w, [String]>) {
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

fn asks_for_help(call: &Call) -> bool {
    let words: Vec<&str> = call.words.iter().map(String::as_str).collect();
    // BSD tools and interpreters stop reading options at the first operand, so a late `--help` does not stop them.
    let is_late = || {
        (matches!(call.program, "rm" | "chmod" | "chown" | "mv" | "kill" | "find")
            || PROGRAMS.interpreters.contains_key(call.program))
            && words.len() > 1
    };
    let has_subcommands = PROGRAMS.reads.knows(call.program) && !PROGRAMS.ordinary.has(call.program);
    (call.arguments.has("--help -help") && !is_late())
        || words == ["--version"]
        || (has_subcommands
            && matches!(words[..], ["help", ..] | [_, .., "-h"])
            && words.iter().all(|word| !word.contains('/')))
        || (call.program == "aws" && words.last() == Some(&"help"))
}

fn is_dry_run(call: &Call) -> bool {
    let names = "--dry-run --dryrun --dry_run -dry-run --what-if --simulate --noop --no-act --preview-only";
    call.arguments.named(names).any(|flag| !matches!(flag.value, Some("none" | "false" | "0")))
}

/// A subcommand such as `destroy` or `db:drop`, of a program whose operands are not free text.
fn destructive_verb<'c>(call: &Call<'c>) -> Option<&'c str> {
    if PROGRAMS.ordinary.has(call.program) || PROGRAMS.routine.any(call.program, &call.arguments) {
        return None;
    }
    let is_destructive = |word: &str| {
        let last = word.rsplit(':').next().unwrap_or(word);
        !word.contains(['/', '.', ' ', '='])
            && [word, last].iter().any(|verb| PROGRAMS.destructive_verbs.matches(verb))
    };
    let mut sure = 0;
    for operand in &call.arguments.operands {
        sure += usize::from(!operand.doubtful);
        if sure > MAX_SUBCOMMANDS || PROGRAMS.harmless_verbs.has(operand.text) {
            break;
        }
        if is_destructive(operand.text) && !(operand.doubtful && sure > 0) {
            return Some(operand.text);
        }
    }
    None
}
