//! The variables that a script reads.

use super::tree::{Kind, Modifier, Part, Script, Word};
use crate::text::is_variable_name;

impl Script {
    /// Each name once, in order.
    pub fn variables(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.visit(&mut |statement| {
            let words: Vec<&Word> = match &statement.kind {
                Kind::Command(command) => {
                    command.assignments.iter().map(|set| &set.value).chain(&command.words).collect()
                }
                Kind::For { words, .. } => words.iter().collect(),
                Kind::Expansion(word) => vec![word],
                _ => Vec::new(),
            };
            let targets = statement.redirects.iter().map(|redirect| &redirect.target);
            words.into_iter().chain(targets).for_each(|word| gather(&word.parts, &mut names));
        });
        names
    }

    /// Those of them that it never sets itself, so that their values come from before it.
    pub fn inherited_variables(&self) -> Vec<String> {
        let mut names = self.variables();
        self.visit(&mut |statement| match &statement.kind {
            Kind::For { variable, .. } => names.retain(|name| name != variable),
            Kind::Command(command) => {
                let is_read =
                    command.words.first().and_then(Word::literal).is_some_and(|program| program == "read");
                let read: Vec<String> =
                    command.words.iter().filter(|_| is_read).filter_map(Word::literal).collect();
                names.retain(|name| {
                    !read.contains(name) && !command.assignments.iter().any(|set| set.name == *name)
                });
            }
            _ => {}
        });
        names
    }
}

fn gather(parts: &[Part], names: &mut Vec<String>) {
    for part in parts {
        match part {
            Part::Variable { name, modifier, .. } => {
                if is_variable_name(name) && !names.contains(name) {
                    names.push(name.clone());
                }
                if let Modifier::Required(inner) | Modifier::Default { word: inner, .. } = modifier {
                    gather(inner, names);
                }
            }
            Part::Computed(inner) => gather(inner, names),
            Part::Text { .. } | Part::Substitution { .. } => {}
        }
    }
}
