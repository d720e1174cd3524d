//! Steps behave the same on every target.

use mdstep::config::Settings;
use mdstep::target::{Engine, Target};

use crate::support::cases::{self, Case};
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};
use crate::{ENGINES, workspace};

const TARGETS: [[&str; 2]; 4] =
    [["--sandbox", "bwrap"], ["--sandbox", "docker"], ["--sandbox", "podman"], ["--ssh", "testhost"]];

/// The group `near` needs the shell to be on mdstep's own terminal.
fn cases_of(groups: &[&str]) -> Vec<Case> {
    let all = ["run.jsonl", "shell.jsonl"].into_iter().flat_map(cases::load);
    all.filter(|case| groups.contains(&case.group.as_str())).collect()
}

#[test]
fn the_cases_pass_in_bubblewrap() {
    cases::check_all(&cases_of(&["shell", "near"]), workspace, &["--sandbox", "bwrap", "--writable-workdir"]);
}

#[test]
fn the_cases_pass_in_docker() {
    cases::check_all(&cases_of(&["shell"]), workspace, &["--sandbox", "docker", "--writable-workdir"]);
}

#[test]
fn the_cases_pass_in_podman() {
    cases::check_all(&cases_of(&["shell"]), workspace, &["--sandbox", "podman", "--writable-workdir"]);
}

#[test]
fn the_cases_pass_over_ssh() {
    // A remote shell starts where the login does, so each login is sent to its case's folder.
    let in_its_folder = || {
        let workspace = workspace();
        let (config, folder) = (workspace.home.join("ssh_config"), workspace.folder.display());
        let rewrite = format!(
            "n=$#; for word; do n=$((n - 1)); [ $n != 0 ] || word=\"cd {folder}; $word\"; set -- \"$@\" \"$word\"; shift; done\n\
             set -- -F {} \"$@\"",
            config.display()
        );
        crate::wrap(&workspace, "ssh", &rewrite);
        workspace
    };
    cases::check_all(&cases_of(&["shell"]), in_its_folder, &["--ssh", "testhost"]);
}

#[test]
fn prompts_the_window_and_ctrl_c_work_everywhere() {
    for target in TARGETS {
        let workspace = workspace();
        let ask = "read -r -p 'Name? ' name\nread -r -s -p 'Password: ' word\necho \"got $name ${#word}\"\nstty size";
        let calm = "bash -c 'trap \"exit 0\" INT; echo \"wait\"ing; sleep 60'\necho \"went\" on";
        workspace.write("setup.md", guide(&[ask, calm]));
        let mut terminal =
            Terminal::start(&workspace, &[&["run", "setup.md", "--yes"][..], &target].concat());
        terminal.expect("\nName? ").answer("ann").expect("Password: ").answer("hunter2");
        terminal.expect("got ann 7").expect("40 120").expect("waiting").press("\x03");
        let transcript = terminal.exits(130).transcript();
        assert!(!transcript.contains("hunter2") && !transcript.contains("went on"), "{transcript}");
    }
}

#[test]
fn a_timeout_adds_nothing_to_the_output() {
    for target in TARGETS.iter().map(|target| &target[..]).chain([&[][..]]) {
        let flags = [&["--timeout", "3"][..], target].concat();
        crate::run(&workspace(), &["echo one\nsleep 60"], &flags).exits(124).prints("one\n");
    }
}

#[test]
fn a_background_step_shares_the_sandbox_and_the_state() {
    for engine in ENGINES {
        let workspace = workspace();
        let markdown = "```bash\nword=hello\nsay() { echo \"$word $1\"; }\n```\n\n\
            ```bash {\"background\":true}\nsay \"$(readlink /proc/self/ns/net)\" >/tmp/part\nmv /tmp/part /tmp/said\nsleep 60\n```\n\n\
            ```bash\nuntil [ -e /tmp/said ]; do sleep 0.05; done\n\
            [ \"$(cat /tmp/said)\" = \"hello $(readlink /proc/self/ns/net)\" ]\n```\n";
        workspace.write("setup.md", markdown);
        workspace.mdstep(&["run", "setup.md", "--yes", "--timeout", "30", "--sandbox", engine]).exits(0);
    }
}

#[tokio::test]
async fn the_planner_hears_of_the_target_and_not_the_host() {
    crate::from_suite("DOCKER_HOST");
    let workspace = Workspace::default();
    for engine in [Engine::Docker, Engine::Podman] {
        let (sandbox_type, sandbox_image) = (Some(engine), Some(crate::IMAGE.to_owned()));
        let settings = Settings { sandbox_type, sandbox_image, ..Settings::default() };
        let target = Target::choose(&settings, &Default::default(), &workspace.folder).unwrap();
        let system = target.system().await.unwrap();
        assert_eq!(system.family, "alpine");
        assert!(system.description.starts_with("Test OS 1 on "), "{system:?}");
        assert!(system.description.contains("running as root"), "{system:?}");
    }
}
