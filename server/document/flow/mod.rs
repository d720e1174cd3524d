//! How variables and the names of steps flow through a document. Worked out only when asked for.

mod completions;
pub mod variables;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use completions::Completion;

use super::inputs::Origin;
use super::{Document, Step, needs};
use crate::syntax::scan::Scan;
use crate::text::{Span, is_variable_name, leading_name};
use variables::{Mention, Role};

/// A variable or a step's name, with everywhere that it occurs.
#[derive(Debug, Clone)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    pub definitions: Vec<Span>,
    pub references: Vec<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolKind {
    Variable,
    Step,
}

/// A variable that a step uses unguarded and does not assign first.
#[derive(Debug, Clone)]
pub struct FreeVariable {
    pub name: String,
    /// The index of the nearest earlier step that assigns it.
    pub set_by: Option<usize>,
    /// Of its first use, in the document.
    pub span: Span,
    /// A `source` or `eval` comes before it, and may have set it.
    pub may_be_sourced: bool,
}

impl Document {
    pub fn symbols(&self) -> Vec<Symbol> {
        let mut symbols: BTreeMap<(SymbolKind, &str), Symbol> = BTreeMap::new();
        let mut note = |kind, name, span: Span, defines: bool| {
            let new = || Symbol {
                name: str::to_owned(name),
                kind,
                definitions: Vec::new(),
                references: Vec::new(),
            };
            let symbol = symbols.entry((kind, name)).or_insert_with(new);
            let spans = if defines { &mut symbol.definitions } else { &mut symbol.references };
            // Steps that share a fence share its attributes.
            if spans.last() != Some(&span) {
                spans.push(span);
            }
        };
        for input in self
            .inputs
            .iter()
            .filter(|input| input.origin == Origin::Declared && is_variable_name(&input.name))
        {
            let span = self.front_matter.span_of(&self.text, &input.name);
            if !span.is_empty() {
                note(SymbolKind::Variable, input.name.as_str(), span, true);
            }
        }
        for step in &self.steps {
            for mention in mentions_in(step).0 {
                note(
                    SymbolKind::Variable,
                    &step.script[mention.span.clone()],
                    step.locate(mention.span.clone()),
                    mention.assigns(),
                );
            }
            for (key, defines) in [("name", true), ("needs", false)] {
                needs::mentions(self, step, key)
                    .into_iter()
                    .for_each(|(name, span)| note(SymbolKind::Step, name, span, defines));
            }
        }
        symbols.into_values().collect()
    }

    /// For each step, in order. Inputs and variables that every shell has are not among them.
    pub fn free_variables(&self) -> Vec<Vec<FreeVariable>> {
        let declared = self.inputs.iter().filter(|input| input.origin == Origin::Declared);
        let declared: HashSet<&str> = declared.map(|input| input.name.as_str()).collect();
        let mut set_by: HashMap<&str, usize> = HashMap::new();
        let mut has_sourced = false;
        let mut all = Vec::with_capacity(self.steps.len());
        for (index, step) in self.steps.iter().enumerate() {
            let (mentions, sources_at) = mentions_in(step);
            let mut settled = HashSet::new();
            let mut free = Vec::new();
            for Mention { span, role, .. } in
                mentions.into_iter().filter(|mention| mention.role != Role::Other)
            {
                let name = &step.script[span.clone()];
                if settled.insert(name)
                    && role == Role::Use
                    && !declared.contains(name)
                    && !variables::is_ambient(name)
                {
                    let may_be_sourced = has_sourced || sources_at.is_some_and(|at| at < span.start);
                    free.push(FreeVariable {
                        name: name.to_owned(),
                        set_by: set_by.get(name).copied(),
                        span: step.locate(span),
                        may_be_sourced,
                    });
                }
                if role == Role::Assignment {
                    set_by.insert(name, index);
                }
            }
            set_by.extend(exported_name(step).map(|name| (name, index)));
            has_sourced |= sources_at.is_some();
            all.push(free);
        }
        all
    }
}

/// The step's variables, and where it first runs `source` or `eval`.
fn mentions_in(step: &Step) -> (Vec<Mention>, Option<usize>) {
    if !step.is_shell() {
        return (Vec::new(), None);
    }
    let script = step.parseable_script();
    let scan = Scan::of(&script);
    let sources = scan
        .commands
        .iter()
        .map(|words| &words[0])
        .find(|word| matches!(&script[(*word).clone()], "source" | "." | "eval"));
    let mut mentions = variables::mentions(&script, &scan);
    // A masked placeholder can pass for a name, or for the end of one.
    for mention in &mut mentions {
        let written = step.script.get(mention.span.start..).map_or(0, |rest| leading_name(rest).len());
        mention.span.end = mention.span.end.min(mention.span.start + written);
    }
    mentions.retain(|mention| !mention.span.is_empty());
    (mentions, sources.map(|word| word.start))
}

/// Runme exports the output of a cell whose name is in upper case.
fn exported_name(step: &Step) -> Option<&str> {
    step.attributes
        .name
        .as_deref()
        .filter(|name| is_variable_name(name) && !name.contains(char::is_lowercase))
}
