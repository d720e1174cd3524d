//! Says where a rehearsal was not faithful, so that an empty list of changes never passes for harmless.

use std::path::Path;

use super::ELSEWHERE;
use crate::audit::{self, Context, Policy};
use crate::front::{Outcome, RunSummary, StepResult};
use crate::target::Target;
use crate::target::overlay::{Change, Overlay};
use crate::text::program;

const PRIVILEGED: &[&str] = &["sudo", "su", "doas", "pkexec"];
/// Commands that act through a daemon, on other processes or on the kernel, none of which a rehearsal can reach.
const OUTSIDE_FILES: &[&str] = &[
    "at",
    "busctl",
    "dbus-send",
    "docker",
    "docker-compose",
    "firewall-cmd",
    "flatpak",
    "gdbus",
    "gsettings",
    "halt",
    "helm",
    "hostnamectl",
    "insmod",
    "ip",
    "ip6tables",
    "iptables",
    "kill",
    "killall",
    "kubectl",
    "loginctl",
    "losetup",
    "lxc",
    "modprobe",
    "mount",
    "mysql",
    "nerdctl",
    "nft",
    "nmcli",
    "pkill",
    "podman",
    "poweroff",
    "psql",
    "reboot",
    "redis-cli",
    "rmmod",
    "service",
    "shutdown",
    "snap",
    "ssh-add",
    "supervisorctl",
    "swapoff",
    "swapon",
    "sysctl",
    "systemctl",
    "systemd-run",
    "timedatectl",
    "tmux",
    "ufw",
    "umount",
    "virsh",
];
/// Words after which another command's name follows.
const LEADS_A_COMMAND: &[&str] = &[
    "!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "env", "exec", "command",
    "nohup", "xargs",
];
/// What programs print when they meet the edge of a rehearsal.
const SYMPTOMS: &[&str] = &[
    "Connection refused",
    "Network is unreachable",
    "Temporary failure in name resolution",
    "Operation not permitted",
    "Permission denied",
    "Read-only file system",
    "Too many levels of symbolic links",
    "Device or resource busy",
];
const ORDINARY_DEVICES: &[&str] =
    &["null", "zero", "full", "random", "urandom", "tty", "stdin", "stdout", "stderr", "fd"];

pub(super) struct Limits<'a> {
    pub overlay: &'a Overlay,
    pub cwd: &'a Path,
    pub network: bool,
    pub policy: &'a Policy,
    /// Where a real run would go.
    pub usual_target: &'a Target,
}

impl Limits<'_> {
    pub fn find_gaps(&self, summary: &RunSummary, changes: &[Change]) -> Vec<String> {
        let mut gaps = Vec::new();
        if *self.usual_target != Target::Local {
            gaps.push(format!(
                "A real run would go to {}, and this rehearsal was of this machine.",
                self.usual_target.label()
            ));
        }
        let is_touched = |hidden: &&Path| {
            self.cwd.starts_with(hidden) || changes.iter().any(|change| change.path.starts_with(hidden))
        };
        gaps.extend(
            self.overlay
                .hidden()
                .filter(is_touched)
                .map(|hidden| format!("{} cannot be overlaid, so it looked empty.", hidden.display())),
        );
        for result in &summary.results {
            gaps.extend(
                self.reasons(result)
                    .iter()
                    .map(|reason| format!("Line {}, {}: {reason}.", result.step.line, result.step)),
            );
        }
        gaps.extend(
            summary.left_out.iter().map(|(line, reason)| format!("Line {line} was left out: {reason}")),
        );
        if gaps.is_empty() && summary.exit_code != 0 {
            gaps.extend(summary.stopped.clone());
        }
        gaps
    }

    fn reasons(&self, result: &StepResult) -> Vec<String> {
        let mut reasons = Vec::new();
        match result.outcome {
            Outcome::Skipped if result.notes.iter().any(|note| note == ELSEWHERE) => {
                return vec![ELSEWHERE.to_owned()];
            }
            Outcome::Skipped => return vec!["it was not reached".to_owned()],
            Outcome::Refused => {
                return vec![format!("it was refused: {}", result.notes.join(" ").trim_end_matches('.'))];
            }
            // Only its expectation failed, so it ran to its end.
            Outcome::Failed if result.status == Some(0) => {}
            Outcome::Failed | Outcome::Unknown => {
                reasons.push(format!("it did not reach its end ({})", result.verdict()))
            }
            Outcome::Passed => {}
        }
        let is_root = rustix::process::geteuid().is_root();
        let commands = command_names(&result.script);
        if let Some(name) =
            commands.iter().find(|name| PRIVILEGED.contains(name) && !(is_root && **name == "sudo"))
        {
            reasons.push(format!("it needs root through {name}, which does not work in a rehearsal"));
        }
        if let Some(name) = commands.iter().find(|name| OUTSIDE_FILES.contains(name)) {
            reasons.push(format!(
                "{name} acts on daemons, processes or the kernel, which a rehearsal cannot reach"
            ));
        }
        if !self.network
            && audit::audit_script(&result.script, None, self.policy, &mut Context::default()).uses_network
        {
            reasons.push("it uses the network, which is off unless you pass --network".to_owned());
        }
        reasons.extend(
            self.hidden_path_in(&result.script)
                .map(|path| format!("it names {path}, which is hidden from a rehearsal")),
        );
        let script = crate::syntax::parse(&result.script);
        let starts_a_job = script.statements.iter().any(|statement| statement.background)
            || script.commands().into_iter().any(|(statement, _)| statement.background);
        if starts_a_job && !commands.contains(&"wait") {
            reasons.push("it starts a job, which was ended with the rehearsal".to_owned());
        }
        if result.output.contains("Value too large for defined data type") {
            reasons
                .push("it changes a file of another user or group, which only root can rehearse".to_owned());
        }
        if reasons.is_empty() {
            let symptom = SYMPTOMS.iter().find(|symptom| result.output.contains(**symptom));
            reasons.extend(
                symptom.map(|symptom| {
                    format!("it printed \"{symptom}\", perhaps only because it was rehearsed")
                }),
            );
        }
        reasons
    }

    fn hidden_path_in<'s>(&self, script: &'s str) -> Option<&'s str> {
        let home = std::env::home_dir().unwrap_or_default();
        script
            .split(|c: char| c.is_whitespace() || "\"'=<>;|&()".contains(c))
            .filter(|word| !word.is_empty())
            .find(|word| {
                let in_home = word.strip_prefix("~/").or(word.strip_prefix("$HOME/"));
                let path = in_home.map_or_else(|| self.cwd.join(word), |rest| home.join(rest));
                let device = word.strip_prefix("/dev/").and_then(|rest| rest.split('/').next());
                device.is_some_and(|device| !ORDINARY_DEVICES.contains(&device))
                    || word.starts_with("/proc/sys")
                    || word.ends_with(".sock")
                    || self
                        .overlay
                        .hidden()
                        .any(|hidden| path.starts_with(hidden) && !self.cwd.starts_with(hidden))
            })
    }
}

/// Every word that may be a command's name. A wrong guess only makes the rehearsal more modest.
fn command_names(script: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for command in script.split(['\n', ';', '|', '&', '(', '`']) {
        for word in command.split_whitespace().filter(|word| !word.contains('=') && !word.starts_with('-')) {
            let name = program(word);
            names.push(name);
            if !LEADS_A_COMMAND.contains(&name) && !PRIVILEGED.contains(&name) {
                break;
            }
        }
    }
    names
}
