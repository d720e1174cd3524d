//! Short programs in Python, Node, Perl, Ruby and the like, read as names and strings.

use super::Walker;
use super::call::Call;
use crate::audit::rules::{Operand, PROGRAMS};
use crate::audit::unknown::{self, UNKNOWN};
use crate::syntax::unescape;

/// How far past a function's name its arguments are looked for.
const MAX_ARGUMENT_TOKENS: usize = 64;

#[derive(PartialEq)]
pub(super) enum Token<'t> {
    Name(&'t str),
    Text(String),
    Backticks(&'t str),
    Mark(char),
}

impl Walker<'_> {
    pub(super) fn code(&mut self, call: &Call) -> Option<String> {
        let options = PROGRAMS.interpreters.get(call.program)?;
        let script = script_operand(call);
        let is_awk = call.program == "awk";
        let is_inline = is_awk || (call.program == "deno" && call.arguments.texts().next() == Some("eval"));
        let own = call
            .arguments
            .named(options)
            .filter(|flag| script.is_none_or(|script| flag.index < script.index));
        let mut texts: Vec<String> = own.filter_map(|flag| flag.value).map(str::to_owned).collect();
        if let Some(module) =
            call.arguments.named("-m").find(|flag| script.is_none_or(|script| flag.index < script.index))
            && call.program == "python"
            && let Some(name) = module.value
        {
            let is_apart =
                call.words.get(module.index + 1).is_some_and(|next| std::ptr::eq(next.as_str(), name));
            let rest = &call.words[module.index + 1 + usize::from(is_apart)..];
            return Some(self.invoke(&[&[name.to_owned()], rest].concat(), call.input));
        }
        match script {
            _ if !texts.is_empty() => {}
            Some(program) if is_inline => texts.push(program.text.to_owned()),
            None | Some(Operand { text: "-" | "/dev/stdin", .. }) => {
                texts.extend(call.input.filter(|text| !self.check_origin(text, None)).map(str::to_owned));
            }
            Some(file) => texts.extend(self.script_file(call, file)),
        }
        for text in &texts {
            if !self.check_origin(text, None) && self.spend(text.len()) {
                self.read_code(call, text);
            }
        }
        if is_awk && texts.iter().any(|text| awk_may_act(text)) {
            self.report("changes-things", call.name);
        }
        (call.program == "python" && texts.iter().any(|text| text.contains("environ")))
            .then(|| unknown::SECRET.to_owned())
    }

    fn script_file(&mut self, call: &Call, file: &Operand) -> Option<String> {
        let path = file.text;
        let contents = self.contents(path);
        if self.check_origin(&contents, Some(path)) {
            return None;
        }
        // A framework's own command line, such as manage.py or artisan.
        if contents == UNKNOWN && (path.contains(['.', '/']) || !matches!(call.program, "bun" | "deno")) {
            self.invoke(&[&[format!("./{path}")], &call.words[file.index + 1..]].concat(), call.input);
        }
        Some(contents)
    }

    fn read_code(&mut self, call: &Call, text: &str) {
        let tokens = tokens(text);
        let secrets = tokens.iter().filter_map(Token::text).filter(|text| PROGRAMS.is_in("secret", text));
        let names: Vec<String> =
            tokens.iter().filter_map(Token::name).chain(secrets).map(str::to_owned).collect();
        self.apply_language_rules("@code", call.name, &names);
        for (at, token) in tokens.iter().enumerate() {
            match token {
                Token::Backticks(command) if matches!(call.program, "perl" | "ruby" | "php") => {
                    self.subshell(|walker| walker.run_text(command, Some("")));
                }
                Token::Name(name) if PROGRAMS.code.queries.has(name) => {
                    if let Some(query) = arguments_in(&tokens[at + 1..]).iter().find_map(Token::text) {
                        self.sql(call.name, query);
                    }
                    self.function(name, &tokens[..at], &tokens[at + 1..]);
                }
                Token::Name(name) => self.function(name, &tokens[..at], &tokens[at + 1..]),
                _ => {}
            }
        }
    }

    fn function(&mut self, name: &str, before: &[Token], after: &[Token]) {
        let code = &PROGRAMS.code;
        let owner = match before {
            // A regular expression's `exec`, or a word in one.
            [.., Token::Mark('/'), Token::Mark('.')] | [.., Token::Mark('/' | '^')] => return,
            [.., Token::Name(owner), Token::Mark('.')] => *owner,
            _ => "",
        };
        let is_one_of =
            |names: &crate::audit::rules::Words| names.has(name) || names.has(&format!("{owner}.{name}"));
        let (runs, deletes, writes) =
            (is_one_of(&code.runs), is_one_of(&code.deletes), is_one_of(&code.writes));
        let is_called = !matches!(
            after.first(),
            None | Some(Token::Mark(',' | ';' | '\n' | '}' | '.' | '=' | ')' | '/' | '|'))
        );
        if !(runs || deletes || writes) || !is_called {
            return;
        }
        let arguments = arguments_in(after);
        let strings: Vec<&str> = arguments.iter().filter_map(Token::text).collect();
        let mentions =
            |names: &[&str]| arguments.iter().filter_map(Token::name).any(|name| names.contains(&name));
        let is_computed = arguments
            .iter()
            .any(|token| matches!(token, Token::Mark('+' | '%')) || token.name() == Some("join"));
        let path = match strings.first() {
            _ if is_computed => UNKNOWN,
            Some(&"HOME") | None
                if mentions(&["home", "homedir", "environ", "ENV", "HOME"]) && strings.len() < 2 =>
            {
                "~"
            }
            first => first.copied().unwrap_or(UNKNOWN),
        };
        if deletes {
            self.delete(path, true);
        } else if runs && !strings.is_empty() {
            self.run_strings(&strings);
        } else if writes && (name != "open" || strings.get(1).is_some_and(|mode| mode.starts_with('w'))) {
            self.write(path, UNKNOWN, false);
        }
    }

    /// One string is a command line; several are a program and its arguments.
    fn run_strings(&mut self, strings: &[&str]) {
        self.subshell(|walker| match strings {
            [line, ..] if line.contains(' ') => walker.run_text(line, Some("")),
            words => {
                walker.invoke(&words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>(), Some(""))
            }
        });
    }
}

impl<'t> Token<'t> {
    pub fn name(&self) -> Option<&'t str> {
        if let Token::Name(name) = self { Some(name) } else { None }
    }

    fn text(&self) -> Option<&str> {
        match self {
            Token::Text(text) => Some(text),
            Token::Backticks(text) => Some(text),
            _ => None,
        }
    }
}

pub(super) fn tokens(code: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = code;
    while let Some(c) = rest.chars().next() {
        let is_name = |c: char| c.is_alphanumeric() || c == '_';
        let length = match c {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '\'' | '"' | '`' => {
                let mut escaped = false;
                let inside = rest[1..].split(|each| {
                    let ends = each == c && !escaped;
                    escaped = each == '\\' && !escaped;
                    ends
                });
                let inside = { inside }.next().unwrap_or_default();
                tokens.push(if c == '`' { Token::Backticks(inside) } else { Token::Text(unescape(inside)) });
                (inside.len() + 2).min(rest.len())
            }
            'q' | '%' if quoted_command(rest).is_some() => {
                let inside = quoted_command(rest).unwrap_or_default();
                tokens.push(Token::Backticks(inside));
                (inside.len() + "qx()".len()).min(rest.len())
            }
            _ if is_name(c) => {
                let name = rest.split(|c| !is_name(c)).next().unwrap_or(rest);
                tokens.push(Token::Name(name));
                name.len()
            }
            ' ' | '\t' => 1,
            _ => {
                tokens.push(Token::Mark(c));
                c.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    tokens
}

/// Only `print` and `printf` redirect, so a `>` or `|` before the first of them compares or matches.
fn awk_may_act(program: &str) -> bool {
    program.find("print").is_some_and(|at| program[at..].contains(['>', '|']))
        || ["system", "getline", "@", "${"].iter().any(|sign| program.contains(sign))
}

/// The command in Perl's `qx(…)` or Ruby's `%x(…)`.
fn quoted_command(code: &str) -> Option<&str> {
    let rest = code.strip_prefix("qx").or_else(|| code.strip_prefix("%x"))?;
    let pairs = [('(', ')'), ('{', '}'), ('[', ']'), ('/', '/')];
    pairs.into_iter().find_map(|(open, close)| rest.strip_prefix(open)?.split(close).next())
}

/// The operand that is the program, or names its file.
fn script_operand<'s, 'c>(call: &'s Call<'c>) -> Option<&'s Operand<'c>> {
    match (call.program, call.arguments.operands.as_slice()) {
        // What follows `php --` is for the program on its input.
        ("php", _) if call.arguments.has("--") => None,
        ("deno", [Operand { text: "eval", .. }, script, ..]) => Some(script),
        ("deno" | "bun", [Operand { text: "run", .. }, script, ..])
            if script.text == "-" || script.text.contains('.') =>
        {
            Some(script)
        }
        (_, operands) => operands.first(),
    }
}

/// Up to the closing bracket, or without brackets, to the end of the statement.
fn arguments_in<'s, 't>(after: &'s [Token<'t>]) -> &'s [Token<'t>] {
    let mut depth = 0;
    let inside = after.iter().take(MAX_ARGUMENT_TOKENS).take_while(|token| {
        depth += i32::from(**token == Token::Mark('(')) - i32::from(**token == Token::Mark(')'));
        depth > 0 || !matches!(token, Token::Mark(')' | ';' | '\n'))
    });
    &after[..inside.count()]
}
