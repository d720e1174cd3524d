//! What comes in from the network, and whether a secret goes out.

use super::Walker;
use super::call::Call;
use crate::audit::paths::{self, Vital};
use crate::audit::rules::PROGRAMS;
use crate::audit::unknown::{DOWNLOADED, SECRET, UNKNOWN};

/// Options with which a client proves who it is, which is what a credential is for.
const AUTHENTICATION: &str = "-u --user --oauth2-bearer --password -a --auth";
/// Options that name a file to send.
const UPLOADS: &str = "-T --upload-file --post-file --body-file";

impl Walker<'_> {
    /// Follows a download to its file or to the output.
    pub(super) fn transfer(&mut self, call: &Call) -> Option<String> {
        let arguments = &call.arguments;
        let is_url = |word: &&str| word.contains("://") || word.contains('/');
        let url_name =
            arguments.texts().find(is_url).map(|url| paths::file_name(url.split('?').next().unwrap_or(url)));
        let (file, folder) = match call.program {
            "curl" if arguments.has("-O --remote-name") => (url_name, arguments.value("--output-dir")),
            "curl" => (arguments.value("-o --output"), None),
            "wget" => (
                arguments.value("-O --output-document").or(url_name),
                arguments.value("-P --directory-prefix"),
            ),
            "aria2c" | "fetch" => (arguments.value("-o --out").or(url_name), None),
            "tee" => return Some(call.input.unwrap_or(UNKNOWN).to_owned()),
            "rsync" => return self.synchronise(call),
            "crontab" => return self.crontab(call),
            _ => return None,
        };
        let Some(file) = file.filter(|file| !matches!(*file, "-" | "/dev/stdout")) else {
            return Some(DOWNLOADED.to_owned());
        };
        self.report("network-access", call.name);
        self.write(
            &folder.map_or_else(|| file.to_owned(), |folder| format!("{folder}/{file}")),
            DOWNLOADED,
            false,
        );
        Some(UNKNOWN.to_owned())
    }

    pub(super) fn check_sent(&mut self, call: &Call) {
        if !PROGRAMS.senders.has(call.program) || !PROGRAMS.network.any(call.program, &call.arguments) {
            return;
        }
        let is_piped = call.input.is_some_and(is_secret) && sends_input(call);
        let is_copied = self.sent_files(call).iter().any(|path| self.contents(path).contains(SECRET));
        if (is_piped || is_copied || has_secret_argument(call)) && !is_loopback(call) {
            self.report_pipeline("send-secret", call.name);
        }
    }

    fn sent_files<'c>(&self, call: &'c Call) -> Vec<&'c str> {
        let mut operands: Vec<&str> = call.arguments.texts().collect();
        match call.program {
            "curl" | "wget" | "http" => {
                let attached = call.words.iter().filter_map(|word| word.split_once(['@', '<']));
                let attached = attached.map(|(_, path)| path.split(';').next().unwrap_or(path));
                attached.chain(call.arguments.named(UPLOADS).filter_map(|flag| flag.value)).collect()
            }
            "gh" if operands.first() == Some(&"gist") => operands,
            "sftp" | "ftp" => call.input.unwrap_or_default().lines().filter_map(put_file).collect(),
            "pastebinit" => operands,
            "mail" => call.arguments.named("-a -A").filter_map(|flag| flag.value).collect(),
            "scp" | "rsync" | "rclone" | "aws" | "gsutil" | "gcloud" => {
                let is_remote = operands.pop().is_some_and(|target| target.contains(':'));
                operands.retain(|source| is_remote && !source.contains(':'));
                operands
            }
            _ => Vec::new(),
        }
    }

    /// `rsync --delete` deletes what the source lacks, and onto a vital folder wipes it.
    fn synchronise(&mut self, call: &Call) -> Option<String> {
        let deletes = call
            .arguments
            .options
            .iter()
            .any(|flag| flag.may_be("--delete") || (flag.long && flag.name.starts_with("delete")));
        let target = call
            .arguments
            .texts()
            .next_back()
            .filter(|_| deletes && !call.arguments.surely_has("-n --dry-run"))?;
        let copies_contents = call.arguments.texts().next().is_some_and(|source| source.ends_with('/'));
        let vital = paths::vital(&self.canonical(target));
        if vital == Some(Vital::Root)
            || (vital.is_some() && copies_contents && !self.is_in("mount-point", target))
        {
            self.delete(target, true);
        } else {
            let is_own = self.may_soften("delete-files") && self.is_own_path(target, true);
            self.report(
                if is_own { "delete-own-file" } else { "delete-files" },
                &format!("extra files in {target}"),
            );
        }
        None
    }
}

fn is_secret(text: &str) -> bool {
    let mut names = text.split("${").skip(1).filter_map(|rest| rest.split(['}', ':']).next());
    text.contains(SECRET) || names.any(|name| PROGRAMS.secret_variables.has(name))
}

fn has_secret_argument(call: &Call) -> bool {
    if matches!(call.program, "aws" | "gcloud" | "gsutil" | "gh" | "rclone") {
        return false;
    }
    let is_login = |word: &str| {
        let header = word.split_once(':').map_or("", |(name, _)| name).to_ascii_lowercase();
        ["authorization", "token", "api-key", "apikey"].iter().any(|name| header.ends_with(name))
            || call.arguments.named(AUTHENTICATION).any(|flag| flag.value == Some(word))
    };
    call.words.iter().any(|word| is_secret(word) && !is_login(word))
}

fn sends_input(call: &Call) -> bool {
    match call.program {
        "curl" => call
            .words
            .iter()
            .any(|word| word == "-" || ["@-", "<-", "/dev/stdin"].iter().any(|sign| word.contains(sign))),
        // Logging in and storing a secret are what it is for.
        "gh" | "gcloud" | "aws" => !call
            .arguments
            .texts()
            .any(|word| matches!(word, "auth" | "secret" | "secrets" | "secretsmanager")),
        _ => true,
    }
}

/// The local file of an FTP command that uploads.
fn put_file(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    words.next().filter(|verb| matches!(*verb, "put" | "mput" | "reput"))?;
    words.find(|word| !word.starts_with('-')).map(|path| path.trim_matches(['"', '\'']))
}

fn is_loopback(call: &Call) -> bool {
    let host = |word: &'_ str| {
        word.split_once("://").map(|(_, rest)| rest.split(['/', ':']).next().unwrap_or(rest).to_owned())
    };
    let mut hosts = call.arguments.texts().filter_map(host).peekable();
    hosts.peek().is_some() && hosts.all(|host| host == "localhost" || host == "127.0.0.1")
}
