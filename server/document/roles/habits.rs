//! How a guide writes its commands, which says how to take a block that is unclear by itself.

use std::collections::HashSet;

use crate::document::draft::Draft;
use crate::document::reading::{Language, Opening};
use crate::document::step::Form;

pub struct Habits {
    /// Some fence with commands has a shell tag.
    pub tags: bool,
    /// Some fence has commands, so indented code is something else.
    pub fences: bool,
    /// Nearly all its commands have a prompt.
    pub prompts: bool,
    /// Several blocks have `#` before their commands.
    pub root_prompts: bool,
    pub sudo: bool,
    /// What its plain commands run, and the words of its title: a guide is often named after its tool.
    pub programs: HashSet<String>,
}

impl Habits {
    pub fn of(drafts: &[Draft], title: &str) -> Self {
        let read = || drafts.iter().filter_map(|draft| Some((draft, draft.session.as_ref()?)));
        let count = |opening: Opening| read().filter(|(_, session)| session.opening == opening).count();
        let plain = || {
            read().filter(|(draft, session)| match session.opening {
                Opening::Prompt | Opening::Command => draft.language != Language::Text,
                Opening::Word => draft.language.is_shell(),
                _ => false,
            })
        };
        let mut programs = HashSet::new();
        if read().any(|(_, session)| session.opening == Opening::Word) {
            let sure = plain().filter(|(_, session)| session.opening != Opening::Word);
            programs.extend(sure.flat_map(|(_, session)| session.commands.programs()).map(str::to_owned));
            programs.extend(title.split_whitespace().map(str::to_lowercase));
        }
        let prompted = count(Opening::Prompt);
        Self {
            tags: plain().any(|(draft, _)| draft.language.is_shell()),
            fences: plain().any(|(draft, _)| draft.block.form != Form::Indented),
            prompts: prompted >= 3 && prompted >= 4 * count(Opening::Command),
            root_prompts: count(Opening::RootPrompt) >= 2,
            sudo: plain().any(|(_, session)| session.commands.script.text.contains("sudo ")),
            programs,
        }
    }
}
