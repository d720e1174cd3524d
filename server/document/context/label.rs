//! What a heading, tab, lead-in or comment says about the part under it.

use super::Purpose;
use crate::document::cues::systems::Platform;
use crate::document::cues::{Cue, Prose, Sentences};
use crate::document::{Evidence, MAX_LABEL_BYTES};
use crate::text::{clip, squeeze};

/// A longer lead-in is cut here when it names an alternative.
const MAX_SENTENCE_BYTES: usize = 70;
/// Words that can stand beside a tool's name in a label that names nothing else.
const SLIGHT: [&str; 10] = ["or", "and", "with", "using", "via", "the", "package", "manager", "on", "for"];
const METHODS: [(Cue, &str); 4] = [
    (Cue::FromSource, "source"),
    (Cue::FromBinary, "binary"),
    (Cue::FromScript, "script"),
    (Cue::FromPackage, "package"),
];
const PURPOSES: [(Cue, Purpose); 10] = [
    (Cue::Uninstall, Purpose::Uninstall),
    (Cue::Rollback, Purpose::Rollback),
    (Cue::Troubleshooting, Purpose::Troubleshooting),
    (Cue::Upgrade, Purpose::Upgrade),
    (Cue::Development, Purpose::Development),
    (Cue::OnlyIf, Purpose::Conditional),
    (Cue::CleanUp, Purpose::CleanUp),
    (Cue::Optional, Purpose::Optional),
    (Cue::Usage, Purpose::Example),
    (Cue::Condition, Purpose::Conditional),
];

#[derive(Clone, Default)]
pub struct Label<'a> {
    pub said: Option<Sentences<'a>>,
    /// A heading, a tab, or a line as short and bare as one.
    pub is_title: bool,
    pub systems: Vec<&'static Platform>,
    /// The id of a tool, or a word such as `source`.
    pub method: Option<&'static str>,
    /// The system that its method is at home on, and whether it works elsewhere too.
    pub home: Option<(&'static Platform, bool)>,
    /// It says that it replaces what comes before it.
    pub is_alternative: bool,
    pub purpose: Option<(Purpose, Evidence)>,
}

/// Whether a comment in a block says whom the lines below it are for.
pub fn marks_a_way(comment: &Prose) -> bool {
    let label = Label::of_comment(comment);
    !label.systems.is_empty()
        || label.is_alternative
        || label.has(Cue::Option)
        || (label.method.is_some() && label.is_title)
}

impl<'a> Label<'a> {
    /// For a heading, a tab, a bold line or a summary.
    pub fn of_title(prose: &'a Prose<'a>) -> Self {
        let said = prose.all();
        Self { purpose: purpose(said), ..Self::of_ways(said, true) }
    }

    /// For the paragraph before a block.
    pub fn of_lead_in(prose: &'a Prose<'a>) -> Self {
        if prose.is_title {
            return Self::of_title(prose);
        }
        let (first, last) = (prose.first(), prose.last());
        let is_short = prose.all().length() <= 4;
        if !is_short
            && !prose.leads_on()
            && !first.has(Cue::Alternative)
            && !prose.all().has(Cue::OnlyIf)
            && !first.has(Cue::Optional)
        {
            let systems = if first.has(Cue::ForSystem) && last.has(Cue::Install) {
                named_systems(first)
            } else {
                Vec::new()
            };
            return Self { systems, ..Self::of_ways(last, false) };
        }
        let own = Self::of_ways(last, is_short && is_bare(last));
        let ways =
            if own.is_way() || first.text() == last.text() { own } else { Self::of_ways(first, false) };
        let is_near = prose.all().length() <= first.length() + last.length();
        let purpose = purpose(last).or_else(|| purpose(first).filter(|_| is_near));
        let undoes = || {
            Some((Purpose::Undo, Evidence { says: Purpose::Undo.clause(), span: last.find(Cue::Removes)? }))
        };
        // "If you use Debian" and "if you prefer" are settled as alternatives are.
        let purpose = purpose.filter(|(purpose, _)| {
            *purpose != Purpose::Conditional || (ways.systems.is_empty() && !ways.is_alternative)
        });
        Self {
            purpose: purpose.or_else(undoes),
            said: Some(if ways.is_way() { ways.said.unwrap_or(last) } else { last }),
            ..ways
        }
    }

    pub fn of_comment(prose: &'a Prose<'a>) -> Self {
        let said = prose.all();
        let label = Self::of_ways(said, said.length() <= 8 && is_bare(said));
        Self { purpose: purpose(said).filter(|(purpose, _)| *purpose == Purpose::Uninstall), ..label }
    }

    fn of_ways(said: Sentences<'a>, is_title: bool) -> Self {
        let systems = if is_title || said.has(Cue::ForSystem) { named_systems(said) } else { Vec::new() };
        let is_needed_first = said.has(Cue::Prerequisite);
        let tool = said
            .tools()
            .next()
            .filter(|_| said.has(Cue::Via) || (is_title && is_bare(said) && !names_object(said)));
        let generic = METHODS.iter().find(|(cue, _)| said.has(*cue)).map(|(_, method)| *method);
        Self {
            said: Some(said),
            is_title,
            systems,
            method: tool.map(|tool| tool.id.as_str()).or(generic).filter(|_| !is_needed_first),
            home: tool.and_then(|tool| Some((tool.home()?, tool.portable))),
            is_alternative: said.has(Cue::Alternative),
            purpose: None,
        }
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.said.is_some_and(|said| said.has(cue))
    }

    /// Whether it names one of several ways to the same end.
    pub fn is_way(&self) -> bool {
        !self.systems.is_empty()
            || self.method.is_some()
            || self.is_alternative
            || self.has(Cue::Option)
            || self.has(Cue::OtherSystem)
    }

    pub fn is_telling(&self) -> bool {
        self.is_way() || self.purpose.is_some()
    }

    pub fn names_same_way(&self, other: &Self) -> bool {
        self.systems == other.systems && self.method == other.method
    }

    /// As a person is shown it.
    pub fn text(&self) -> String {
        let text = self.said.map(Sentences::text).unwrap_or_default();
        let mut plain = String::new();
        for (index, part) in text[..text.floor_char_boundary(2 * MAX_LABEL_BYTES)].split("](").enumerate() {
            plain += if index == 0 { part } else { part.split_once(')').map_or("", |(_, after)| after) };
        }
        let plain = squeeze(&plain.replace(['`', '*', '[', ']'], ""));
        clip(
            plain.trim_end_matches([':', '：', '.', '。']),
            if self.is_title { MAX_LABEL_BYTES } else { MAX_SENTENCE_BYTES },
        )
    }
}

/// "Arch Linux" and "Linux (Debian)" are no more for every Linux than "Arch" is.
pub fn named_systems(said: Sentences) -> Vec<&'static Platform> {
    let mut named: Vec<&Platform> = said.platforms().take(32).collect();
    named.dedup();
    let is_narrowed = |generic: &Platform| {
        named.iter().any(|other| {
            *other != generic
                && other.lineage().any(|like| like == generic)
                && (generic.id == "linux" || !other.is_generic())
                && other.id != "macos"
        })
    };
    named.iter().copied().filter(|platform| !(platform.is_generic() && is_narrowed(platform))).collect()
}

/// It has names, and hardly another word.
fn is_bare(said: Sentences) -> bool {
    const PASSED_OVER: [Cue; 5] =
        [Cue::Install, Cue::Recommended, Cue::Via, Cue::ForSystem, Cue::Alternative];
    let is_slight =
        |word: &str| !word.is_ascii() || SLIGHT.iter().any(|slight| word.eq_ignore_ascii_case(slight));
    said.other_words(&PASSED_OVER).filter(|word| !is_slight(word)).count() <= usize::from(!said.has(Cue::Run))
}

/// "Install Docker" is about Docker, not a way to install something else.
fn names_object(said: Sentences) -> bool {
    said.has(Cue::Install) || said.has(Cue::Stage)
}

fn purpose(said: Sentences) -> Option<(Purpose, Evidence)> {
    PURPOSES.iter().find_map(|(cue, purpose)| {
        Some((*purpose, Evidence { says: purpose.clause(), span: said.find(*cue)? }))
    })
}
