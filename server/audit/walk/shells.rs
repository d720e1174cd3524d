//! Commands that run shell text: `sh -c`, `eval`, `source`, and scripts that the document wrote or downloaded.

use super::call::Call;
use super::{Input, Walker};
use crate::audit::context::Key;
use crate::audit::paths;
use crate::audit::rules::{OPTIONS, PROGRAMS};
use crate::audit::unknown::{DECODED, DOWNLOADED, UNKNOWN};

impl Walker<'_> {
    pub(super) fn shell(&mut self, call: &Call) -> Option<String> {
        let output = match call.program {
            "eval" => self.run_text(&call.words.join(" "), call.input),
            "source" | "." => {
                let (path, arguments) = call.words.split_first()?;
                self.run_file(path, arguments, call.input)
            }
            "at" | "batch" if call.input.is_some() && !call.arguments.surely_has("-l -c -r -d") => {
                self.report("changes-things", call.name);
                return Some(self.subshell(|walker| walker.run_input(call.input)));
            }
            name if PROGRAMS.shells.has(name) => {
                return Some(self.subshell(|walker| walker.child_shell(call)));
            }
            _ => return None,
        };
        self.scope.set(Key::Doubt, "");
        Some(output)
    }

    /// A shell that reads its commands from `input`.
    pub(super) fn run_input(&mut self, input: Input) -> String {
        match input {
            Some(text) => {
                let is_unread = |line: &str| {
                    line.starts_with("${")
                        && ![DOWNLOADED, DECODED].iter().any(|origin| line.starts_with(origin))
                };
                if std::mem::take(&mut self.is_piped) && text.lines().any(is_unread) {
                    self.report_pipeline("run-unread", "");
                }
                self.run_text(text, Some(""))
            }
            None => {
                self.report("not-analysed", "what is typed into the new shell");
                self.open_session(None);
                UNKNOWN.to_owned()
            }
        }
    }

    pub(super) fn open_session(&mut self, input: Input) {
        if input.is_none() {
            self.session = Some(self.span.clone());
        }
    }

    /// Runs a file by its path, if the document put something there.
    pub(super) fn run_known_file(
        &mut self,
        path: &str,
        arguments: &[String],
        input: Input,
    ) -> Option<String> {
        let contents = self.scope.get(Key::Contents(paths::file_name(path).to_owned()))?;
        let interpreter = contents.strip_prefix("#!").and_then(|rest| rest.lines().next());
        Some(self.subshell(|walker| match interpreter.filter(|line| !line.contains("sh")) {
            Some(line) => walker.run_text(line, Some(&contents)),
            None => walker.run_file(path, arguments, input),
        }))
    }

    /// Reports running `contents` if it was downloaded or decoded. `path` is where it was read from, if anywhere.
    pub(super) fn check_origin(&mut self, contents: &str, path: Option<&str>) -> bool {
        match path.filter(|path| !path.starts_with("/dev/")) {
            Some(path) if contents.starts_with(DOWNLOADED) => self.report("run-downloaded-file", path),
            None if contents.starts_with(DOWNLOADED) => self.report_pipeline("run-download", ""),
            _ if contents.starts_with(DECODED) => self.report_pipeline("run-decoded", ""),
            _ => return false,
        }
        true
    }

    fn child_shell(&mut self, call: &Call) -> String {
        let is_setting = |text: &str| matches!(text, "-" | "pipefail" | "errexit") || text.starts_with('+');
        let first = call.arguments.operands.iter().find(|operand| !is_setting(operand.text));
        let start = first.map_or(call.words.len(), |operand| operand.index);
        let options = OPTIONS.parse(call.program, &call.words[..start]);
        match &call.words[start..] {
            _ if options.surely_has("-n --version --help") => UNKNOWN.to_owned(),
            [script, rest @ ..] if options.has("-c") => {
                if let Some((zeroth, arguments)) = rest.split_first() {
                    self.scope.set(Key::Variable("0".to_owned()), zeroth);
                    self.set_parameters(arguments);
                }
                self.run_text(script, call.input)
            }
            [path, arguments @ ..] if !options.has("-s") => self.run_file(path, arguments, call.input),
            _ if options.has("-i") && call.input.is_some_and(|input| input.starts_with("${")) => {
                self.report_pipeline("reverse-shell", "");
                self.run_input(call.input)
            }
            arguments => {
                self.set_parameters(arguments);
                self.run_input(call.input)
            }
        }
    }

    fn run_file(&mut self, path: &str, arguments: &[String], input: Input) -> String {
        if matches!(path, "/dev/stdin" | "/dev/fd/0") {
            return self.run_input(input);
        }
        let contents = self.contents(path);
        if self.check_origin(&contents, Some(path)) {
            return UNKNOWN.to_owned();
        }
        self.report(
            "not-analysed",
            if path.starts_with("/dev/fd/") { "the text that it runs" } else { path },
        );
        if contents.starts_with("${") {
            return UNKNOWN.to_owned();
        }
        self.set_parameters(arguments);
        self.run_text(&contents, input)
    }
}
