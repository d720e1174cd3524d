//! Tells text that is meant for a file from commands that act on one.

use super::lead_in::LeadIn;
use super::lines::{Line, judge};
use crate::document::scan::assigned_name;

const STARTUP_FILES: [&str; 14] = [
    "bashrc",
    "zshrc",
    "bash_profile",
    "zprofile",
    "zshenv",
    ".profile",
    "/etc/profile",
    "bash_aliases",
    "shell profile",
    "shell config",
    "shell's config",
    "rc file",
    "startup file",
    "crontab",
];

impl<'a> LeadIn<'a> {
    /// Whether shell text after this is meant to be put in a file, or taken out of one.
    pub fn introduces_file(&self, block: &str) -> bool {
        let is_script = block.starts_with("#!");
        if is_script && !block.lines().next().is_some_and(|line| line.contains("sh")) {
            return true;
        }
        if !self.edits || self.says_run {
            return false;
        }
        let lower = self.sentence.to_lowercase();
        let files: Vec<&str> =
            self.file_names().chain(STARTUP_FILES.into_iter().filter(|file| lower.contains(file))).collect();
        let is_startup = files.iter().any(|file| STARTUP_FILES.contains(file));
        let has_file = !files.is_empty()
            || ["file", "script", "ファイル", "スクリプト"].iter().any(|word| lower.contains(word));
        let is_settings = || {
            block.lines().all(|line| {
                matches!(judge(line), Line::Blank | Line::Comment | Line::NotShell)
                    || assigned_name(line.trim_start_matches("export "))
                        .is_some_and(|_| judge(line.trim_start_matches("export ")) == Line::Word)
            })
        };
        if is_script {
            return has_file;
        }
        !acts_on_file(block, &files)
            && (is_startup || (has_file && self.quotes) || (!files.is_empty() && is_settings()))
    }

    /// Whether a block in another language after this is an edit to make by hand.
    pub fn asks_for_edit(&self) -> bool {
        self.edits && (self.quotes || self.file_names().next().is_some() || self.sentence.contains("file"))
    }

    fn file_names(&self) -> impl Iterator<Item = &'a str> {
        let words = self.sentence.split(|c: char| !c.is_ascii_graphic() || "`\"'(),*[]".contains(c));
        words.map(|word| word.trim_end_matches([':', '.'])).filter(|word| is_file_name(word))
    }
}

pub fn is_file_name(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_plain = extension.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        is_plain
            && extension.len() > 1
            && (stem.is_empty() || extension.len() <= 7)
            && !matches!(extension, "com" | "org" | "io" | "net" | "exe")
    });
    !word.contains([' ', '@'])
        && !word.contains("//")
        && (has_extension
            || word.starts_with("/etc/")
            || matches!(name, "Dockerfile" | "Makefile" | "Gemfile" | "Vagrantfile"))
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
            "source" | "." => names_file && index == 0,
            "[" | "[[" | "if" | "test" | "for" | "export" => false,
            _ => names_file && assigned_name(first).is_none_or(|_| first.len() < line.len()),
        }
    })
}
