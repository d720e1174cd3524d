//! Command patterns, such as `git push -f|--force !-n`. docs/audit.md describes the language.

use std::collections::HashMap;
use std::sync::Arc;

use super::arguments::{Arguments, Flag, Operand};

/// Patterns by the programs they apply to, each with what it stands for. A pattern stays text until it is
/// tried, since a run meets few of the programs.
#[derive(Debug, Clone)]
pub struct Index<T> {
    by_program: HashMap<String, Vec<(Arc<str>, T)>>,
}

/// Says whether a word is of the named class.
pub type Classifier<'c> = &'c dyn Fn(&str, &str) -> bool;

#[derive(Debug, Clone, Copy, Default)]
pub struct Match<'a> {
    /// The index of the word after the last one matched in sequence.
    pub end: usize,
    /// The word that matched a class of paths.
    pub subject: Option<&'a str>,
    /// Whether that class is `<names>`, which takes the operands after it too.
    pub is_list: bool,
}

/// `*` matches any text and `?` one byte.
pub fn glob(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut p, mut t, mut retry) = (0, 0, None);
    while let Some(&byte) = text.get(t) {
        match (pattern.get(p), retry) {
            (Some(b'*'), _) => (p, retry) = (p + 1, Some((p + 1, t + 1))),
            (Some(&wanted), _) if wanted == byte || wanted == b'?' => (p, t) = (p + 1, t + 1),
            (_, Some((after_star, next))) => (p, t, retry) = (after_star, next, Some((after_star, next + 1))),
            (_, None) => return false,
        }
    }
    pattern[p..].iter().all(|&byte| byte == b'*')
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self { by_program: HashMap::new() }
    }
}

impl<T: Clone> Index<T> {
    pub fn add(&mut self, pattern: &str, item: T) -> Result<(), String> {
        let pattern = pattern.trim();
        let (programs, terms) = pattern.split_once(char::is_whitespace).unwrap_or((pattern, ""));
        if programs.is_empty() || programs.starts_with(['-', '!', '~']) || programs.contains(['*', '/']) {
            return Err(format!(
                "the pattern \"{pattern}\" must start with a program's name, without a folder or *"
            ));
        }
        let terms: Arc<str> = terms.into();
        for program in programs.split('|') {
            self.by_program.entry(program.to_owned()).or_default().push((terms.clone(), item.clone()));
        }
        Ok(())
    }

    pub fn knows(&self, program: &str) -> bool {
        self.by_program.contains_key(program)
    }

    /// For patterns that make a command graver: doubt counts as a match.
    pub fn matches<'s, 'a>(
        &'s self,
        program: &str,
        arguments: &'s Arguments<'a>,
        classify: Classifier<'s>,
    ) -> impl Iterator<Item = (&'s T, Match<'a>)> + use<'s, 'a, T> {
        self.find(program, Matcher { arguments, classify, aim: Aim::Accuse })
    }

    /// For patterns that make it milder: a doubtful option does not match, and does rule out.
    pub fn excuses<'s, 'a>(
        &'s self,
        program: &str,
        arguments: &'s Arguments<'a>,
        classify: Classifier<'s>,
    ) -> impl Iterator<Item = (&'s T, Match<'a>)> + use<'s, 'a, T> {
        self.find(program, Matcher { arguments, classify, aim: Aim::Excuse })
    }

    /// Like [`Index::excuses`], but never guesses what an operand is either.
    pub fn surely(&self, program: &str, arguments: &Arguments, classify: Classifier) -> bool {
        self.find(program, Matcher { arguments, classify, aim: Aim::Prove }).next().is_some()
    }

    fn find<'s, 'a>(
        &'s self,
        program: &str,
        matcher: Matcher<'s, 'a>,
    ) -> impl Iterator<Item = (&'s T, Match<'a>)> + use<'s, 'a, T> {
        let patterns = self.by_program.get(program).into_iter().flatten();
        patterns.filter_map(move |(terms, item)| Some((item, matcher.all(terms)?)))
    }

    pub fn any(&self, program: &str, arguments: &Arguments) -> bool {
        self.matches(program, arguments, &|_, _| false).next().is_some()
    }
}

struct Matcher<'s, 'a> {
    arguments: &'s Arguments<'a>,
    classify: Classifier<'s>,
    aim: Aim,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    Accuse,
    Excuse,
    Prove,
}

impl<'a> Matcher<'_, 'a> {
    fn all(&self, terms: &str) -> Option<Match<'a>> {
        let is_anywhere = |term: &&str| term.starts_with(['-', '~', '!']);
        let terms = terms.split_ascii_whitespace();
        let sequence = terms.clone().filter(|term| !is_anywhere(term));
        let mut found = self.sequence(sequence, &self.arguments.operands, Match::default())?;
        for term in terms.filter(is_anywhere) {
            let (positive, is_negated) = (term.trim_start_matches('!'), term.starts_with('!'));
            let mut choices = positive.trim_start_matches('~').split('|');
            let hit =
                choices.find_map(|choice| self.anywhere(choice, is_negated == (self.aim == Aim::Accuse)));
            if hit.is_some() == is_negated {
                return None;
            }
            found.subject = found.subject.or(hit.filter(|_| term.contains('<')));
        }
        Some(found)
    }

    fn sequence<'t>(
        &self,
        mut terms: impl Iterator<Item = &'t str> + Clone,
        operands: &[Operand<'a>],
        so_far: Match<'a>,
    ) -> Option<Match<'a>> {
        /// How many operands `...` may pass over.
        const MAX_SKIPPED: usize = 8;
        let Some(mut term) = terms.next() else { return Some(so_far) };
        if term == "$" {
            return operands.is_empty().then_some(so_far);
        }
        let skipped = term.strip_prefix("...");
        if skipped.is_some() {
            term = terms.next()?;
        }
        for (at, operand) in operands.iter().enumerate().take(MAX_SKIPPED) {
            let follows_on = at == 0 || operands[at - 1].index + 1 == operand.index;
            if self.aim == Aim::Prove && (operand.doubtful || operand.text.starts_with("${") || !follows_on) {
                break;
            }
            if term.split('|').any(|choice| self.word(choice, operand.text)) {
                let subject = so_far.subject.or(term.contains('<').then_some(operand.text));
                let found = Match { end: operand.index + 1, subject, is_list: term == "<names>" };
                if let Some(found) = self.sequence(terms.clone(), &operands[at + 1..], found) {
                    return Some(found);
                }
            }
            if !operand.doubtful
                && !skipped.is_some_and(|class| class.is_empty() || self.word(class, operand.text))
            {
                break;
            }
        }
        None
    }

    /// What `excuses` a command must be beyond doubt.
    fn anywhere(&self, choice: &str, excuses: bool) -> Option<&'a str> {
        if choice.starts_with('-') {
            let flag = self.arguments.options.iter().find(|flag| self.option(choice, flag, excuses))?;
            return Some(flag.value.unwrap_or(flag.name));
        }
        self.arguments.texts().find(|text| self.word(choice, text))
    }

    fn option(&self, choice: &str, flag: &Flag, excuses: bool) -> bool {
        let (name, value) =
            choice.split_once('=').map_or((choice, None), |(name, value)| (name, Some(value)));
        let bare = name.trim_start_matches('-');
        flag.long == name.starts_with("--")
            && !(excuses && flag.doubtful)
            && (glob(bare, flag.name) || (flag.may_abbreviate && !excuses && bare.starts_with(flag.name)))
            && value.is_none_or(|wanted| flag.value.is_some_and(|value| self.word(wanted, value)))
    }

    fn word(&self, choice: &str, text: &str) -> bool {
        match choice.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
            Some(class) => (self.classify)(class, text),
            None => match choice.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
                Some((start, rest)) if choice != text => {
                    text.strip_prefix(start).is_some_and(|more| rest.starts_with(more))
                }
                _ => glob(choice, text),
            },
        }
    }
}
