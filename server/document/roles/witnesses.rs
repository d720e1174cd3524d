//! What a block's attributes, tag, content, lead-in and neighbours each say about it, and how much that weighs.

use super::files;
use super::habits::Habits;
use super::testimony::{Claim, Testimony};
use crate::document::cues::commands::Kind;
use crate::document::cues::systems::Tool;
use crate::document::cues::{Cue, Prose, is_file_name};
use crate::document::draft::Draft;
use crate::document::reading::{Language, MIXED, Opening, Session};
use crate::document::step::Form;

/// More than all other evidence together.
const DECISIVE: i32 = 100;

/// A block and what surrounds it.
pub struct Scene<'a> {
    pub draft: &'a Draft<'a>,
    /// The paragraph or heading just before it.
    pub lead: &'a Prose<'a>,
    /// The paragraph before that one.
    pub earlier: &'a Prose<'a>,
    pub habits: &'a Habits,
    /// The block above is a step, and no prose stands between.
    pub follows_step: bool,
    /// The block below is output, and no prose stands between.
    pub precedes_output: bool,
    /// The step above ends in an editor.
    pub in_editor: bool,
    /// It reads as statements for the client that is open.
    pub suits_client: bool,
}

pub fn hear(scene: &Scene) -> Testimony {
    let mut testimony = Testimony::default();
    for witness in [attributes, tag, title, content, lead_in, neighbours, files::witness] {
        witness(scene, &mut testimony);
    }
    testimony
}

fn attributes(Scene { draft, .. }: &Scene, testimony: &mut Testimony) {
    let attributes = &draft.attributes;
    if attributes.file.is_some() {
        testimony.add(Claim::File, 2 * DECISIVE, "its `file` attribute names a file");
    }
    if attributes.interpreter.is_some() || attributes.verbatim {
        testimony.add(Claim::Command, DECISIVE, "an attribute says how to run it");
    }
    if attributes.name.is_some() {
        testimony.add(Claim::Command, 9, "it has a name");
    }
}

fn tag(Scene { draft, habits, .. }: &Scene, testimony: &mut Testimony) {
    match draft.language {
        Language::Shell | Language::Console => testimony.add(Claim::Command, 3, "it is tagged as shell"),
        Language::Untagged if !habits.tags => {
            testimony.add(Claim::Command, 1, "the guide tags none of its commands")
        }
        Language::Untagged => {}
        Language::Text => {
            testimony.add(Claim::Output, if habits.tags { 4 } else { 3 }, "it is tagged as text")
        }
        Language::Misspelt => testimony.doubt = Some("its tag may be a misspelt shell tag"),
        Language::OtherShell(_) => testimony.add(Claim::Foreign, 20, "it is for another shell"),
        Language::Query => testimony.add(Claim::Statement, 5, "it is SQL, to be sent to a database client"),
        Language::Output => testimony.add(Claim::Output, 20, "it is tagged as output"),
        Language::Interpreted { .. } | Language::Other => {
            testimony.add(Claim::Shown, 3, "it is tagged as another language")
        }
    }
    match draft.block.form {
        Form::Indented if habits.fences => testimony.doubt = Some("it is indented code, not a fence"),
        // Markup can hide text from a reader.
        Form::Html => testimony.doubt = Some("it is HTML, not a fence"),
        _ => {}
    }
}

fn title(Scene { draft, .. }: &Scene, testimony: &mut Testimony) {
    let Some(title) = &draft.info.title else { return };
    if is_file_name(title) {
        testimony.add(Claim::File, 7, "its title is a file's name");
    }
    if Cue::OutputLabel.is_in(title) {
        testimony.add(Claim::Output, 20, "its title calls it a result");
    }
}

fn content(Scene { draft, habits, .. }: &Scene, testimony: &mut Testimony) {
    let Some(session) = &draft.session else { return };
    match session.opening {
        Opening::Prompt => testimony.add(Claim::Command, 5, "it has a shell's prompt"),
        Opening::RootPrompt => testimony.add(Claim::Command, 2, "its `#` reads as root's prompt"),
        Opening::Command => testimony.add(Claim::Command, 2, "it reads as commands"),
        Opening::Word => unknown_program(session, habits, testimony),
        Opening::OtherPrompt => testimony.add(Claim::Foreign, 8, "its prompt is another program's"),
        Opening::NotShell => testimony.add(Claim::Output, 1, "it reads as output or as a file's contents"),
        Opening::Nothing => {}
    }
    let is_administration = |words: Vec<&str>| words[0] == "sudo" || Tool::used_by(&words).is_some();
    if !draft.language.is_shell() && session.commands.words().take(3).any(is_administration) {
        testimony.add(Claim::Command, 2, "it installs something, or uses sudo");
    }
    if session.commands.words().take(2).any(|words| Kind::of(&words) == Some(Kind::Foreign)) {
        testimony.add(Claim::Foreign, 14, "it is written for another shell");
    }
    let is_habit = session.opening == Opening::RootPrompt && habits.root_prompts;
    testimony.doubt = session.doubt.filter(|_| !is_habit).or(testimony.doubt);
    if session.has_bare_word && !draft.language.is_shell() && session.opening == Opening::Word {
        testimony.doubt = Some(MIXED);
    }
}

fn unknown_program(session: &Session, habits: &Habits, testimony: &mut Testimony) {
    let has_arguments = session.commands.scan.commands.iter().all(|words| words.len() > 1);
    match session.commands.programs().next() {
        Some(program) if has_arguments && habits.programs.contains(program) => {
            testimony.add(Claim::Command, 2, "the guide runs its program elsewhere")
        }
        Some(_) if habits.prompts => {
            testimony.add(Claim::Output, 3, "it has no prompt, while the guide's commands do")
        }
        _ => {}
    }
    if session.commands.scan.commands.len() > 2
        && session.commands.words().all(|words| words.len() == 1 && !words[0].contains(['/', '=']))
    {
        testimony.add(Claim::Output, 4, "it reads as a list of names");
    }
    if session.commands.script.text.starts_with("#!/bin/") {
        testimony.add(Claim::Command, 2, "it starts as a shell script does");
    }
}

fn lead_in(Scene { draft, lead, .. }: &Scene, testimony: &mut Testimony) {
    let last = lead.last();
    let (run, output) = (last.find(Cue::Run), last.find(Cue::Output).filter(|_| !lead.is_title));
    // What comes last is about the block: "If you see this error, run:", "Run it, and you should see:".
    if run.as_ref().map(|span| span.end) > output.as_ref().map(|span| span.end) {
        testimony.quote(Claim::Command, 3, "the text before it says to run it", run);
    } else if output.is_some() {
        // A full stop more often ends a remark on the block above.
        let is_remark = lead.text.ends_with('.') && !lead.text.ends_with("..");
        let is_unclear = draft.session.as_ref().is_some_and(|session| session.opening == Opening::Word);
        let weight = if is_remark { 4 } else { 5 + i32::from(is_unclear) };
        testimony.quote(Claim::Output, weight, "the text before it announces output", output);
    } else if lead.is_title || lead.text.ends_with([':', '：']) {
        let is_plain = draft.session.as_ref().is_some_and(|session| session.opening == Opening::Command);
        testimony.add(
            Claim::Command,
            i32::from(is_plain || !lead.is_title),
            "the text before it introduces it",
        );
    }
    testimony.quote(Claim::Output, 9, "the text before it announces output", last.find(Cue::OutputLabel));
    testimony.quote(Claim::Shown, 12, "the text before it says not to run it", last.find(Cue::Forbids));
    testimony.quote(Claim::Shown, 7, "it is the form of a command, not one to run", last.find(Cue::Synopsis));
}

fn neighbours(scene: &Scene, testimony: &mut Testimony) {
    let is_unclear = scene.draft.session.as_ref().is_some_and(|session| session.opening == Opening::Word);
    if scene.follows_step && is_unclear {
        testimony.add(Claim::Output, 2, "it follows a command directly");
    }
    if scene.precedes_output {
        testimony.add(Claim::Command, 2, "its output follows it");
    }
    if scene.suits_client {
        testimony.add(Claim::Statement, 12, "it follows the command that opens a client");
    }
}
