//! Statements given to database clients, as words for the `@sql`, `@redis` and `@mongo` patterns.

use super::Walker;
use super::call::Call;
use super::code::{Token, tokens};
use crate::audit::rules::PROGRAMS;

impl Walker<'_> {
    pub(super) fn queries(&mut self, call: &Call) {
        let Some((language, _)) = PROGRAMS.clients.iter().find(|(_, clients)| clients.has(call.program))
        else {
            return;
        };
        let values = call.arguments.options.iter().filter_map(|flag| flag.value);
        let mut texts: Vec<String> = call
            .arguments
            .texts()
            .chain(values)
            .filter(|text| language != "redis" && text.contains([' ', '(']))
            .map(str::to_owned)
            .collect();
        texts.extend(call.input.map(str::to_owned));
        texts.extend(call.arguments.value("-f --file").map(|path| self.contents(path)));
        if language == "redis" {
            self.apply_language_rules("@redis", call.name, &lowered(call.words.iter().map(String::as_str)));
        }
        for text in texts.iter().filter(|text| !text.is_empty()) {
            if !self.spend(text.len()) {
                return;
            }
            let statements = match language.as_str() {
                "redis" => text.lines().map(|line| lowered(line.split_whitespace())).collect(),
                "mongo" => vec![tokens(text).iter().filter_map(Token::name).map(str::to_owned).collect()],
                _ => sql_statements(text),
            };
            statements
                .iter()
                .for_each(|words| self.apply_language_rules(&format!("@{language}"), call.name, words));
            let escapes = ["\\! ", ".shell ", ".system ", "system "];
            for command in
                text.lines().filter_map(|line| escapes.iter().find_map(|each| line.trim().strip_prefix(each)))
            {
                self.subshell(|walker| walker.run_text(command, Some("")));
            }
        }
    }

    pub(super) fn sql(&mut self, client: &str, text: &str) {
        if self.spend(text.len()) {
            sql_statements(text).iter().for_each(|words| self.apply_language_rules("@sql", client, words));
        }
    }
}

fn lowered<'w>(words: impl Iterator<Item = &'w str>) -> Vec<String> {
    words.map(str::to_lowercase).collect()
}

/// The words of each statement in lower case, without comments, and with `?` for anything quoted.
fn sql_statements(text: &str) -> Vec<Vec<String>> {
    let (mut statements, mut words) = (Vec::new(), Vec::new());
    let (mut rest, mut depth) = (text, 0);
    while let Some(c) = rest.chars().next() {
        let past =
            |skip: usize, end: &str| rest[skip..].find(end).map_or(rest.len(), |at| skip + at + end.len());
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let length = match c {
            '-' if rest.starts_with("--") => past(2, "\n"),
            // MySQL runs what is in such a comment, after a version number.
            '/' if rest.starts_with("/*!") => {
                rest.len() - rest[3..].trim_start_matches(|c: char| c.is_ascii_digit()).len()
            }
            '(' | ')' => {
                depth += if c == '(' { 1 } else { -1 };
                1
            }
            '/' if rest.starts_with("/*") => past(2, "*/"),
            '\\' => past(1, "\n"),
            '\'' | '"' | '`' => {
                words.push("?".to_owned());
                past(1, &rest[..1])
            }
            ';' => {
                statements.push(std::mem::take(&mut words));
                1
            }
            _ if is_word(c) => {
                let word = rest.split(|c| !is_word(c)).next().unwrap_or(rest);
                // A subquery's condition does not limit the statement around it.
                if depth <= 0 || !word.eq_ignore_ascii_case("where") {
                    words.push(word.to_lowercase());
                }
                word.len()
            }
            _ => c.len_utf8(),
        };
        rest = &rest[length..];
    }
    statements.push(words);
    statements
}
