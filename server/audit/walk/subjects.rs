//! Where the walk starts: at a script, a file that is to be written, or statements for a database client.

use super::{Walker, is_shell};
use crate::audit::rules::PROGRAMS;
use crate::audit::{Subject, paths};
use crate::syntax::{self, Gap, GapKind, Script};

impl Walker<'_> {
    /// Judges the whole text. Returns it parsed, if it is shell text.
    pub fn subject(&mut self, subject: &Subject) -> Script {
        match subject {
            Subject::Script { interpreter: Some(interpreter) } if !is_shell(interpreter) => {
                self.report("not-analysed", &format!("a script for {interpreter}"));
                self.give_to(interpreter);
            }
            Subject::Script { .. } => {
                let script = syntax::parse(self.text);
                self.script(&script);
                return script;
            }
            Subject::Statements { client } => {
                self.report("changes-things", client.split_whitespace().next().unwrap_or("The client"));
                self.give_to(client);
            }
            Subject::File { path, append, as_root } => return self.file(path, *append, *as_root),
        }
        Script::default()
    }

    fn give_to(&mut self, command: &str) {
        self.custom_patterns(self.text);
        self.subshell(|walker| walker.run_text(command, Some(walker.text)));
    }

    fn file(&mut self, path: &str, append: bool, as_root: bool) -> Script {
        let (text, path) = (self.text, self.expand_path(path));
        if as_root {
            self.invoke(&["sudo".to_owned(), "true".to_owned()], Some(""));
        }
        self.check_redirection_policy(&path);
        self.write(&path, text, append);
        if self.audit.findings.is_empty() {
            self.report("write-file", &path);
        }
        let shebang = text.strip_prefix("#!").and_then(|rest| rest.lines().next());
        let interpreter = match shebang {
            Some(line) => line.split_whitespace().map(paths::file_name).find(|word| !is_env_word(word)),
            None if self.is_in("startup", &path) || self.is_in("shell-script", &path) => Some("sh"),
            None => None,
        };
        match interpreter {
            Some(name) if PROGRAMS.shells.has(name) => self.later_script(),
            Some(name) => {
                self.give_to(name);
                Script::default()
            }
            None => Script::default(),
        }
    }

    /// The text runs some other time, perhaps in another kind of shell, so nothing of this shell holds.
    fn later_script(&mut self) -> Script {
        let mut script = syntax::parse(self.text);
        script.gaps.retain(|Gap { kind, .. }| *kind == GapKind::TooComplex);
        self.elsewhere(|walker| walker.script(&script));
        self.audit.findings.retain(|finding| finding.rule != "lines-after-shell" && !finding.is_routine());
        self.audit.refusal = None;
        (self.audit.uses_network, self.audit.accounts) = Default::default();
        script
    }

    fn expand_path(&mut self, path: &str) -> String {
        let quoted = format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\"").replace('`', "\\`"));
        let script = syntax::parse(&quoted.replace("$(", "\\$("));
        let word = script.commands().first().and_then(|(_, command)| command.words.first());
        word.map_or_else(|| path.to_owned(), |word| self.joined(&word.parts))
    }
}

fn is_env_word(word: &str) -> bool {
    word == "env" || word.starts_with('-')
}
