//! Commands that are put in a crontab or a start-up file, and will run later.

use super::Walker;
use super::call::Call;
use crate::audit::unknown::UNKNOWN;

const TIME_FIELDS: usize = 5;

impl Walker<'_> {
    /// A table that is not built from the old one, or from anything else unknown, replaces it.
    pub(super) fn crontab(&mut self, call: &Call) -> Option<String> {
        let table = match call.arguments.texts().next() {
            None | Some("-") => call.input.filter(|_| !call.arguments.surely_has("-l -e"))?.to_owned(),
            Some(path) => self.contents(path),
        };
        if !table.contains(UNKNOWN) {
            self.report("replace-crontab", "");
        }
        self.scheduled(&table, false);
        None
    }

    /// `names_user` is for the system's tables, where a user comes before each command.
    pub(super) fn scheduled(&mut self, text: &str, names_user: bool) {
        for line in text.lines().map(|line| line.trim_start_matches(UNKNOWN).trim()) {
            if let Some(command) = job(line, names_user).or_else(|| piped_download(line)) {
                self.elsewhere(|walker| walker.run_text(command, Some("")));
            }
        }
    }
}

fn job(line: &str, names_user: bool) -> Option<&str> {
    let first = line.split_whitespace().next()?;
    let times = match first {
        _ if first.starts_with('@') => 1,
        _ if first.chars().all(|c| c.is_ascii_digit() || "*/,-".contains(c)) => TIME_FIELDS,
        _ => return None,
    };
    (0..times + usize::from(names_user))
        .try_fold(line, |rest, _| Some(rest.split_once(char::is_whitespace)?.1.trim_start()))
}

fn piped_download(line: &str) -> Option<&str> {
    let start = line.find("curl ").or_else(|| line.find("wget "))?;
    (line.contains('|') && !line.starts_with('#')).then(|| &line[start..])
}
