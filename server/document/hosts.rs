//! Works out which steps belong to other hosts or users, so that none runs here by accident.

use std::collections::HashSet;

use super::markdown::Directive;
use super::scan::{Scan, unquote};
use super::{MAX_LABEL_BYTES, Problem, Step};
use crate::text::{Span, clip, program};

/// Follows the guide from step to step.
pub struct Hosts<'a> {
    /// The `host:` comments still ahead, last first.
    comments: Vec<(&'a Span, &'a str)>,
    commented: Option<&'a str>,
    /// The hosts that `ssh` steps have logged in to, and the users that `su` steps have become, innermost last.
    logins: Vec<String>,
    /// With only one name in the whole guide, that is the reader's own machine.
    pub are_several: bool,
}

impl<'a> Hosts<'a> {
    pub fn new<'b>(directives: &'a [(Span, Directive)], prompted: impl Iterator<Item = &'b str>) -> Self {
        let comments: Vec<_> = (directives.iter().rev())
            .filter_map(|(span, directive)| match directive {
                Directive::Host(host) => Some((span, host.as_str())),
                _ => None,
            })
            .collect();
        let mut names: HashSet<&str> = comments.iter().map(|(_, host)| *host).collect();
        for host in prompted {
            names.insert(host);
        }
        let are_several = names.len() > 1 || comments.iter().any(|(_, host)| host.contains(','));
        Self { comments, commented: None, logins: Vec::new(), are_several }
    }

    /// `prompted` is the host in the step's prompts, and `scan` that of its parseable script.
    pub fn place(
        &mut self,
        step: &mut Step,
        prompted: Option<&str>,
        scan: &Scan,
        problems: &mut Vec<Problem>,
    ) {
        while let Some((span, host)) = self.comments.pop_if(|(span, _)| span.start < step.span.start) {
            self.commented = Some(host).filter(|host| !is_local(host));
            self.logins.clear();
            if !self.are_several && self.commented.is_some() {
                let message = format!(
                    "The steps from here are meant for {host}. If that is not this machine, use --ssh."
                );
                problems.push(Problem::warning("other-host", span.clone(), message));
            }
        }
        let named =
            |host: Option<&str>| host.filter(|_| self.are_several).map(|host| clip(host, MAX_LABEL_BYTES));
        if step.attributes.ssh.is_none() {
            step.host =
                named(prompted).or_else(|| self.logins.last().cloned()).or_else(|| named(self.commented));
        }
        self.follow(step, scan);
    }

    fn follow(&mut self, step: &mut Step, scan: &Scan) {
        let reason = if matches!(step.script.trim_end().lines().next_back(), Some("exit" | "logout"))
            || (scan.commands.len() == 1
                && matches!(&step.script[scan.commands[0][0].clone()], "exit" | "logout"))
        {
            self.logins.pop().map(|host| format!("it logs out of {host}"))
        } else if let Some(words) = last_at_terminal(step, scan) {
            self.enter(&words, step.host.as_deref())
        } else {
            None
        };
        if reason.is_some() && scan.commands.len() == 1 {
            (step.skip_reason, step.passed_over) = (reason, true);
        }
    }

    /// Notes the shell that a command on `host` opens, if it does, and says so.
    fn enter(&mut self, words: &[&str], host: Option<&str>) -> Option<String> {
        if let Some(host) = login(words) {
            self.logins.push(clip(&host, MAX_LABEL_BYTES));
            return Some(format!("it logs in to {host}, and the steps after it belong to that host"));
        }
        let user = unquote(switched_user(words)?);
        let user = user.trim_matches(['<', '>', '$', '{', '}']);
        let label = match host.and_then(|host| host.rsplit('@').next()) {
            Some(host) => format!("{user}@{host}"),
            None => format!("{user}@localhost"),
        };
        self.logins.push(clip(&label, MAX_LABEL_BYTES));
        Some(format!("it opens a shell as {user}, and the steps after it belong to that user"))
    }
}

/// The user as whom this command opens an interactive shell: `sudo -i`, `su - app`, `sudo -u app bash`.
pub fn switched_user<'a>(words: &[&'a str]) -> Option<&'a str> {
    let (mut user, mut opens_shell) = ("root", false);
    let mut rest = words;
    if let ["sudo" | "doas", after @ ..] = words {
        rest = after;
        while let [flag, after @ ..] = rest
            && flag.starts_with('-')
        {
            let letters = if flag.starts_with("--") { "" } else { *flag };
            opens_shell |= letters.contains(['i', 's']) || matches!(*flag, "--login" | "--shell");
            rest = after;
            if letters.ends_with('u') || *flag == "--user" {
                (user, rest) = (*after.first()?, &after[1..]);
            }
        }
    }
    match rest {
        [] => opens_shell.then_some(user),
        ["su", arguments @ ..] => user_of_su(arguments),
        [shell] | [shell, "-l" | "-i" | "--login"] if rest.len() < words.len() => {
            matches!(program(shell), "bash" | "sh" | "zsh").then_some(user)
        }
        _ => None,
    }
}

fn user_of_su<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let mut user = None;
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match *argument {
            "-" | "-l" | "--login" | "-m" | "-p" => {}
            "-s" | "--shell" => _ = arguments.next(),
            name if user.is_none() && !name.starts_with('-') => user = Some(name),
            _ => return None,
        }
    }
    user.or(Some("root"))
}

/// The index of the destination among the arguments of `ssh`.
pub fn ssh_destination(arguments: &[&str]) -> Option<usize> {
    let mut index = 0;
    while let Some(flags) = arguments.get(index)?.strip_prefix('-') {
        let takes_value = flags.find(|flag| "BbcDEeFIiJLlmOoPpQRSWw".contains(flag)).map(|at| at + 1);
        index += if takes_value == Some(flags.len()) { 2 } else { 1 };
    }
    Some(index)
}

/// The words of the step's last command, if that may open a shell and reads from the terminal.
fn last_at_terminal<'a>(step: &'a Step, scan: &Scan) -> Option<Vec<&'a str>> {
    let command = scan.commands.last().filter(|_| scan.is_complete() && !step.attributes.background)?;
    let first = program(&step.script[command[0].clone()]);
    if !matches!(first, "ssh" | "mosh" | "sudo" | "doas" | "su" | "vagrant" | "gcloud") {
        return None;
    }
    let parseable = step.parseable_script();
    let (before, after) = parseable.split_at(command[0].start);
    let after = after.split(" #").next().unwrap_or(after);
    (!before.trim_end().ends_with('|') && !after.contains(['<', '|', '&', ')']))
        .then(|| command.iter().map(|word| &step.script[word.clone()]).collect())
}

/// The host on which this command opens an interactive shell.
fn login(words: &[&str]) -> Option<String> {
    let destination = match words.strip_prefix(&["sudo"]).unwrap_or(words) {
        ["vagrant", "ssh"] => "vagrant",
        ["vagrant", "ssh", host] => host,
        ["gcloud", "compute", "ssh", host, flags @ ..]
            if !flags.iter().any(|flag| flag.starts_with("--command") || *flag == "--") =>
        {
            host
        }
        [ssh, arguments @ ..] if matches!(program(ssh), "ssh" | "mosh") => {
            let index = ssh_destination(arguments)?;
            let is_switch = |word: &&str| word.starts_with('-') && word.len() <= 5;
            let has_no_shell = arguments
                .iter()
                .any(|word| is_switch(word) && word.contains(['N', 'T', 'G', 'O', 'W', 'R', 'f']));
            (!has_no_shell && ssh_destination(&arguments[index + 1..]).is_none())
                .then_some(arguments[index])?
        }
        _ => return None,
    };
    let host = unquote(destination.rsplit('@').next().unwrap_or(destination));
    Some(host.trim_matches(['<', '>', '$', '{', '}']).to_owned()).filter(|host| !host.is_empty())
}

fn is_local(host: &str) -> bool {
    matches!(host, "local" | "localhost")
}
