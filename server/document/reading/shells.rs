//! Commands that open a shell or a client and then read from the terminal.

use crate::document::cues::commands::{Kind, unwrapped};
use crate::document::{Client, ShellKind};
use crate::syntax::scan::unquote;
use crate::text::program;

/// What this command opens, and the name of its host, user or container.
pub fn opened_by(words: &[&str]) -> Option<(ShellKind, String)> {
    let plain = |name: &str| unquote(name).trim_matches(['<', '>', '$', '{', '}']).to_owned();
    (login(words).map(|host| (ShellKind::Login, host)))
        .or_else(|| Some((ShellKind::User, plain(switched_user(words)?))))
        .or_else(|| Some((ShellKind::Container, plain(container(words)?))))
        .or_else(|| {
            (Kind::of(words) == Some(Kind::Environment)).then(|| (ShellKind::Environment, words.join(" ")))
        })
}

/// The client at whose prompt this command leaves the reader, here or in a container.
pub fn client_of(words: &[&str]) -> Option<Client> {
    let is_wrapped = is_interactive_container(unwrapped(words));
    let starts = (0..words.len()).take(if is_wrapped { 32 } else { 1 });
    starts.rev().find_map(|start| match Kind::of(&words[start..]) {
        Some(Kind::Client(client)) => Some(client),
        _ => None,
    })
}

fn is_interactive_container(words: &[&str]) -> bool {
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    words.first().is_some_and(|first| {
        matches!(program(first), "docker" | "podman" | "docker-compose" | "kubectl" | "oc")
    }) && has(&["exec", "run"])
        && (has(&["-it", "-ti"])
            || (has(&["-i", "--stdin"]) && has(&["-t", "--tty"]))
            || has(&["compose", "docker-compose"]))
        && !has(&["-d", "--detach", "-T"])
}

/// The container or pod of `docker exec -it app bash`.
fn container<'a>(words: &[&'a str]) -> Option<&'a str> {
    let words = unwrapped(words);
    if let ["oc" | "kubectl", "rsh" | "debug", rest @ ..] = words
        && !rest.contains(&"--")
    {
        return rest.iter().rfind(|word| !word.starts_with('-')).copied().filter(|_| rest.len() <= 5);
    }
    let (shell, before) = words.split_last().filter(|_| is_interactive_container(words))?;
    let is_value = |at: usize| matches!(before[at - 1], "-n" | "--namespace" | "-c" | "--container");
    let name = (1..before.len()).rfind(|at| !before[*at].starts_with('-') && !is_value(*at))?;
    matches!(program(shell), "bash" | "sh" | "ash" | "zsh").then_some(before[name])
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
