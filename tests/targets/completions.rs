//! The completion scripts, in their own shells.

use std::process::Command;

use crate::support::terminal::Terminal;
use crate::support::{Output, Workspace};

/// What was typed, and the word that it becomes.
const CASES: [(&str, &str); 4] = [
    ("rehea", "rehearse"),
    ("audit --fai", "--fail-on"),
    ("audit --format sa", "sarif"),
    ("logs sh", "show"),
];

fn with_script(shell: &str, path: &str) -> Workspace {
    let workspace = Workspace::default();
    workspace.write(path, workspace.mdstep(&["completions", shell]).exits(0).stdout);
    workspace
}

#[test]
fn bash_and_zsh_complete_subcommands_flags_and_values() {
    let zsh = "fpath=($PWD $fpath); autoload -U compinit; compinit -u";
    for (shell, flag, setup) in [("bash", "--norc", ". ./_mdstep"), ("zsh", "-f", zsh)] {
        let workspace = with_script(shell, "_mdstep").env("TERM", "xterm");
        let mut terminal = Terminal::of(shell, &workspace, &[flag]);
        terminal.answer(&format!(r#"{setup}; mdstep() {{ echo "<${{@: -1}}>"; }}; mdstep ready"#));
        terminal.expect("<ready>");
        for (typed, word) in CASES {
            terminal.answer(&format!("mdstep {typed}\t")).expect(&format!("<{word}>"));
        }
    }
}

#[test]
fn fish_does_too() {
    let workspace = with_script("fish", "mdstep.fish");
    for (typed, word) in CASES {
        let mut fish = Command::new("fish");
        fish.args(["-c", &format!("source mdstep.fish; complete -C 'mdstep {typed}'")]);
        let offered = Output::of(fish.current_dir(&workspace.folder).envs(workspace.env.iter().cloned()), "");
        assert!(offered.stdout.starts_with(word), "{offered:?}");
    }
}
