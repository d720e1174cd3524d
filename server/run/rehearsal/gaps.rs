//! Says where a rehearsal was not faithful, so that an empty list of changes never passes for harmless.

use std::path::PathBuf;
use std::sync::Arc;

use crate::audit::{self, Context, Policy};
use crate::front::StepResult;
use crate::syntax::{self, Script};
use crate::target::replica::{Change, Replica};

/// The stand-in for sudo covers only sudo.
const OTHER_WAYS_TO_ROOT: [&str; 4] = ["su", "doas", "pkexec", "run0"];
/// These act on the kernel or on other processes, or give up before they try a socket. No refusal can be seen.
const ACT_UNSEEN: &str = "at firewall-cmd flatpak halt hostnamectl insmod ip ip6tables iptables killall loginctl losetup lxc \
    modprobe mount nerdctl nft pkill podman poweroff reboot rmmod service shutdown snap swapoff swapon sysctl systemctl \
    systemd-run timedatectl tmux ufw umount";
/// These act through a socket, so their names matter only where this machine's sockets cannot be watched.
const CLIENTS: &str = "busctl dbus-send docker docker-compose gdbus gsettings helm kubectl mysql nmcli psql redis-cli \
    ssh-add supervisorctl virsh";
/// What programs print when they meet an edge of a rehearsal that is not watched.
const SYMPTOMS: [&str; 5] = [
    "Operation not permitted",
    "Read-only file system",
    "Too many levels of symbolic links",
    "Device or resource busy",
    "No such process",
];
const ORDINARY_DEVICES: [&str; 14] = [
    "null", "zero", "full", "random", "urandom", "tty", "stdin", "stdout", "stderr", "fd", "tcp", "udp",
    "pts", "ptmx",
];

pub(super) struct Limits {
    pub cwd: PathBuf,
    pub network: bool,
    pub policy: Arc<Policy>,
}

/// Whether a view for this script should be ready for `sudo` from the start.
pub(super) fn calls_sudo(script: &str) -> bool {
    script.contains("sudo") && syntax::parse(script).programs().iter().any(|name| name == "sudo")
}

impl Limits {
    /// The hidden folders that steps worked in.
    pub fn hidden_folders(&self, changes: &[Change], replica: &Replica) -> Vec<String> {
        let is_touched = |hidden: &PathBuf| {
            self.cwd.starts_with(hidden) || changes.iter().any(|change| change.path.starts_with(hidden))
        };
        let touched = replica.hidden().into_iter().filter(is_touched);
        touched
            .map(|hidden| format!("{} cannot be overlaid, so it looked empty.", hidden.display()))
            .collect()
    }

    /// Whether the step needs something that a rehearsal lacks, as far as its script and output tell.
    pub fn is_beyond(&self, result: &StepResult, replica: &Replica) -> bool {
        !self.needs(result, &syntax::parse(&result.script), replica).is_empty()
    }

    /// What cannot be observed is read from the script and its output.
    pub fn unseen(&self, result: &StepResult, replica: &Replica) -> Vec<String> {
        let script = syntax::parse(&result.script);
        let mut reasons = self.needs(result, &script, replica);
        if has_job(&script) && !script.programs().iter().any(|name| name == "wait" || name == "kill") {
            reasons.push("it starts a job, which was ended with the rehearsal".to_owned());
        }
        reasons
    }

    fn needs(&self, result: &StepResult, script: &Script, replica: &Replica) -> Vec<String> {
        let programs = script.programs();
        let among =
            |names: &str| programs.iter().find(|program| names.split(' ').any(|name| name == *program));
        let is_watched = replica.sees_connections();
        let is_machine = replica.image().is_none();
        let mut reasons = Vec::new();
        if let Some(name) = among(&OTHER_WAYS_TO_ROOT.join(" "))
            .filter(|_| is_machine && !rustix::process::geteuid().is_root())
        {
            reasons.push(format!("it needs root through {name}, and only sudo works in a rehearsal"));
        }
        // `$!`, `$PID` and `%1` are taken for a job of the rehearsal's own.
        let kills_another = among("kill").filter(|_| !result.script.contains(['$', '%']));
        if let Some(name) =
            among(ACT_UNSEEN).or(kills_another).or(among(CLIENTS).filter(|_| !is_watched || !is_machine))
        {
            reasons.push(format!(
                "{name} acts on daemons, processes or the kernel, which a rehearsal cannot reach"
            ));
        }
        if !is_watched
            && !self.network
            && audit::audit_script(&result.script, None, &self.policy, &mut Context::default()).uses_network
        {
            reasons.push("it uses the network, which is off unless you pass --network".to_owned());
        }
        reasons.extend(
            self.hidden_path_in(script, replica)
                .map(|path| format!("it names {path}, which is hidden from a rehearsal")),
        );
        if result.output.contains("Value too large for defined data type") {
            reasons.push(
                "it changes a file of another user or group, which needs sudo in a rehearsal".to_owned(),
            );
        }
        let symptom = SYMPTOMS.iter().find(|symptom| reasons.is_empty() && result.output.contains(**symptom));
        reasons.extend(
            symptom.map(|symptom| format!("it printed \"{symptom}\", perhaps only because it was rehearsed")),
        );
        reasons
    }

    fn hidden_path_in(&self, script: &Script, replica: &Replica) -> Option<String> {
        let mut words = Vec::new();
        script.visit(&mut |statement| {
            words.extend(statement.redirects.iter().filter_map(|to| to.target.literal()))
        });
        for (_, command) in script.commands() {
            words.extend(command.texts());
            words.extend(command.assignments.iter().filter_map(|assignment| assignment.value.literal()));
        }
        let (home, hidden) = (std::env::home_dir().unwrap_or_default(), replica.hidden());
        // A path may be an option's value, as in `of=/dev/sda`.
        let is_hidden = |word: &&str| {
            let path = word.strip_prefix("~/").map_or_else(|| self.cwd.join(word), |rest| home.join(rest));
            let device = word.strip_prefix("/dev/").and_then(|rest| rest.split('/').next());
            device.is_some_and(|device| !ORDINARY_DEVICES.contains(&device))
                || word.starts_with("/proc/sys")
                || hidden.iter().any(|hidden| path.starts_with(hidden) && !self.cwd.starts_with(hidden))
        };
        words.iter().filter_map(|word| word.rsplit('=').next()).find(is_hidden).map(str::to_owned)
    }
}

fn has_job(script: &Script) -> bool {
    let mut found = false;
    script.visit(&mut |statement| found |= statement.background);
    found
}
