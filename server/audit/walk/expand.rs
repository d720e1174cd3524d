//! Words to arguments: variables, substitutions, braces and splitting.

use super::Walker;
use super::braces::{self, HOLE};
use crate::audit::context::Key;
use crate::audit::rules::PROGRAMS;
use crate::audit::unknown::{OWN_JOB, UNKNOWN};
use crate::syntax::{Assignment, Modifier, Part, SubstitutionKind, Word};

const MAX_VALUE_BYTES: usize = 256 << 10;
/// Variables that bash sets by itself, and a live shell does not report.
const VOLATILE: [&str; 10] =
    ["RANDOM", "SRANDOM", "SECONDS", "LINENO", "PPID", "UID", "EUID", "FUNCNAME", "PIPESTATUS", "OLDPWD"];

/// Expanded text, and whether white space in it separates arguments.
struct Piece {
    text: String,
    splits: bool,
}

impl Walker<'_> {
    pub(super) fn fields(&mut self, words: &[Word]) -> Vec<String> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            if word
                .parts
                .iter()
                .any(|part| matches!(part, Part::Text { text, quoted: false } if text.contains('{')))
            {
                self.braced(&word.parts, &mut fields);
            } else {
                let pieces: Vec<Piece> = word.parts.iter().map(|part| self.piece(part)).collect();
                split(pieces.iter().map(|piece| (piece.text.as_str(), piece.splits)), &mut fields);
            }
        }
        self.spend(16 * fields.len());
        fields
    }

    /// As in an assignment or a here-document: one string.
    pub(super) fn joined(&mut self, parts: &[Part]) -> String {
        parts.iter().map(|part| self.piece(part).text).collect()
    }

    pub(super) fn assign(&mut self, assignment: &Assignment) {
        let mut value = self.joined(&assignment.value.parts);
        if assignment.append {
            value = format!("{}{value}", self.variable(&assignment.name));
        }
        self.set_variable(&assignment.name, &value);
    }

    pub(super) fn set_variable(&mut self, name: &str, value: &str) {
        if PROGRAMS.steering_variables.matches(name) {
            self.report("changes-lookup", name);
        }
        if matches!(name, "PROMPT_COMMAND" | "GIT_SSH_COMMAND" | "PAGER" | "GIT_PAGER") {
            self.subshell(|walker| walker.run_text(value, Some("")));
        }
        self.check_subscript(value);
        if value.len() > MAX_VALUE_BYTES {
            self.report("too-complex", "");
        }
        let is_opaque = value == UNKNOWN || value.len() > MAX_VALUE_BYTES;
        if is_opaque {
            self.note_reassigned(name);
        }
        let stand_in = format!("${{{name}}}");
        self.scope.set(Key::Variable(name.to_owned()), if is_opaque { &stand_in } else { value });
    }

    /// Where bash takes text for a number or a variable's name, it runs a substitution in a subscript, even a quoted one.
    pub(super) fn check_subscript(&mut self, text: &str) {
        let mut brackets = text.match_indices('[').map(|(at, _)| text.split_at(at));
        let subscript = brackets.find(|(before, _)| before.ends_with(crate::text::is_name_char));
        if subscript.is_some_and(|(_, rest)| rest.contains("$(") || rest.contains('`')) {
            self.report("not-analysed", "a command in a subscript");
        }
    }

    pub(super) fn note_tested(&mut self, words: &[Word]) {
        for part in words.iter().flat_map(|word| &word.parts) {
            if let Part::Variable { name, .. } = part {
                self.tested.insert(name.clone());
            }
        }
    }

    fn braced(&mut self, parts: &[Part], fields: &mut Vec<String>) {
        let (mut template, mut holes) = (String::new(), Vec::new());
        for part in parts {
            match part {
                Part::Text { text, quoted: false } if !text.contains(HOLE) => template.push_str(text),
                _ => {
                    template.push_str(&format!("{HOLE}{}{HOLE}", holes.len()));
                    holes.push(self.piece(part));
                }
            }
        }
        let Some(words) = braces::expand(&template) else {
            self.report("too-complex", "");
            self.spend(braces::COST_OF_GIVING_UP);
            return fields.push(UNKNOWN.to_owned());
        };
        let size = template.len() + holes.iter().map(|hole| hole.text.len()).sum::<usize>();
        if !self.spend(size.saturating_mul(words.len())) {
            return;
        }
        for word in words {
            let pieces =
                word.split(HOLE).enumerate().filter(|(_, text)| !text.is_empty()).map(|(at, text)| {
                    let hole =
                        text.parse::<usize>().ok().filter(|_| at % 2 == 1).and_then(|index| holes.get(index));
                    hole.map_or((text, false), |hole| (hole.text.as_str(), hole.splits))
                });
            split(pieces, fields);
        }
    }

    fn piece(&mut self, part: &Part) -> Piece {
        let (text, splits) = match part {
            Part::Text { text, .. } => (text.clone(), false),
            Part::Variable { name, modifier, quoted, .. } => (
                self.modified(name, modifier),
                !quoted || name == "@" || matches!(modifier, Modifier::Elements),
            ),
            Part::Substitution { kind, body, quoted } => {
                let input = (*kind == SubstitutionKind::Writable).then_some(UNKNOWN);
                let outer = (self.empty_variable.take(), self.session.take(), self.pipeline.take());
                let output = self.subshell(|walker| walker.sequence(body, input));
                (self.empty_variable, self.session, self.pipeline) = outer;
                match kind {
                    SubstitutionKind::Output => (output.trim_end_matches('\n').to_owned(), !quoted),
                    SubstitutionKind::Readable => (self.pipe_file(&output), false),
                    SubstitutionKind::Writable => ("/dev/fd/63".to_owned(), false),
                }
            }
            Part::Computed(inner) => {
                self.joined(inner);
                (UNKNOWN.to_owned(), false)
            }
        };
        Piece { text: if self.spend(text.len()) { text } else { UNKNOWN.to_owned() }, splits }
    }

    /// A name for `<(…)`, from which its output can be read.
    fn pipe_file(&mut self, contents: &str) -> String {
        let name = format!("pipe-{}", self.work);
        self.scope.set(Key::Contents(name.clone()), contents);
        format!("/dev/fd/{name}")
    }

    fn modified(&mut self, name: &str, modifier: &Modifier) -> String {
        if let Modifier::Required(message) = modifier {
            self.joined(message);
            self.tested.insert(name.to_owned());
        }
        let outer = self.empty_variable.clone();
        let value = self.variable(name);
        match modifier {
            Modifier::TrimSlash => value.strip_suffix('/').unwrap_or(&value).to_owned(),
            Modifier::Default { word, assign } => {
                self.empty_variable = outer;
                let default = self.joined(word);
                let is_unset = value.is_empty() || value.starts_with(&format!("${{{name}"));
                if !is_unset || (default.is_empty() && !value.is_empty()) {
                    return value;
                }
                if *assign {
                    self.set_variable(name, &default);
                }
                default
            }
            _ => value,
        }
    }

    fn variable(&mut self, name: &str) -> String {
        if name.starts_with('_') && self.nested.is_some() && !name.contains(char::is_uppercase) {
            return format!("${{{name}}}");
        }
        let key = if name == "PWD" { Key::Folder } else { Key::Variable(name.to_owned()) };
        let is_ours = self.scope.is_written(&key);
        let is_tested = self.tested.contains(name);
        let value = self.scope.get(key).or_else(|| self.is_unset_live(name).then(|| "".into()));
        let is_in_doubt =
            value.as_deref() == Some("") && (self.variables_in_doubt || self.scope.get(Key::Doubt).is_some());
        let bare = format!("${{{name}}}");
        match (name, value.as_deref()) {
            ("PWD", None | Some("")) => ".".to_owned(),
            ("HOME", None) => "~".to_owned(),
            ("IFS", None | Some("")) => " ".to_owned(),
            (_, Some("")) if !is_tested && (is_ours || !is_in_doubt) => {
                self.empty_variable.get_or_insert_with(|| name.to_owned());
                String::new()
            }
            (_, Some(value)) if !value.is_empty() && value != bare && value != UNKNOWN => value.to_owned(),
            ("!", _) => OWN_JOB.to_owned(),
            _ if name.starts_with('_') || !name.starts_with(char::is_alphanumeric) => UNKNOWN.to_owned(),
            _ if is_tested || name == "USER" => format!("${{{name}:?}}"),
            _ => bare,
        }
    }

    fn is_unset_live(&self, name: &str) -> bool {
        let is_reported = name.starts_with(char::is_alphabetic)
            && !VOLATILE.contains(&name)
            && !["BASH", "EPOCH", "HOME", "MDSTEP_"].iter().any(|prefix| name.starts_with(prefix));
        is_reported && self.scope.live().is_some_and(|live| !live.variables.contains_key(name))
    }

    /// Binds `$1`, `$2` and `$@`.
    pub(super) fn set_parameters(&mut self, arguments: &[String]) {
        const MAX_PARAMETERS: usize = 9;
        for (index, argument) in arguments.iter().enumerate().take(MAX_PARAMETERS) {
            self.scope.set(Key::Variable((index + 1).to_string()), argument);
        }
        let all = if arguments.is_empty() { UNKNOWN.to_owned() } else { arguments.join(" ") };
        for name in ["@", "*"] {
            self.scope.set(Key::Variable(name.to_owned()), &all);
        }
    }
}

fn split<'t>(pieces: impl Iterator<Item = (&'t str, bool)>, fields: &mut Vec<String>) {
    let mut field: Option<String> = None;
    for (text, splits) in pieces {
        if !splits {
            field.get_or_insert_default().push_str(text);
            continue;
        }
        for (index, chunk) in text.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                fields.extend(field.take());
            }
            if !chunk.is_empty() {
                field.get_or_insert_default().push_str(chunk);
            }
        }
    }
    fields.extend(field);
}
