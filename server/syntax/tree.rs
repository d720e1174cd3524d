//! The shape of a parsed script.

use crate::text::Span;

#[derive(Debug, Clone, Default)]
pub struct Script {
    pub statements: Vec<Statement>,
    /// Text that the statements do not fully account for.
    pub gaps: Vec<Gap>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    pub kind: GapKind,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GapKind {
    Syntax,
    TooComplex,
    /// A here-document that does not end at a line with just its end word.
    Heredoc,
}

#[derive(Debug, Clone)]
pub struct Statement {
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
    pub background: bool,
    /// It follows `!`.
    pub negated: bool,
    pub tested: Option<Test>,
    /// Without the terminator and the bodies of here-documents.
    pub span: Span,
}

/// What a statement's status decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Test {
    /// It is in the condition of `if`, `while` or `until`.
    Condition,
    BeforeAnd,
    BeforeOr,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Command(Command),
    Pipeline(Vec<Statement>),
    /// Statements that run one after another: a brace group, or both sides of `&&`.
    Sequence(Vec<Statement>),
    Subshell(Vec<Statement>),
    /// `if`, `case`, `while` and `||`: the head always runs, and each arm may.
    Branches {
        head: Vec<Statement>,
        arms: Vec<Vec<Statement>>,
    },
    For {
        variable: String,
        words: Vec<Word>,
        body: Vec<Statement>,
    },
    Function {
        name: String,
        body: Box<Statement>,
    },
    /// Text that is expanded but names no program: `[[ ]]`, `(( ))`, `exit`, the subject of `case`.
    Expansion(Word),
}

#[derive(Debug, Clone, Default)]
pub struct Command {
    /// Those before the program, and the operands of `export`, `local` and their like.
    pub assignments: Vec<Assignment>,
    /// The program, then its arguments. Empty for a bare assignment or redirection.
    pub words: Vec<Word>,
}

#[derive(Debug, Clone)]
pub struct Assignment {
    pub name: String,
    /// An array's elements are one word, with spaces between them.
    pub value: Word,
    pub append: bool,
}

#[derive(Debug, Clone)]
pub struct Redirect {
    pub kind: RedirectKind,
    pub descriptor: Option<i32>,
    /// The file, or the text of a here-document or here-string.
    pub target: Word,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RedirectKind {
    Read,
    Write,
    Append,
    Text,
    Duplicate,
}

#[derive(Debug, Clone, Default)]
pub struct Word {
    pub parts: Vec<Part>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum Part {
    /// With quotes and escapes resolved.
    Text {
        text: String,
        quoted: bool,
    },
    Variable {
        name: String,
        modifier: Modifier,
        quoted: bool,
        span: Span,
    },
    Substitution {
        kind: SubstitutionKind,
        body: Vec<Statement>,
        quoted: bool,
    },
    /// Arithmetic or another expansion whose result is not followed, with what it expands on the way.
    Computed(Vec<Part>),
}

#[derive(Debug, Clone)]
pub enum Modifier {
    None,
    /// `${NAME[@]}`.
    Elements,
    /// `${NAME:?}`.
    Required(Vec<Part>),
    /// `${NAME:-word}`, or with `assign`, `${NAME:=word}`.
    Default {
        word: Vec<Part>,
        assign: bool,
    },
    /// `${NAME%/}`.
    TrimSlash,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SubstitutionKind {
    /// `$(…)` and backticks.
    Output,
    /// `<(…)`.
    Readable,
    /// `>(…)`.
    Writable,
}

impl Script {
    /// Every simple command with its statement, nested ones and those in substitutions included.
    pub fn commands(&self) -> Vec<(&Statement, &Command)> {
        let mut found = Vec::new();
        self.visit(&mut |statement| {
            if let Kind::Command(command) = &statement.kind {
                found.push((statement, command));
            }
        });
        found
    }

    /// Calls `each` on every statement, parents first.
    pub fn visit<'a>(&'a self, each: &mut dyn FnMut(&'a Statement)) {
        visit_all(&self.statements, each);
    }
}

impl Statement {
    pub fn command(&self) -> Option<&Command> {
        if let Kind::Command(command) = &self.kind { Some(command) } else { None }
    }

    /// The commands that `&&` joins, if it is such a list.
    pub fn links(&self) -> Option<&[Statement]> {
        match &self.kind {
            Kind::Sequence(links) if links.first()?.tested == Some(Test::BeforeAnd) => Some(links),
            _ => None,
        }
    }

    /// Calls `each` on it and on every statement inside it, parents first.
    pub fn visit<'a>(&'a self, each: &mut dyn FnMut(&'a Statement)) {
        visit_all(std::slice::from_ref(self), each);
    }
}

impl Word {
    /// Its text, if nothing in it is expanded.
    pub fn literal(&self) -> Option<String> {
        self.parts
            .iter()
            .map(|part| match part {
                Part::Text { text, .. } => Some(text.as_str()),
                _ => None,
            })
            .collect()
    }
}

fn visit_all<'a>(statements: &'a [Statement], each: &mut dyn FnMut(&'a Statement)) {
    for statement in statements {
        each(statement);
        match &statement.kind {
            Kind::Command(command) => {
                let values = command.assignments.iter().map(|assignment| &assignment.value);
                values.chain(&command.words).for_each(|word| visit_parts(&word.parts, each));
            }
            Kind::Pipeline(body) | Kind::Sequence(body) | Kind::Subshell(body) => visit_all(body, each),
            Kind::Branches { head, arms } => {
                std::iter::once(head).chain(arms).for_each(|body| visit_all(body, each));
            }
            Kind::For { words, body, .. } => {
                words.iter().for_each(|word| visit_parts(&word.parts, each));
                visit_all(body, each);
            }
            Kind::Function { body, .. } => visit_all(std::slice::from_ref(body), each),
            Kind::Expansion(word) => visit_parts(&word.parts, each),
        }
        statement.redirects.iter().for_each(|redirect| visit_parts(&redirect.target.parts, each));
    }
}

fn visit_parts<'a>(parts: &'a [Part], each: &mut dyn FnMut(&'a Statement)) {
    for part in parts {
        match part {
            Part::Substitution { body, .. } => visit_all(body, each),
            Part::Computed(inner)
            | Part::Variable {
                modifier: Modifier::Required(inner) | Modifier::Default { word: inner, .. },
                ..
            } => {
                visit_parts(inner, each);
            }
            Part::Text { .. } | Part::Variable { .. } => {}
        }
    }
}
