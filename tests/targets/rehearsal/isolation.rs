//! What a rehearsal cannot reach, shown on sockets and processes made here.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use super::{EVERYONE, NOBODY, ROOT, assert_gap, outputs};
use crate::support::{Workspace, guide, wait_until};

#[test]
fn nothing_reaches_out_with_or_without_sudo() {
    for (user, sudo) in EVERYONE.map(|user| (user, "")).into_iter().chain([(ROOT, "sudo"), (NOBODY, "sudo")])
    {
        let workspace = Workspace::default();
        let (unix, tcp) = (
            UnixListener::bind(workspace.path("daemon")).unwrap(),
            TcpListener::bind("127.0.0.1:0").unwrap(),
        );
        std::fs::set_permissions(workspace.path("daemon"), std::fs::Permissions::from_mode(0o777)).unwrap();
        workspace.write("connect.pl", r#"IO::Socket::UNIX->new(Peer => "daemon") or print "refused\n""#);
        workspace.write("connect.sh", format!(": > /dev/tcp/127.0.0.1/{}", tcp.local_addr().unwrap().port()));
        let scripts = [
            format!("{sudo} perl -MIO::Socket::UNIX connect.pl"),
            format!("{sudo} bash connect.sh 2>/dev/null || echo offline"),
            format!(
                "{sudo} test -e /proc/{} || echo alone\n{sudo} find /dev -type b | wc -l",
                std::process::id()
            ),
        ];
        workspace.write("setup.md", guide(&scripts.each_ref().map(String::as_str)));
        let report = user.rehearse(&workspace, &[]);
        assert_eq!(outputs(&report), ["refused", "offline", "alone\n0"], "{user:?}");
        assert_gap(&report, "step 1 (Step 1): it tried the socket");
        assert_gap(&report, "step 2 (Step 2): it tried to reach this machine's server");
        unix.set_nonblocking(true).unwrap();
        tcp.set_nonblocking(true).unwrap();
        assert!(unix.accept().is_err() && tcp.accept().is_err());

        let online = user
            .mdstep(&workspace, &["rehearse", "setup.md", "--format", "json", "--network"])
            .says("is real");
        assert_eq!(outputs(&online.json())[..2], ["refused", ""]);
        assert!(unix.accept().is_err() && tcp.accept().is_ok());
    }
}

#[test]
fn steps_have_no_power_over_the_kernel_or_the_view() {
    let looks = [
        "grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status | cut -f2 | xargs",
        "sudo test -w /proc/sys/vm/swappiness || echo kept",
        "sudo ls /proc/1/fd/0/ /proc/1/root/ >/dev/null 2>&1 || sudo readlink /proc/1/exe || echo closed",
        "grep -c ' /dev/null ro,' /proc/self/mountinfo",
        "ls /proc/self/fd | xargs",
    ];
    for (user, capabilities) in [(ROOT, "00000000000000fb"), (NOBODY, "0000000000000000")] {
        let report = user.rehearse(&Workspace::with_guide(&guide(&looks)), &[]);
        assert_eq!(
            outputs(&report),
            [&format!("{capabilities} {capabilities} 1"), "kept", "closed", "1", "0 1 2 3"]
        );
    }
}

#[test]
fn a_killed_mdstep_leaves_nothing_running() {
    let mark = format!("{}.5", 100_000 + std::process::id());
    let workspace =
        Workspace::with_guide(&guide(&[&format!("nohup setsid sleep {mark} >/dev/null 2>&1 &\nsleep 60")]));
    let is_running = || {
        let lines = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok());
        lines.into_iter().any(|line| line == format!("sleep\0{mark}\0").as_bytes())
    };
    let null = std::process::Stdio::null;
    let mut mdstep = workspace
        .command(&["rehearse", "setup.md"])
        .stdin(null())
        .stdout(null())
        .stderr(null())
        .spawn()
        .unwrap();
    wait_until("the job", is_running);
    mdstep.kill().unwrap();
    mdstep.wait().unwrap();
    wait_until("the job's end", || !is_running());
}
