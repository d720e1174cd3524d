//! Tells which step of one version of a guide is which step of another.
//!
//! A step's id comes from its text, so identical steps trade ids when one of them is edited. Whatever is remembered
//! about a step is therefore kept by its position in an [`Outline`], and moved to the next version by its lineage.

use std::collections::HashMap;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::{Document, Role, Step};
use crate::text::sha256;

/// One version of a guide, as far as it tells steps apart. It holds none of the guide's text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Outline {
    pub steps: Vec<Sketch>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch {
    pub id: String,
    /// Its [fingerprint](Step::fingerprint).
    pub text: String,
    /// A digest of the headings and alternatives that it stands under.
    home: String,
    /// A digest of the prose before it.
    prose: String,
}

impl Step {
    /// Covers what would run and where, if `script` were this step's text.
    pub fn fingerprint(&self, script: &str) -> String {
        let [ssh, host, folder, interpreter] = self.stated_place().map(Option::unwrap_or_default);
        let (manner, object) = match &self.role {
            Role::Command | Role::Service(_) => return digest(&[script, ssh, host, folder, interpreter]),
            Role::File(file) => (
                ["write", "append", "write as root", "append as root"]
                    [usize::from(file.append) + 2 * usize::from(file.sudo)],
                &file.path,
            ),
            Role::Statement(statement) => ("statement", &statement.command),
        };
        digest(&[script, ssh, host, folder, interpreter, manner, object])
    }

    /// Whether the guide gives it a host, a folder or an interpreter of its own.
    pub fn is_placed(&self) -> bool {
        self.stated_place().iter().any(Option::is_some)
    }

    fn stated_place(&self) -> [Option<&str>; 4] {
        let attributes = &self.attributes;
        [&attributes.ssh, &self.host, &attributes.cwd, &attributes.interpreter].map(Option::as_deref)
    }
}

impl Outline {
    pub fn of(document: &Document) -> Self {
        let mut sections = document.sections.iter().peekable();
        // The end and the digest of each section that the step is in, outermost first.
        let mut open: Vec<(usize, String)> = Vec::new();
        let sketch = |step: &Step| {
            while let Some(section) = sections.next_if(|section| section.span.start <= step.span.start) {
                open.retain(|(end, _)| *end > section.span.start);
                let path = digest(&[open.last().map_or("", |(_, path)| path), &section.title]);
                open.push((section.span.end, path));
            }
            let mut home = vec![open.last().map_or("", |(_, path)| path)];
            home.extend(step.context.alternatives.iter().map(|(_, label)| label.as_str()));
            let prose = document.text.get(step.prose.clone()).unwrap_or_default();
            let prose: Vec<&str> =
                prose.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect();
            Sketch {
                id: step.id.clone(),
                text: step.fingerprint(&step.script),
                home: digest(&home),
                prose: digest(&prose),
            }
        };
        Self { steps: document.steps.iter().map(sketch).collect() }
    }

    /// For each of these steps, its index in `earlier`, edited or not. A step whose past is in doubt has none.
    pub fn lineage(&self, earlier: &Self) -> Vec<Option<usize>> {
        if self == earlier {
            return (0..self.steps.len()).map(Some).collect();
        }
        let mut pairing = Pairing::new(earlier, self);
        // The same text first, and then edited text; each from the strongest evidence to the weakest.
        pairing.by(|sketch, _| (&sketch.home, &sketch.text));
        pairing.by(|sketch, _| (&sketch.home, &sketch.text, &sketch.prose));
        pairing.by(|sketch, seat| (&sketch.home, &sketch.text, seat));
        pairing.by(|sketch, seat| (&sketch.home, seat));
        pairing.by(|sketch, _| (&sketch.text, &sketch.prose));
        pairing.by(|sketch, _| (&sketch.home, &sketch.prose));
        pairing.ancestors
    }

    fn seats(&self) -> Vec<Seat> {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        let positions: Vec<usize> = self
            .steps
            .iter()
            .map(|step| *counts.entry(&step.home).and_modify(|n| *n += 1).or_insert(1))
            .collect();
        self.steps.iter().zip(positions).map(|(step, position)| (position, counts[&*step.home])).collect()
    }
}

/// A step's position under its heading, and the number of steps there.
type Seat = (usize, usize);

struct Pairing<'a> {
    /// The earlier version, then the later.
    sides: [(&'a Outline, Vec<Seat>); 2],
    ancestors: Vec<Option<usize>>,
    is_claimed: Vec<bool>,
}

impl<'a> Pairing<'a> {
    fn new(earlier: &'a Outline, later: &'a Outline) -> Self {
        Self {
            sides: [earlier, later].map(|outline| (outline, outline.seats())),
            ancestors: vec![None; later.steps.len()],
            is_claimed: vec![false; earlier.steps.len()],
        }
    }

    /// Pairs the remaining steps that share a key, in order, if both versions have equally many of them.
    fn by<K: Hash + Eq>(&mut self, key: impl Fn(&'a Sketch, Seat) -> K) {
        let mut groups: HashMap<K, [Vec<usize>; 2]> = HashMap::new();
        for (side, (outline, seats)) in self.sides.iter().enumerate() {
            for (index, sketch) in outline.steps.iter().enumerate() {
                let is_paired =
                    if side == 0 { self.is_claimed[index] } else { self.ancestors[index].is_some() };
                if !is_paired {
                    groups.entry(key(sketch, seats[index])).or_default()[side].push(index);
                }
            }
        }
        for [earlier, later] in groups.into_values().filter(|[earlier, later]| earlier.len() == later.len()) {
            for (old, new) in earlier.into_iter().zip(later) {
                (self.is_claimed[old], self.ancestors[new]) = (true, Some(old));
            }
        }
    }
}

fn digest(parts: &[&str]) -> String {
    let mut digest = sha256(parts.join("\0"));
    digest.truncate(16);
    digest
}
