//! Tells text that is meant for a file from commands that act on one, and finds which file.

use super::FileWrite;
use super::testimony::{Claim, Testimony};
use super::witnesses::Scene;
use crate::document::cues::commands::List;
use crate::document::cues::{Cue, Prose, is_file_name};
use crate::document::reading::{Line, Opening, judge};
use crate::syntax::scan::assigned_name;

/// The file that a step has opened in an editor.
pub struct Opened {
    pub path: Option<String>,
    pub sudo: bool,
}

pub fn witness(scene: &Scene, testimony: &mut Testimony) {
    let (text, last) = (scene.draft.block.body.text.as_str(), scene.lead.last());
    let session = scene.draft.session.as_ref();
    let opening = session.map_or(Opening::NotShell, |session| session.opening);
    if matches!(opening, Opening::Prompt | Opening::OtherPrompt) {
        return;
    }
    let files: Vec<&str> = last.files().collect();
    let is_code = matches!(opening, Opening::Command | Opening::Word) && !is_settings(text);
    if is_code && !text.starts_with("#!") && acts_on_file(text, &files) {
        return;
    }
    let is_startup = last.has(Cue::StartupFile) || files.iter().any(|file| startup_rank(file).is_some());
    let says = |cue: Cue| last.find(cue);
    let edit = says(Cue::Write).or(says(Cue::Append)).or(says(Cue::Change));
    let is_quoted = last.has(Cue::Contents) && (!files.is_empty() || says(Cue::Change).is_none());
    // Commands are a file's text only where the prose leaves no doubt of it.
    let is_script = last.has(Cue::Write) && files.iter().any(|file| file.ends_with(".sh"));
    let is_meant = !is_code || is_script || is_startup || is_quoted || text.starts_with("#!");
    let runs_after = says(Cue::Run).zip(edit.clone()).is_some_and(|(run, edit)| run.start > edit.end);
    if is_meant && !(runs_after && is_code) {
        testimony.quote(Claim::File, 9, "the text before it says to put it in a file", edit.clone());
    }
    if edit.is_none() && !is_code && (is_label(scene.lead) || (last.has(Cue::Contents) && files.len() == 1)) {
        testimony.quote(Claim::File, 5, "the text before it names a file", Some(scene.lead.span()));
    }
    if scene.in_editor
        && (!is_code || text.starts_with("#!") || scene.follows_step || last.has(Cue::Contents))
    {
        testimony.add(Claim::File, 7, "the step before it opens an editor");
    }
    if text.starts_with("#!") && !text.lines().next().is_some_and(|line| line.contains("sh")) {
        testimony.add(Claim::File, 7, "it is a script in another language");
    }
}

/// How to write the block. The error is the file to edit by hand, as far as it is known.
pub fn target(scene: &Scene, opened: Option<(&Opened, &Prose)>) -> Result<FileWrite, Option<String>> {
    let Scene { draft, lead, .. } = scene;
    if let Some(path) = &draft.attributes.file {
        return Ok(FileWrite {
            path: path.clone(),
            append: draft.attributes.append,
            sudo: draft.attributes.sudo,
        });
    }
    // With no word of its own, it goes by what was said of the editor.
    let prose = opened.map(|(_, prose)| prose).filter(|_| lead.text.is_empty()).unwrap_or(lead);
    let is_labelled = is_label(prose);
    let label = prose.all().files().next().filter(|_| is_labelled).map(str::to_owned);
    let prose = if is_labelled { scene.earlier } else { prose };
    let (last, all) = (prose.last(), prose.all());
    let title = draft.info.title.clone().filter(|title| is_file_name(title)).or(label);
    let named = || only_file(last.files()).or_else(|| only_file(all.files())).map(str::to_owned);
    let startup = || {
        last.has(Cue::StartupFile).then(|| "~/.bashrc".to_owned()).filter(|_| !last.text().contains("cron"))
    };
    let path =
        title.clone().or_else(|| opened?.0.path.clone()).or_else(named).or_else(startup).ok_or(None)?;
    let path = if startup_rank(&path).is_some() && path.starts_with('.') && !path.contains('/') {
        format!("~/{path}")
    } else {
        path
    };

    let said = |cue: Cue| last.has(cue) || (opened.is_some() && all.has(cue));
    let creates = said(Cue::Write) && !(said(Cue::Append) && startup_rank(&path).is_some());
    let append = !creates && (said(Cue::Append) || startup_rank(&path).is_some());
    let is_named = title.is_some() && !said(Cue::Example) && !said(Cue::Alternative);
    let is_whole = creates || (!said(Cue::Change) && (is_named || opened.is_some()));
    let is_structured = path.rsplit_once('.').is_some_and(|(_, extension)| List::Structured.has(extension));
    let is_partial = is_excerpt(&draft.block.body.text)
        || draft.info.language == "diff"
        || (said(Cue::InPart) && !creates);
    if is_partial || (append && is_structured) || !(append || is_whole) || path.contains(['<', '{', '&']) {
        return Err(Some(path));
    }
    let is_system = ["/etc/", "/usr/", "/lib/", "/boot/"].iter().any(|folder| path.starts_with(folder));
    let sudo = opened.map_or(is_system && scene.habits.sudo, |(opened, _)| opened.sudo);
    Ok(FileWrite { path, append, sudo })
}

/// Of several start-up files, bash's.
fn only_file<'a>(files: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let files: Vec<&str> = files.collect();
    let startup = files.iter().filter_map(|file| Some((startup_rank(file)?, *file))).min();
    startup.map(|(_, file)| file).or(files.first().copied())
}

fn startup_rank(path: &str) -> Option<usize> {
    List::Startup.position(path.rsplit('/').next().unwrap_or(path))
}

/// Nothing but a file's name.
fn is_label(prose: &Prose) -> bool {
    prose.all().length() == 1 && prose.all().files().next().is_some()
}

fn is_excerpt(text: &str) -> bool {
    text.lines().any(|line| {
        let bare = line.trim_matches(|c: char| c.is_whitespace() || "#/*<!->[](){},;".contains(c));
        bare.starts_with("...") && !bare[3..].starts_with(char::is_alphabetic)
            || bare == "…"
            || bare.starts_with("省略")
    })
}

fn is_settings(text: &str) -> bool {
    text.lines().all(|line| match judge(line) {
        Line::Blank | Line::Comment | Line::NotShell | Line::Elision => true,
        Line::Word => assigned_name(line).is_some(),
        Line::Command => false,
    })
}

/// Whether the block writes, edits or reloads a file, where text for that file would at most mention it.
fn acts_on_file(block: &str, files: &[&str]) -> bool {
    let code = block.lines().map(|line| line.split(" #").next().unwrap_or(line).trim());
    let mut code = code.filter(|line| !line.is_empty() && !line.starts_with('#')).enumerate();
    code.any(|(index, line)| {
        let first = line.split(' ').next().unwrap_or(line);
        let names_file = files.iter().any(|file| line.contains(file.rsplit('/').next().unwrap_or(file)));
        match first {
            _ if first == "alias" || first == "function" || first.contains("()") => false,
            _ if [">>", "<<", "tee "].iter().any(|writes| line.contains(writes)) => true,
            "sudo" | "nano" | "vi" | "vim" => index == 0,
            "source" | "." => names_file && index == 0,
            "[" | "[[" | "if" | "test" | "for" | "export" => false,
            _ => names_file && assigned_name(first).is_none_or(|_| first.len() < line.len()),
        }
    })
}
