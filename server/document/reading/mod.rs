//! Decides what a code block holds, from its tag, its title, the prose before it and its content.

mod files;
mod heredocs;
mod languages;
mod lead_in;
mod lines;
mod logins;
mod output;
mod programs;
mod prompts;
mod reader;
mod session;
mod typography;

use std::collections::HashSet;

pub use heredocs::unended_heredoc;
pub use languages::Language;
pub use lead_in::LeadIn;
pub use logins::login_in;
pub use session::{Commands, Session, starts_with_prompt};
pub use typography::typographic_problems;

use super::Attributes;
use super::excerpt::Excerpt;
use super::info::Info;
use super::markdown::CodeBlock;
use super::step::Form;
use lead_in::Output;
use session::Opening;

const FOR_A_FILE: &str = "it is text for a file, not commands to run";

pub enum Reading {
    /// Sample output, or code that is only shown.
    Nothing,
    /// Work to do that cannot be a step.
    LeftOut(String),
    /// With the reason why Run all leaves them out, if it does.
    Step(Box<Commands>, Option<String>),
}

/// What is known about a block before its content is read.
pub struct Clues<'a> {
    pub block: &'a CodeBlock,
    pub info: &'a Info,
    pub language: Language,
    pub attributes: &'a Attributes,
    pub lead_in: &'a LeadIn<'a>,
    /// Whether the guide tags any fence as shell.
    pub tags_shell: bool,
    /// The programs that its tagged steps run, and the words of its title.
    pub programs: &'a HashSet<String>,
}

pub fn read(clues: &Clues) -> Reading {
    let Clues { block, info, attributes, language, .. } = *clues;
    let title = info.title.as_deref().unwrap_or_default();
    let whole = |reason: Option<String>| Reading::Step(Box::new(Commands::verbatim(&block.body)), reason);
    match language {
        _ if block.body.text.trim().is_empty() => Reading::Nothing,
        _ if attributes.interpreter.is_some() => whole(None),
        Language::Shell | Language::Console if attributes.verbatim => whole(None),
        _ if lead_in::is_result_title(title) => Reading::Nothing,
        Language::Shell | Language::Console => read_tagged(clues),
        Language::Untagged | Language::Text | Language::Misspelt => read_untagged(clues),
        Language::OtherShell(name) => Reading::LeftOut(format!("it is {name}, which never goes to bash")),
        Language::Interpreted { .. } if starts_with_prompt(&block.body.text) => Reading::Nothing,
        Language::Interpreted { .. } if is_for_a_file(clues) => whole(Some(FOR_A_FILE.to_owned())),
        Language::Interpreted { name, .. } => {
            whole(Some(format!("it is {name}, which runs on request and is not audited")))
        }
        Language::Query => Reading::LeftOut("it is SQL, to be sent to a database client".to_owned()),
        Language::Output => Reading::Nothing,
        Language::Other => not_shell(clues),
    }
}

pub fn holds_shell(language: &str, text: &str) -> bool {
    match Language::of(language) {
        Language::Shell | Language::Console => true,
        Language::Untagged | Language::Misspelt => {
            let mut body = Excerpt::default();
            body.push(text, 0);
            matches!(Session::read(&body, false).opening, Opening::Prompt | Opening::Command)
        }
        _ => false,
    }
}

/// The tag is believed unless something speaks against it.
fn read_tagged(clues: &Clues) -> Reading {
    let session = Session::read(&clues.block.body, clues.language == Language::Console);
    let output = clues.lead_in.output;
    let left_out = |what: &str| Reading::LeftOut(format!("it is tagged as shell, but {what}"));
    match session.opening {
        Opening::Prompt | Opening::RootPrompt => {}
        Opening::OtherPrompt => return left_out("its prompt is another program's"),
        Opening::NotShell if is_for_a_file(clues) => return Reading::LeftOut(FOR_A_FILE.to_owned()),
        Opening::NotShell if output != Output::No => return Reading::Nothing,
        Opening::NotShell => return left_out("it reads as output or as a file's contents"),
        _ if clues.attributes.name.is_some() => {}
        _ if output == Output::Labelled => return Reading::Nothing,
        Opening::Word if output == Output::Announced => {
            return left_out("the text before it announces output");
        }
        _ => {}
    }
    let reason = doubt(clues, &session);
    Reading::Step(Box::new(session.commands), reason)
}

/// Without a tag, something must speak for it.
fn read_untagged(clues: &Clues) -> Reading {
    let mut session = Session::read(&clues.block.body, false);
    // With no tag to say that it is a script, a block of nothing but `# command` is a root session.
    if session.opening == Opening::Nothing && clues.language == Language::Untagged {
        session = Session::read(&clues.block.body, true);
    }
    let (lead_in, is_indented) = (clues.lead_in, clues.block.form == Form::Indented);
    let is_command = match session.opening {
        Opening::Prompt | Opening::RootPrompt => true,
        Opening::OtherPrompt => return Reading::LeftOut("its prompt is another program's".to_owned()),
        _ if lead_in.output == Output::Labelled => false,
        Opening::Command => true,
        Opening::Word if lead_in.output != Output::No || is_indented => false,
        Opening::Word => {
            let has_arguments = session.commands.scan.commands.iter().all(|words| words.len() > 1);
            let first =
                session.commands.programs().next().filter(|_| has_arguments && session.doubt.is_none());
            first.is_some_and(|first| clues.programs.contains(first))
                || (lead_in.says_run && !session.has_bare_word)
                || clues.attributes.name.is_some()
                || clues.block.body.text.starts_with("#!/bin/")
        }
        Opening::NotShell | Opening::Nothing => false,
    };
    if !is_command {
        return not_shell(clues);
    }
    let tag = &clues.info.language;
    let is_prompted = session.opening == Opening::Prompt;
    if clues.language == Language::Text && !is_plainly_to_run(clues, &session) {
        let is_shown = lead_in.forbids || lead_in.output != Output::No || session.doubt.is_some();
        let reason = format!("it is tagged `{tag}`, and nothing says to run it");
        return if is_shown { Reading::Nothing } else { Reading::LeftOut(reason) };
    }
    let reason = doubt(clues, &session).or_else(|| match clues.language {
        _ if is_indented => Some("it is indented code, not a fence".to_owned()),
        Language::Misspelt => Some(format!("its tag `{tag}` may be a misspelt shell tag")),
        Language::Text if clues.tags_shell || !(is_prompted || lead_in.says_run) => {
            Some(format!("it is tagged `{tag}`, not as shell"))
        }
        _ if clues.tags_shell => Some("it has no shell tag, while other blocks of this guide do".to_owned()),
        _ => None,
    });
    Reading::Step(Box::new(session.commands), reason)
}

/// `text` is the tag for output and for examples of what not to do.
fn is_plainly_to_run(Clues { lead_in, attributes, .. }: &Clues, session: &Session) -> bool {
    let first = session.commands.script.text.lines().next().unwrap_or_default();
    let installs = first.split(' ').skip(1).take(2).any(|word| matches!(word, "install" | "clone"));
    attributes.name.is_some()
        || !lead_in.forbids
            && (session.opening == Opening::Prompt
                || lead_in.says_run
                || (installs && lead_in.output == Output::No))
}

fn not_shell(clues: &Clues) -> Reading {
    let is_edit =
        is_for_a_file(clues) && clues.lead_in.output == Output::No && clues.block.form != Form::Indented;
    if is_edit {
        Reading::LeftOut("it is text to put in a file by hand".to_owned())
    } else {
        Reading::Nothing
    }
}

fn doubt(clues: &Clues, session: &Session) -> Option<String> {
    let trusts_prose = clues.attributes.name.is_none() && session.commands.prompt.is_none();
    let is_after_output = clues.lead_in.output
        >= if trusts_prose { Output::Announced } else { Output::Labelled }
        && clues.attributes.name.is_none();
    let reason = match session.doubt {
        _ if trusts_prose && is_for_a_file(clues) => FOR_A_FILE,
        Some(doubt) => doubt,
        // Markup can hide text from a reader.
        None if clues.block.form == Form::Html => "it is HTML, not a fence",
        None if is_after_output => "the text before it announces output",
        None if session.has_bare_word
            && (!clues.language.is_shell() || clues.lead_in.output != Output::No) =>
        {
            session::MIXED
        }
        None => return None,
    };
    Some(reason.to_owned())
}

fn is_for_a_file(clues: &Clues) -> bool {
    let text = &clues.block.body.text;
    let is_code = !matches!(clues.language, Language::Other | Language::Interpreted { .. });
    clues.info.title.as_deref().is_some_and(files::is_file_name)
        || if is_code { clues.lead_in.introduces_file(text) } else { clues.lead_in.asks_for_edit() }
}
