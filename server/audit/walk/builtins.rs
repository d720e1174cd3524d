//! Builtins that change what is known, and commands whose output can be worked out.

use base64::Engine;

use super::Walker;
use super::call::Call;
use crate::audit::context::Key;
use crate::audit::paths;
use crate::audit::unknown::{self, SCRATCH, SECRET, UNKNOWN};
use crate::syntax::unescape;

impl Walker<'_> {
    pub(super) fn builtin(&mut self, call: &Call) -> Option<String> {
        let first = call.arguments.texts().next();
        let takes_names = matches!(
            call.program,
            "[" | "test" | "let" | "read" | "unset" | "wait" | "declare" | "typeset" | "local" | "readonly"
        );
        if takes_names || (call.program == "printf" && call.arguments.has("-v")) {
            call.words.iter().for_each(|word| self.check_subscript(word));
        }
        match call.program {
            "echo" => return Some(echo(call.words)),
            "printf" => return Some(self.printf(call.words)),
            "cat" => return Some(self.cat(call)),
            "whoami" => return Some("${USER:?}".to_owned()),
            "dirname" => {
                return Some(
                    self.resolve(&format!("{}/..", first.filter(|path| path.starts_with(['/', '~']))?)),
                );
            }
            "realpath" if first.is_some_and(unknown::is_known) => return Some(self.resolve(first?)),
            "ls" if call.arguments.has("-d") && !call.arguments.has("-l") => {
                return Some(call.arguments.texts().collect::<Vec<_>>().join("\n"));
            }
            "pwd" => return Some(self.resolve(".")),
            "which" => return Some(first.unwrap_or(UNKNOWN).to_owned()),
            "command" if call.words.first().is_some_and(|word| word.eq_ignore_ascii_case("-v")) => {
                return Some(first.unwrap_or(UNKNOWN).to_owned());
            }
            "mktemp" => {
                self.report("write-file", "a temporary file");
                return Some(format!("/tmp/{SCRATCH}"));
            }
            "set" | "export" | "declare" if call.words.iter().all(|word| word == "-p") => {
                return Some(SECRET.to_owned());
            }
            ":" | "true" | "false" | "export" | "declare" | "typeset" | "local" | "readonly" => {}
            "cd" | "pushd" => self.change_folder(first.unwrap_or("~")),
            "popd" => self.change_folder("-"),
            "read" | "mapfile" | "readarray" | "getopts" => self.read(call),
            "unset" => call.arguments.texts().for_each(|name| self.unset(name, call.arguments.has("-f"))),
            "unalias" => {
                call.arguments.texts().for_each(|name| self.scope.set(Key::Alias(name.to_owned()), ""))
            }
            "alias" => call.arguments.texts().for_each(|definition| self.alias(definition)),
            // Under `set -u` an unset variable stops the step instead of vanishing.
            "set" if call.arguments.has("-u") || call.words.iter().any(|word| word == "nounset") => {
                self.variables_in_doubt = true;
            }
            "set" if call.words.first().is_some_and(|word| word == "--") => {
                self.set_parameters(&call.words[1..])
            }
            "set" => {}
            "shift" => self.set_parameters(&[UNKNOWN; 9].map(str::to_owned)),
            "trap" => {
                let action = first.filter(|action| *action != "-" && call.arguments.operands.len() > 1);
                let outer = std::mem::replace(&mut self.variables_in_doubt, true);
                self.subshell(|walker| walker.run_text(action.unwrap_or_default(), Some("")));
                self.variables_in_doubt = outer;
            }
            _ => return None,
        }
        Some(String::new())
    }

    /// What `base64 -d` would print, if its input is known.
    pub(super) fn decoded(&self, call: &Call) -> Option<String> {
        let text = call.input.filter(|_| call.program == "base64" && call.arguments.has("-d -D --decode"))?;
        let packed: String = text.split_whitespace().collect();
        String::from_utf8(base64::engine::general_purpose::STANDARD.decode(packed).ok()?).ok()
    }

    fn change_folder(&mut self, target: &str) {
        self.note_entered(target);
        let current = self.scope.get(Key::Folder).unwrap_or_default();
        let folder = if target == "-" { UNKNOWN.to_owned() } else { paths::folder_after(&current, target) };
        self.scope.set(Key::Folder, &folder);
    }

    fn read(&mut self, call: &Call) {
        let line = unknown::derived(call.input.as_slice());
        for name in call.arguments.texts().chain(call.arguments.value("-a")).chain(["REPLY"]) {
            self.set_variable(name, &line);
        }
    }

    fn unset(&mut self, name: &str, is_function: bool) {
        self.scope.set(
            if is_function { Key::Function(name.to_owned()) } else { Key::Variable(name.to_owned()) },
            "",
        );
    }

    fn alias(&mut self, definition: &str) {
        if let Some((name, text)) = definition.split_once('=') {
            self.report("changes-lookup", name);
            self.scope.set(Key::Alias(name.to_owned()), text);
        }
    }

    fn cat(&mut self, call: &Call) -> String {
        let input = call.input.unwrap_or(UNKNOWN);
        if call.arguments.operands.is_empty() {
            return input.to_owned();
        }
        call.arguments
            .texts()
            .map(|path| if path == "-" { input.to_owned() } else { self.contents(path) })
            .collect()
    }

    fn printf(&mut self, words: &[String]) -> String {
        match words {
            [option, name, rest @ ..] if option == "-v" => {
                self.set_variable(name, &unknown::derived(rest));
                String::new()
            }
            [format, values @ ..] if self.spend(format.len().saturating_mul(values.len())) => {
                printf(format, values)
            }
            _ => String::new(),
        }
    }
}

fn echo(words: &[String]) -> String {
    let is_option =
        |word: &&String| word.strip_prefix('-').is_some_and(|rest| rest.chars().all(|c| "neE".contains(c)));
    let (options, rest) = words.split_at(words.iter().take_while(is_option).count());
    let line = rest.join(" ") + "\n";
    if options.iter().any(|option| option.contains('e')) { unescape(&line) } else { line }
}

fn printf(format: &str, values: &[String]) -> String {
    let format = unescape(format).replace("%%", "");
    let mut values = values.iter();
    let mut output = String::new();
    loop {
        let mut pieces = format.split('%');
        output.push_str(pieces.next().unwrap_or_default());
        for piece in pieces {
            output.push_str(values.next().map_or("", String::as_str));
            output.push_str(piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, rest)| rest));
        }
        if values.len() == 0 || !format.contains('%') {
            return output;
        }
    }
}
