//! Run all follows the route, and a person can see and change it.

use crate::run;
use crate::support::Workspace;
use crate::support::terminal::Terminal;

/// Guides written as tools' READMEs are, with what each prints at its end and the program that it installs.
const READMES: [(&str, &str, &str); 3] = [
    (include_str!("guides/greeter.md"), "Hello, world", ".local/bin/greeter"),
    (include_str!("guides/tally.md"), "counted 2", ".tally/tally"),
    (include_str!("guides/stamp.md"), "stamped notes", "bin/stamp"),
];

const DEPLOY: &str = "# Deploy\n\n## Debian\n\n```sh\ntouch debian\n```\n\n## macOS\n\n```sh\ntouch macos\n```\n\n\
                      ## Rollback\n\n```sh\ntouch undone\n```\n";

fn attend(workspace: &Workspace) -> Terminal {
    Terminal::start(workspace, &["run", "setup.md", "--system", "debian"])
}

#[test]
fn a_tools_readme_runs_to_a_working_end() {
    for (markdown, last_line, program) in READMES {
        let workspace = Workspace::with_guide(markdown);
        let output = run(&workspace, &["--system", "debian"]).exits(0).says("it uninstalls");
        assert_eq!(output.stdout.lines().next_back(), Some(last_line));
        assert!(workspace.home.join(program).exists());

        let workspace = Workspace::with_guide(markdown);
        let mut terminal = attend(&workspace);
        terminal
            .expect("Off the route")
            .expect("Choose:")
            .answer("start")
            .expect("Run it?")
            .answer("y!")
            .expect(last_line)
            .exits(0);
        assert!(workspace.home.join(program).exists());
    }
}

#[test]
fn a_change_on_the_screen_is_remembered_until_it_is_forgotten() {
    let workspace = Workspace::with_guide(DEPLOY);
    let mut terminal = attend(&workspace);
    terminal.expect("1. Debian: touch debian").expect("Debian: the system is debian").expect("it rolls back");
    terminal.expect("Choose:").answer("take").expect("Which step?").expect("Choose:").answer("3");
    terminal.expect("3. Rollback").expect("Choose:").answer("quit").exits(130);
    assert!(!workspace.has("debian") && workspace.read("setup.md") == DEPLOY);

    run(&workspace, &["--system", "debian"]).exits(0);
    assert_eq!(["debian", "macos", "undone"].map(|name| workspace.has(name)), [true, false, true]);

    let route =
        || workspace.mdstep(&["list", "setup.md", "--format", "json"]).json()["steps"][2]["route"].clone();
    assert_eq!(route(), "run");
    attend(&workspace)
        .expect("Choose:")
        .answer("forget")
        .expect("it rolls back")
        .expect("Choose:")
        .answer("quit")
        .exits(130);
    assert_eq!(route(), "leave");
}

#[test]
fn a_choice_can_be_changed_before_the_run() {
    let workspace = Workspace::with_guide(DEPLOY);
    let mut terminal = attend(&workspace);
    terminal
        .expect("Choose:")
        .answer("change")
        .expect("Which one applies?")
        .expect("Choose:")
        .answer("macos");
    terminal
        .expect("macOS: your choice")
        .expect("Choose:")
        .answer("start")
        .expect("Run it?")
        .answer("y")
        .exits(0);
    assert!(workspace.has("macos") && !workspace.has("debian"));
}

#[test]
fn a_dry_run_shows_the_same_route() {
    let output = run(&Workspace::with_guide(DEPLOY), &["--dry-run", "--system", "macos"])
        .exits(0)
        .says("macOS: the system is macos");
    let all = output.stdout + &output.stderr;
    assert!(
        all.contains("touch macos") && !all.contains("touch debian") && all.contains("it rolls back"),
        "{all}"
    );
}

#[test]
fn a_guide_for_another_system_does_not_run_unasked() {
    let workspace = Workspace::with_guide("# Install on macOS\n\n```sh\ntouch made\n```\n");
    run(&workspace, &["--system", "debian"]).exits(2).says("--system macos");
    run(&workspace, &["--system", "plan9"]).exits(2).says("debian");
    assert!(!workspace.has("made"));
}

#[test]
fn all_prose_is_shown_in_order() {
    let workspace = Workspace::with_guide(
        "```sh\ntouch a\n```\n\nSTOP and check the dashboard.\n\n## Warm the cache (optional)\n\nThis helps large sites.\n\n\
         ```sh\ntouch b\n```\n\n## Finish\n\nEdit `app.yaml` to look like this:\n\n```yaml\na: 1\n```\n\nTell the team.\n",
    );
    let mut terminal = attend(&workspace);
    terminal
        .expect("Run it?")
        .answer("y")
        .expect("STOP and check")
        .expect("This helps large sites.")
        .expect("[y/n]")
        .answer("n");
    terminal
        .expect("Edit `app.yaml`")
        .expect("a: 1")
        .expect("Choose:")
        .answer("continue")
        .expect("Tell the team.")
        .exits(0);
    assert!(workspace.has("a") && !workspace.has("b"));
}

#[test]
fn the_one_machine_of_a_guide_is_confirmed_once() {
    let workspace =
        Workspace::with_guide("Log in to web1 and run:\n\n```sh\ntouch a\n```\n\n```sh\ntouch b\n```\n");
    attend(&workspace)
        .expect("Is that this machine?")
        .answer("y")
        .expect("Run it?")
        .answer("y")
        .expect("Run it?")
        .answer("y")
        .exits(0);
    assert!(workspace.has("b"));
}
