//! `complete` is true exactly when nothing was kept from the steps.

use std::net::TcpListener;
use std::process::Command;

use super::{NOBODY, ROOT, assert_complete, assert_gap, change, changes};
use crate::support::{Output, Workspace, guide};

#[test]
fn what_cannot_be_rehearsed_is_named() {
    for (markdown, code, reason) in [
        (guide(&["touch marker; mkfs.ext4 /dev/sdzz9"]), 3, "refused"),
        (guide(&["(exit 5)", "touch later"]), 5, "not reached"),
        (guide(&["(sleep 30; touch late) &"]), 0, "starts a job"),
        (guide(&["echo $NOT_SET_ANYWHERE"]), 0, "is not set"),
        (guide(&["ls /sys/class 2>/dev/null || true"]), 0, "hidden"),
        (guide(&["timeout 5 systemctl --version >/dev/null 2>&1 || true"]), 0, "daemons"),
        ("```sh {ssh=db1.invalid}\ntouch remote\n```\n".to_owned(), 0, "another host"),
    ] {
        let report = ROOT.rehearse(&Workspace::with_guide(&markdown), &[]);
        assert_eq!((&report["exitCode"], changes(&report).len()), (&code.into(), 0), "{report:#}");
        assert_gap(&report, reason);
    }
    assert_gap(&NOBODY.rehearse(&Workspace::with_guide(&guide(&["su --version"])), &[]), "needs root");
}

#[test]
fn a_step_that_was_skipped_makes_it_incomplete() {
    let workspace = Workspace::with_guide(&guide(&["true", "touch two"]));
    assert_gap(&ROOT.rehearse(&workspace, &["--skip", "2"]), "step 2");
    workspace.write("setup.md", "```sh\ntrue\n```\n\n```sh {\"manual\":true}\ntouch two\n```\n");
    assert_gap(&ROOT.rehearse(&workspace, &[]), "Line 5");
    workspace.write("setup.md", "# App\n\n## Linux\n\n```sh\ntrue\n```\n\n## macOS\n\n```sh\nfalse\n```\n");
    assert_complete(&ROOT.rehearse(&workspace, &[]));
}

#[test]
fn words_alone_do_not_make_it_incomplete() {
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let scripts = [
        "pip() { :; }; pip install --no-index ./local.whl",
        "cat > notes <<'END'\nsystemctl restart app; docker ps\nEND\necho 'Connection refused'",
        // This machine would refuse these too.
        &format!("(: > /dev/tcp/127.0.0.1/{closed}) 2>/dev/null || true"),
        "perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => q(none.sock))'",
    ];
    assert_complete(&NOBODY.rehearse(&Workspace::with_guide(&guide(&scripts)), &[]));
}

#[test]
fn a_refused_name_lookup_or_address_is_seen_though_nothing_says_so() {
    // mdstep runs in a network of its own, whose loopback has the address.
    let network = r#"ip link set lo up && ip address add 192.0.2.1 dev lo && exec "$0" rehearse setup.md --format json"#;
    for (port, reason) in [(53, "look up a host's name"), (80, "reach 192.0.2.1:80")] {
        let workspace = Workspace::with_guide(&guide(&["bash quiet.sh"]));
        workspace.write("quiet.sh", format!("(: > /dev/udp/192.0.2.1/{port}) 2>/dev/null; true"));
        let mut command = Command::new("unshare");
        command
            .args(["--net", "sh", "-c", network, env!("CARGO_BIN_EXE_mdstep")])
            .current_dir(&workspace.folder);
        assert_gap(&Output::of(command.env_clear().envs(workspace.env.clone()), "").json(), reason);
    }
}

#[test]
fn it_goes_on_after_a_step_that_only_a_rehearsal_makes_fail() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(": > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
    let report = ROOT.rehearse(&Workspace::with_guide(&guide(&[&connect, "touch later"])), &[]);
    assert_gap(&report, "did not reach its end");
    assert_eq!((&change(&report, "later")["kind"], &report["exitCode"]), (&"created".into(), &1.into()));
}
