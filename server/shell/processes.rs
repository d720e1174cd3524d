//! Finding and ending the processes of a shell's session.

use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal};

use super::driver;
use super::pty::Pty;
use crate::target::{Launch, Place};

const SIGNAL_SCRIPT: &str = include_str!("bash/signal.sh");
const RELAY_SCRIPT: &str = include_str!("bash/relay.sh");

/// How long jobs get to detach before the hang-up, and to end after it.
const GRACE: Duration = Duration::from_millis(500);

/// Ends a shell and its jobs if mdstep is killed, before any of them can take the closed terminal for an answer.
pub struct Watchdog(Child);

impl Watchdog {
    pub fn start(shell: Pid, terminal: &Pty) -> Option<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &signal_script(), "mdstep-watchdog", "watch", &shell.as_raw_pid().to_string()]);
        Self::spawn(command, None, terminal)
    }

    /// For a shell behind a client, whose terminal would close with the connection. `signals` is the way to it.
    pub fn start_far(signals: Option<&Launch>, terminal: &Pty) -> Option<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &driver::without_comments(RELAY_SCRIPT), "mdstep-watchdog"]);
        if let Some(signals) = signals {
            command.arg(&signals.program).args(&signals.arguments);
        }
        Self::spawn(command, signals, terminal)
    }

    fn spawn(mut command: Command, signals: Option<&Launch>, terminal: &Pty) -> Option<Self> {
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).current_dir("/");
        command.envs(signals.iter().flat_map(|signals| &signals.environment));
        command
            .stdin(Stdio::piped())
            .stdout(terminal.as_fd().try_clone_to_owned().ok()?)
            .stderr(Stdio::null());
        command.process_group(0).spawn().ok().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Runs `bash/signal.sh` beside a shell on another system. `None` if that cannot be reached without a question.
pub fn far_signals(place: &Place, shell: u32) -> Option<Launch> {
    let script = driver::escape(&signal_script());
    place.aside(&["-c", r#"printf -v script %b "$0"; eval "$script""#, &script, "obey", &shell.to_string()])
}

pub fn signal(pid: Pid, signal: Signal) {
    if is_another(pid) {
        let _ = process::kill_process(pid, signal);
    }
}

pub fn signal_group(group: Pid, signal: Signal) {
    if is_another(group) {
        let _ = process::kill_process_group(group, signal);
    }
}

/// Whether a process waits in `select` or `poll`, perhaps for the terminal. True where that cannot be seen.
pub fn may_be_polling(pid: Pid) -> bool {
    match std::fs::read_to_string(format!("/proc/{}/wchan", pid.as_raw_pid())) {
        Ok(place) => place.contains("poll") || place.contains("select"),
        Err(_) => !cfg!(target_os = "linux"),
    }
}

/// Waits for `nohup` and `setsid` to take effect in jobs that have only just started.
pub fn let_jobs_detach(session: Pid) {
    let is_starting = |member: &Member| {
        let name = member.name.as_str();
        member.pid != session
            && (matches!(name, "nohup" | "setsid") || (member.busy && matches!(name, "bash" | "env")))
    };
    wait_until(|| !members(session).iter().any(is_starting));
}

/// Hangs up on a session, then kills whatever still reads from its terminal, as a job under `nohup` does not.
/// The leader must not have been reaped, so that its id cannot be another's.
pub fn end_session(session: Pid, terminal: Option<&Path>) {
    let mut jobs = members(session);
    for job in &jobs {
        signal(job.pid, Signal::HUP);
        signal(job.pid, Signal::CONT);
    }
    let holds_terminal = |job: &Member| {
        let input = std::fs::read_link(format!("/proc/{}/fd/0", job.pid.as_raw_pid()));
        input.is_ok_and(|input| Some(input.as_path()) == terminal) || !job.ignores_hang_up
    };
    jobs.retain(holds_terminal);
    wait_until(|| {
        jobs.retain(|job| member(job.pid, session).is_some());
        jobs.is_empty()
    });
    jobs.iter().for_each(|job| signal(job.pid, Signal::KILL));
}

struct Member {
    pid: Pid,
    name: String,
    busy: bool,
    ignores_hang_up: bool,
}

/// Empty where there is no `/proc`; the shell then signals its own jobs.
fn members(session: Pid) -> Vec<Member> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    pids.filter_map(|pid| member(pid, session)).collect()
}

fn member(pid: Pid, session: Pid) -> Option<Member> {
    // A kernel thread's session is 0, which is no `Pid`.
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<&str> = fields.split(' ').collect();
    let (state, its_session, ignored) = (*fields.first()?, fields.get(3)?, fields.get(30)?);
    (state != "Z" && its_session.parse() == Ok(session.as_raw_pid())).then(|| Member {
        pid,
        name: name.to_owned(),
        busy: matches!(state, "R" | "D"),
        ignores_hang_up: ignored.parse::<u64>().is_ok_and(|mask| mask & 1 == 1),
    })
}

fn signal_script() -> String {
    driver::without_comments(SIGNAL_SCRIPT)
}

/// Never init, nor mdstep or its group.
fn is_another(pid: Pid) -> bool {
    pid.as_raw_pid() > 1 && pid != process::getpid() && pid != process::getpgrp()
}

fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() && start.elapsed() < GRACE {
        std::thread::sleep(Duration::from_millis(2));
    }
}
