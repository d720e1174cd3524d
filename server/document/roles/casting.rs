//! Gives each block its role, in order, following the editors, clients and servers that steps open.

use super::files::{self, Opened};
use super::habits::Habits;
use super::testimony::{Claim, Finding, Testimony};
use super::witnesses::{Scene, hear};
use super::{Client, Evidence, Role, Service, Statement};
use crate::document::cues::commands::Kind;
use crate::document::cues::{Cue, NO_PROSE, Prose};
use crate::document::draft::Draft;
use crate::document::reading::{self, Commands, Language, Opening, Session, Statements, Turn};
use crate::document::step::Form;
use crate::syntax::scan::whole_commands;
use crate::text::Span;

/// What a block turned out to hold.
#[derive(Default)]
pub enum Reading {
    /// Sample output, or code that is only shown.
    #[default]
    Nothing,
    /// Work that cannot be a step, with the file to edit if it is that.
    ByHand {
        reason: String,
        file: Option<String>,
    },
    Step(Box<Casting>),
}

pub struct Casting {
    pub commands: Commands,
    pub role: Role,
    /// Why it may not be meant to run.
    pub doubt: Option<String>,
    pub evidence: Vec<Evidence>,
    /// Where the script has to be cut into several steps.
    pub turns: Vec<(Span, Turn)>,
    /// The blocks after it use the editor or the client that it ends in.
    pub is_continued: bool,
    /// It leaves the client that it speaks to.
    pub quits: bool,
}

impl Reading {
    pub fn casting(&self) -> Option<&Casting> {
        if let Self::Step(casting) = self { Some(casting) } else { None }
    }
}

impl Casting {
    fn new(commands: Commands, role: Role, evidence: Vec<Evidence>) -> Self {
        Self { commands, role, doubt: None, evidence, turns: Vec::new(), is_continued: false, quits: false }
    }

    /// The turn that the script ends with, and its command.
    fn ending(&self) -> Option<(&Turn, &str)> {
        let ((span, turn), script) = (self.turns.last()?, &self.commands.script.text);
        let is_last = script[span.end..].lines().all(|line| line.trim().is_empty() || line.starts_with('#'));
        is_last.then(|| (turn, script[span.clone()].trim()))
    }
}

pub fn cast(drafts: &mut [Draft], prose: &[Prose], title: &str) {
    let habits = Habits::of(drafts, title);
    // The latest draft that is commands.
    let mut latest: Option<usize> = None;
    for index in 0..drafts.len() {
        if let Some(latest) = latest {
            note_service(drafts, latest, index, prose);
        }
        let (before, rest) = drafts.split_at_mut(index);
        let Some((draft, after)) = rest.split_first_mut().filter(|(draft, _)| draft.is_readable()) else {
            continue;
        };
        let opener = latest.and_then(|latest| Some((before[latest].reading.casting()?.ending()?, latest)));
        let client = match opener {
            Some(((Turn::Client(client), command), _)) => {
                Some(Statement { client: *client, command: command.to_owned() })
            }
            _ => None,
        };
        let editor = match opener {
            Some(((Turn::Editor { path, sudo }, _), latest))
                if latest + 1 == index && !draft.follows_heading(prose) =>
            {
                Some((Opened { path: path.clone(), sudo: *sudo }, before[latest].lead_in(prose)))
            }
            _ => None,
        };
        let typed = client.as_ref().and_then(|open| reading::statements(&draft.block.body, open.client));
        let scene = Scene {
            draft,
            lead: draft.lead_in(prose),
            earlier: prose[draft.lead.clone()].iter().nth_back(1).unwrap_or(&NO_PROSE),
            habits: &habits,
            follows_step: draft.lead.is_empty()
                && index > 0
                && latest == Some(index - 1)
                && !draft.is_later_piece,
            precedes_output: after
                .first()
                .is_some_and(|next| next.lead.is_empty() && !next.is_later_piece && is_output(next)),
            in_editor: editor.is_some(),
            suits_client: typed.is_some(),
        };
        let testimony = hear(&scene);
        let finding = match testimony.finding(can_run(draft)) {
            work @ Finding::Is(Claim::File | Claim::Statement) => work,
            _ if draft.attributes.on_route == Some(true) && can_run(draft) => Finding::Is(Claim::Command),
            finding => finding,
        };
        let uses_opener = match finding {
            Finding::Is(Claim::File) => editor.is_some(),
            Finding::Is(Claim::Statement) => typed.is_some(),
            _ => false,
        };
        let quits = uses_opener && typed.as_ref().is_some_and(|typed| typed.quits);
        draft.reading = match finding {
            Finding::Is(Claim::Command) => as_commands(draft, None, testimony),
            Finding::Doubtful(reason) => as_commands(draft, Some(reason), testimony),
            Finding::Is(Claim::File) => {
                as_file(&scene, editor.as_ref().map(|(opened, prose)| (opened, *prose)), testimony)
            }
            Finding::Is(Claim::Statement) => as_statements(client.zip(typed), testimony),
            Finding::Is(claim) => as_shown(draft, claim, &testimony),
            Finding::Nothing => Reading::Nothing,
        };
        if draft.block.form == Form::Unrendered && draft.reading.casting().is_some() {
            draft.reading =
                by_hand("its fence is inside raw HTML or indented too far, so it is not a code block");
        }
        if let Some(Reading::Step(opener)) =
            latest.filter(|_| uses_opener).map(|latest| &mut before[latest].reading)
        {
            opener.is_continued = true;
        }
        if draft.reading.casting().is_some_and(|casting| casting.role.is_code()) {
            latest = Some(index);
        } else if quits {
            latest = None;
        }
    }
}

fn can_run(draft: &Draft) -> bool {
    let has_commands = |session: &Session| match session.opening {
        Opening::NotShell | Opening::OtherPrompt => false,
        Opening::Nothing => session.doubt.is_some() || draft.attributes.name.is_some(),
        _ => true,
    };
    draft.is_taken_whole() || draft.session.as_ref().is_some_and(has_commands)
}

fn is_output(draft: &Draft) -> bool {
    let is_plain = |opening| matches!(opening, Opening::NotShell | Opening::Word);
    draft.language == Language::Output
        || draft.session.as_ref().is_some_and(|session| {
            session.opening == Opening::NotShell
                || (draft.language == Language::Text && is_plain(session.opening))
        })
}

fn by_hand(reason: impl Into<String>) -> Reading {
    Reading::ByHand { reason: reason.into(), file: None }
}

fn as_commands(draft: &mut Draft, doubt: Option<&str>, testimony: Testimony) -> Reading {
    let evidence = testimony.evidence(Claim::Command);
    let session = draft.session.take().filter(|_| !draft.is_taken_whole());
    let Some(session) = session else {
        let interpreter = draft.attributes.interpreter.clone().unwrap_or_default();
        let client = match Kind::of(&Vec::from_iter(interpreter.split_whitespace())) {
            Some(Kind::Client(client)) => Some(client),
            _ => None,
        };
        let role = client.map_or(Role::Command, |client: Client| {
            Role::Statement(Statement { client, command: interpreter })
        });
        return Reading::Step(Box::new(Casting::new(Commands::verbatim(&draft.block.body), role, evidence)));
    };
    let turns = if draft.attributes.background { Vec::new() } else { reading::turns(&session.commands) };
    let doubt = doubt.map(str::to_owned);
    Reading::Step(Box::new(Casting {
        doubt,
        turns,
        ..Casting::new(session.commands, Role::Command, evidence)
    }))
}

fn as_file(scene: &Scene, editor: Option<(&Opened, &Prose)>, testimony: Testimony) -> Reading {
    let Draft { block, .. } = scene.draft;
    match files::target(scene, editor) {
        Ok(write) if block.form != Form::Html => {
            let contents = Commands { script: block.body.clone(), ..Commands::default() };
            Reading::Step(Box::new(Casting::new(
                contents,
                Role::File(write),
                testimony.evidence(Claim::File),
            )))
        }
        found => {
            let file = found.map_or_else(|file| file, |write| Some(write.path));
            let reason = file.as_ref().map_or("it is text to put in a file by hand".to_owned(), |file| {
                format!("it is an edit to make by hand in {file}")
            });
            Reading::ByHand { reason, file }
        }
    }
}

fn as_statements(typed: Option<(Statement, Statements)>, testimony: Testimony) -> Reading {
    match typed {
        Some((_, Statements { text, .. })) if text.text.trim().is_empty() => Reading::Nothing,
        Some((statement, Statements { text, quits })) => {
            let commands = Commands { script: text, ..Commands::default() };
            let evidence = testimony.evidence(Claim::Statement);
            Reading::Step(Box::new(Casting {
                quits,
                ..Casting::new(commands, Role::Statement(statement), evidence)
            }))
        }
        None => by_hand("it is SQL, and the guide opens no client for it"),
    }
}

/// A block that is not for the route is still named if it looks like work, or can be run on request.
fn as_shown(draft: &Draft, claim: Claim, testimony: &Testimony) -> Reading {
    let reason = testimony.chief(claim).unwrap_or_default();
    match (draft.language, claim) {
        (Language::OtherShell(name), _) => by_hand(format!("it is {name}, which never goes to bash")),
        (_, Claim::Foreign) => by_hand(reason),
        (Language::Interpreted { name, .. }, Claim::Shown)
            if !reading::starts_with_prompt(&draft.block.body.text) =>
        {
            let doubt = Some(format!("it is {name}, which runs on request and is not audited"));
            Reading::Step(Box::new(Casting {
                doubt,
                ..Casting::new(Commands::verbatim(&draft.block.body), Role::Command, Vec::new())
            }))
        }
        (Language::Text, Claim::Output)
            if testimony.weight(Claim::Command) > 1 && testimony.weight(claim) < 5 =>
        {
            by_hand("it is tagged as text, and nothing says to run it")
        }
        // Nothing but its content speaks against its tag.
        (Language::Shell | Language::Console, Claim::Output) if testimony.weight(claim) == 1 => {
            by_hand(format!("it is tagged as shell, but {reason}"))
        }
        _ => Reading::Nothing,
    }
}

/// A step is a service if the prose before the block `index` goes on in another terminal.
fn note_service(drafts: &mut [Draft], latest: usize, index: usize, prose: &[Prose]) {
    let next = &drafts[index];
    let sample = (latest + 1 == index && is_output(next))
        .then(|| next.block.body.text.lines().next())
        .flatten()
        .map(str::to_owned);
    let said = &prose[next.lead.clone()];
    let cue = said.iter().find_map(|prose| prose.all().find(Cue::OtherTerminal));
    let Reading::Step(casting) = &mut drafts[latest].reading else { return };
    casting.commands.sample = casting.commands.sample.take().or(sample);
    let last = casting.commands.words().next_back();
    let may_last = last.is_some_and(|words| Kind::of(&words).is_none() && !words[0].contains('='));
    let script = &casting.commands.script.text;
    if let Some(span) = cue
        && may_last
        && casting.ending().is_none()
        && !script.trim_end().ends_with('&')
        && let Some(lines) = whole_commands(script)
            .into_iter()
            .rfind(|lines| script[lines.clone()].trim().starts_with(|c| c != '#'))
    {
        casting.turns.push((lines, Turn::Serves { follows_log: false }));
        casting.evidence.push(Evidence { says: "the guide goes on in another terminal", span });
    }
}

impl Service {
    /// Where the prose between two blocks says to press Ctrl+C, unless it goes on in another terminal first.
    pub(in crate::document) fn stop_after(said: &[Prose]) -> Option<usize> {
        let moves_on = said.iter().any(|prose| prose.all().has(Cue::OtherTerminal));
        said.iter().find_map(|prose| prose.all().find(Cue::Stop)).map(|span| span.start).filter(|_| !moves_on)
    }
}

impl Draft<'_> {
    fn lead_in<'a>(&self, prose: &'a [Prose<'a>]) -> &'a Prose<'a> {
        prose[self.lead.clone()].last().unwrap_or(&NO_PROSE)
    }

    fn follows_heading(&self, prose: &[Prose]) -> bool {
        prose[self.lead.clone()].iter().any(|prose| prose.is_heading)
    }
}
