//! Shells that a guide opens with the real sudo, su, ssh and container engines, and direnv's hook.

use std::process::Command;

use crate::support::{Output, Workspace, guide};
use crate::{IMAGE, run, workspace};

/// Runs the guide where root and `app` have scratch homes, which logins find in a private copy of the accounts.
fn run_with_accounts(workspace: &Workspace, scripts: &[&str], flags: &[&str]) -> Output {
    let homes = tempfile::tempdir().unwrap();
    let path = homes.path().display();
    let accounts = format!("root:*:0:0::{path}/root:/bin/bash\napp:*:7770:0::{path}/app:/bin/sh\n");
    let passwd = workspace.write(workspace.home.join("passwd"), accounts);
    let setup = format!(
        "mkdir {path}/root {path}/app && chmod 755 {path} && chown 7770 {path}/app && \
         echo 'export FROM_PROFILE=yes' >{path}/app/.profile && mount --bind {} /etc/passwd && exec \"$@\"",
        passwd.display()
    );
    workspace.write("setup.md", guide(scripts));
    let mdstep = workspace.command(&[&["run", "setup.md", "--yes"], flags].concat());
    let mut command = Command::new(which::which("unshare").unwrap());
    command.args(["--mount", "sh", "-c", &setup, "sh"]).arg(mdstep.get_program()).args(mdstep.get_args());
    command.env_clear().envs(mdstep.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Output::of(command.current_dir(&workspace.folder), "")
}

#[test]
fn steps_follow_sudo_and_su_in_and_out() {
    let scripts = [
        "where=outside\nsudo -i\nwhere=root",
        "su - app",
        "echo \"$(id -un) ${PWD##*/} $FROM_PROFILE\"\nexit\necho \"$where ${PWD##*/}\"",
        "exit",
        "echo $where",
    ];
    run_with_accounts(&workspace(), &scripts, &[]).exits(0).prints("app app yes\nroot root\noutside\n");
}

#[test]
fn a_failure_inside_has_its_own_status_and_stops_the_run() {
    for opener in ["sudo -i", "sudo -iu app", "su - app", "sudo su - app", "newgrp root"] {
        let workspace = workspace();
        let scripts = [opener, "echo in\nsh -c 'exit 7' | cat\necho no", "exit", "touch later"];
        run_with_accounts(&workspace, &scripts, &[]).exits(7).prints("in\n");
        assert!(!workspace.has("later"), "{opener}");
    }
}

#[test]
fn a_login_that_fails_runs_nothing_outside() {
    let workspace = workspace();
    run_with_accounts(&workspace, &["su - nobody-here\ntouch outside"], &[]).exits(1);
    assert!(!workspace.has("outside"));
}

#[test]
fn a_time_limit_reaches_a_program_behind_sudo() {
    let scripts = ["sudo -iu app", "sleep 60\necho no"];
    let output = run_with_accounts(&workspace(), &scripts, &["--timeout", "3"]).exits(124);
    assert!(!output.stdout.contains("no"), "{output:?}");
}

#[test]
fn a_login_is_followed_or_replaced_as_it_is_mapped() {
    let scripts = ["ssh web1\necho \"[${SSH_CONNECTION%% *}]\"\nexit\necho \"[${SSH_CONNECTION-}]\""];
    for mapping in ["web1=web1", "web1=testhost"] {
        // A login has its own greeting and farewell.
        let output = run(&workspace(), &scripts, &["--host", mapping]).exits(0);
        let printed: Vec<_> = output.stdout.lines().filter(|line| line.starts_with('[')).collect();
        assert_eq!(printed, ["[127.0.0.1]", "[]"], "{output:?}");
    }
    run(&workspace(), &scripts, &[]).exits(2).prints("").says("--host web1=");
}

#[test]
fn steps_follow_a_guide_into_a_container_only_if_it_has_bash() {
    let block = |image: &str| {
        format!("docker run --rm -it --network none {image} sh\ngrep ^ID= /etc/os-release\nexit")
    };
    let output = run(&workspace(), &[&block(IMAGE)], &[]).exits(0);
    assert!(output.stdout.ends_with("\nID=testos\n"), "{output:?}");
    let output = run(&workspace(), &[&block("localhost/mdstep-test:no-bash")], &[]).exits(4);
    assert!(!output.says("bash does not start").stdout.contains("ID="));
}

#[test]
fn a_shell_opens_on_every_target() {
    for flags in [["--ssh", "testhost"], ["--sandbox", "docker"], ["--sandbox", "bwrap"]] {
        run(&workspace(), &["mark=outer\nbash\necho \"[${mark-}]\"\nexit\necho $mark"], &flags)
            .exits(0)
            .prints("[]\nouter\n");
    }
}

#[test]
fn direnv_loads_and_unloads_between_steps() {
    let scripts = [
        "export DIRENV_LOG_FORMAT=\neval \"$(direnv hook bash)\"",
        "mkdir app && cd app\necho 'export STAGE=dev' >.envrc\ndirenv allow",
        "echo \"[${STAGE-}]\"\ncd ..",
        "echo \"[${STAGE-}]\"",
    ];
    run(&workspace(), &scripts, &[]).exits(0).prints("[dev]\n[]\n");
}

#[test]
fn a_zsh_fence_runs_in_zsh_only_if_it_needs_to() {
    let workspace = workspace();
    workspace
        .write("setup.md", "```zsh\nexport kept=1\n```\n\n```zsh\nlist=(a b)\necho $list[1] $kept\n```\n");
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0).prints("a 1\n");
}
