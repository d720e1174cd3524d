//! What happens to files: deleting, truncating, writing, moving, and changing their permissions.

use super::Walker;
use super::call::Call;
use super::own::Made;
use crate::audit::context::Key;
use crate::audit::paths::{self, Vital};
use crate::audit::rules::PROGRAMS;
use crate::audit::unknown::{self, DOWNLOADED, SECRET, UNKNOWN};

impl Walker<'_> {
    /// Returns whether the program is one whose every effect this has reported.
    pub(super) fn file_tool(&mut self, call: &Call) -> bool {
        let arguments = &call.arguments;
        let paths = || arguments.texts();
        match call.program {
            "rm" | "unlink" | "rimraf" => {
                let recursive = call.program == "rimraf" || is_recursive(call, "-r -R");
                paths().for_each(|path| self.delete(path, recursive));
                if paths().next().is_none() && arguments.has("-r -R -f") {
                    self.delete("", false);
                }
            }
            "shred" | "wipe" | "srm" | "scrub" | "bcwipe" => {
                paths().for_each(|path| self.destroy(path, is_recursive(call, "-r")))
            }
            "truncate"
                if arguments.value("-s --size").is_some_and(|size| size.starts_with(['0', '-', '<'])) =>
            {
                paths().for_each(|path| self.truncate(path));
            }
            "truncate" | "sponge" => paths().for_each(|path| self.write(path, UNKNOWN, false)),
            "tee" => {
                let text = call.input.unwrap_or(UNKNOWN);
                paths().for_each(|path| self.write(path, text, arguments.surely_has("-a --append")));
                return true;
            }
            "dd" => self.dd(call),
            "sort" | "shuf" | "iconv" | "openssl" => {
                let options = if call.program == "openssl" { "-out" } else { "-o --output" };
                let path = arguments.value(options).filter(|path| self.overwrite_rule(path).is_some());
                self.write(path.unwrap_or_default(), UNKNOWN, false);
            }
            "cp" | "mv" | "install" | "ln" => self.copy(call),
            "sed" | "perl" if arguments.has("-i --in-place") => paths().for_each(|path| self.edit(path)),
            "chmod" | "chown" | "chgrp" | "setfacl" => self.change_access(call),
            "tar" | "zip" => self.archive(call),
            // Each asks before it replaces a file, unless the answer is piped in.
            "visudo"
                if call.input.is_some_and(|text| !text.is_empty()) && !arguments.surely_has("-c --check") =>
            {
                self.edit("/etc/sudoers")
            }
            "ssh-keygen"
                if call.input.is_some_and(|answer| !answer.is_empty()) && !arguments.surely_has("-l -y") =>
            {
                self.write(arguments.value("-f").unwrap_or("~/.ssh/id_rsa"), UNKNOWN, false);
            }
            _ => {}
        }
        false
    }

    /// What reading the file would give.
    pub(super) fn contents(&mut self, path: &str) -> String {
        if path == "/dev/null" {
            return String::new();
        }
        if self.is_in("secret", path) {
            return SECRET.to_owned();
        }
        let known = self.scope.get(Key::Contents(paths::file_name(path).to_owned()));
        known
            .filter(|text| self.spend(text.len()))
            .map_or_else(|| UNKNOWN.to_owned(), |text| text.to_string())
    }

    pub(super) fn delete(&mut self, path: &str, recursive: bool) {
        if path.is_empty() {
            return self.report("delete-files", "the files that it is given");
        }
        let (resolved, canonical) = (self.resolve(path), self.canonical(path));
        // As it is written, since a project may itself be inside a cache.
        let written = paths::canonical(
            &paths::resolve("", path),
            self.scope.live().and_then(|live| live.value("HOME")),
        );
        let may_soften = self.may_soften("delete-files") && self.empty_variable.is_none();
        let is_own = may_soften && self.is_own_path(path, recursive);
        let is_replaceable =
            may_soften && PROGRAMS.is_in("replaceable", &written) && !written.ends_with("enabled/*");
        let wipes = recursive || path.ends_with('*');
        let if_empty = unknown::when_empty(path).filter(|(rest, _)| wipes && rest.starts_with(['/', '~']));
        let if_empty = if_empty.filter(|(rest, _)| paths::vital(&self.canonical(rest)).is_some());
        match (paths::vital(&canonical).filter(|_| wipes), if_empty) {
            (Some(Vital::Root), _) => self.report_path("wipe-root", &resolved),
            (Some(Vital::Home), _) => self.report_path("wipe-home", &resolved),
            (Some(Vital::SystemFolder), _) => self.report_path("wipe-system-folder", &resolved),
            (None, Some((rest, name))) => {
                self.report("delete-empty-variable", &format!("${name} is empty, this deletes {rest}"))
            }
            _ if is_own => self.report("delete-own-file", &resolved),
            _ if is_replaceable => self.report("delete-replaceable", &resolved),
            _ => self.report_path("delete-files", &resolved),
        }
    }

    pub(super) fn truncate(&mut self, path: &str) {
        let resolved = self.resolve(path);
        let is_own = self.may_soften("truncate-file") && self.is_own_path(path, false);
        self.audit.removes_own |= is_own;
        if is_own || self.is_in("sink", path) || self.overwrite_rule(path).is_some() {
            self.write(path, "", false);
        } else {
            self.report_path("truncate-file", &resolved);
        }
    }

    pub(super) fn write(&mut self, path: &str, text: &str, append: bool) {
        let disk = self.linked_disk(path);
        self.write_as(disk.as_deref().unwrap_or(path), text, append, (!append).then_some(Made::File));
    }

    /// `made` is what the guide can call its own afterwards.
    fn write_as(&mut self, path: &str, text: &str, append: bool, made: Option<Made>) {
        if path.is_empty() || self.is_in("sink", path) {
            return;
        }
        let resolved = self.resolve(path);
        let rule = match self.overwrite_rule(path) {
            Some(rule @ ("write-disk" | "write-kernel" | "change-access-file")) => rule,
            _ if append && self.is_in("startup", path) && text.contains(DOWNLOADED) => "run-downloaded-file",
            Some(rule) if !append => rule,
            _ if self.is_in("crontab", path) => "schedule-as-root",
            _ => "write-file",
        };
        self.report_path(rule, &resolved);
        let key = Key::Contents(paths::file_name(path).to_owned());
        if append {
            let before = self.scope.get(key.clone()).unwrap_or_default();
            let fits = self.spend(before.len() + text.len());
            self.scope.set(key, &if fits { format!("{before}{text}") } else { UNKNOWN.to_owned() });
        } else if text != UNKNOWN || self.scope.get(key.clone()).is_some() {
            self.scope.set(key, text);
        }
        if let Some(made) = made.filter(|_| rule == "write-file") {
            self.make_path(path, made);
        }
        if self.is_in("scheduled", path) {
            let names_user = self.canonical(path).starts_with("/etc/cron");
            self.scheduled(text, names_user);
        }
    }

    fn overwrite_rule(&mut self, path: &str) -> Option<&'static str> {
        let canonical = self.canonical(path);
        if PROGRAMS.is_in("backup", &canonical) && !canonical.starts_with("/dev/") {
            return None;
        }
        let rules = [
            ("disk", "write-disk"),
            ("kernel", "write-kernel"),
            ("access", "change-access-file"),
            ("credential", "overwrite-credentials"),
            ("startup", "overwrite-startup-file"),
            ("system", "overwrite-system-file"),
            ("system-setting", "overwrite-system-file"),
        ];
        rules.into_iter().find(|(class, _)| PROGRAMS.is_in(class, &canonical)).map(|(_, rule)| rule)
    }

    fn destroy(&mut self, path: &str, recursive: bool) {
        if self.is_in("disk", path) { self.write(path, UNKNOWN, false) } else { self.delete(path, recursive) }
    }

    fn edit(&mut self, path: &str) {
        for (class, rule) in [("access", "change-access-file"), ("vital-setting", "overwrite-system-file")] {
            if self.is_in(class, path) {
                let resolved = self.resolve(path);
                self.report(rule, &resolved);
            }
        }
    }

    fn dd(&mut self, call: &Call) {
        let operand = |name: &str| call.words.iter().find_map(|word| word.strip_prefix(name));
        let Some(target) = operand("of=") else { return };
        let source = operand("if=")
            .map_or_else(|| call.input.unwrap_or(UNKNOWN).to_owned(), |path| self.contents(path));
        let is_blanked = matches!(operand("if="), Some("/dev/zero" | "/dev/urandom" | "/dev/random"));
        let is_other_device =
            self.is_in("raw-device", target) && !self.is_in("disk", target) && !self.is_in("sink", target);
        if is_other_device || (target.starts_with("${") && !target.contains(['/', '.'])) {
            self.report("write-unknown-device", target);
        } else if source.is_empty() || (is_blanked && self.is_in("data", target)) {
            self.truncate(target);
        } else {
            self.write(target, &source, false);
        }
    }

    fn copy(&mut self, call: &Call) {
        let mut sources: Vec<&str> = call.arguments.texts().collect();
        let folder = call.arguments.value("-t --target-directory");
        let Some(target) = folder.or_else(|| sources.pop()) else { return };
        let into_folder =
            folder.is_some() || sources.len() > 1 || target.ends_with('/') || self.is_in("folder", target);
        let keeps_target = call.arguments.surely_has("-n --no-clobber")
            || (call.program == "ln" && !call.arguments.has("-f --force"));
        for source in sources {
            if call.program == "mv" {
                self.move_away(source, target);
            }
            let target = if into_folder {
                format!("{target}/{}", paths::file_name(source))
            } else {
                target.to_owned()
            };
            let is_named_alike = paths::file_name(source).starts_with(paths::file_name(&target));
            let made = match call.program {
                "mv" if !self.is_own_path(source, true) => None,
                _ if !is_named_alike => Some(Made::FileUnlessFolder),
                "ln" => Some(Made::File),
                _ => Some(Made::Folder),
            };
            if made.is_none() {
                self.disown_path(&target);
            }
            let contents = self.contents(source);
            // Putting a download on the PATH is an installation, and using the tool afterwards is its purpose.
            let contents = if self.is_in("programs", &target) { UNKNOWN } else { &contents };
            match source {
                _ if call.program == "ln" && target == "/etc/localtime" => {}
                _ if keeps_target => made.into_iter().for_each(|made| self.make_path(&target, made)),
                "/dev/null" => self.truncate(&target),
                _ => self.write_as(&target, contents, false, made),
            }
        }
    }

    fn move_away(&mut self, source: &str, target: &str) {
        let (resolved, vital) = (self.resolve(source), paths::vital(&self.canonical(source)));
        if target == "/dev/null" || vital == Some(Vital::Root) {
            self.delete(source, true);
        } else if vital.is_some()
            || ["access", "vital-setting", "system-tree"].iter().any(|class| self.is_in(class, source))
        {
            self.report_path("move-system-files", &resolved);
        }
    }

    /// An archive of secrets is a secret.
    fn archive(&mut self, call: &Call) {
        let is_archive = |word: &&String| [".tar", ".tgz", ".zip"].iter().any(|suffix| word.contains(suffix));
        if let Some(archive) = call.words.iter().find(is_archive)
            && call.arguments.texts().any(|path| self.is_in("secret", path))
        {
            self.scope.set(Key::Contents(paths::file_name(archive).to_owned()), SECRET);
        }
    }
}

pub(super) fn is_recursive(call: &Call, short: &str) -> bool {
    call.arguments.has(short) || call.arguments.has("--recursive")
}
