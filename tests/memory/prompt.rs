//! Bare `mdstep`, with and without an argument.

use rustix::process::{Pid, Signal, kill_process};

use crate::support::provider::{self, Provider, Reply};
use crate::support::terminal::Terminal;
use crate::support::{Output, Workspace, guide};
use crate::{cached, data_dir, planned};

const PROMPT: &str = "mdstep> ";

/// The line editor redraws its prompt as it goes, but turns bracketed paste on only once for each line.
fn say<'a>(terminal: &'a mut Terminal, line: &str) -> &'a mut Terminal {
    ready(terminal).answer(line)
}

fn ready(terminal: &mut Terminal) -> &mut Terminal {
    terminal.expect("\x1b[?2004h").expect(PROMPT)
}

#[test]
fn one_task_file_or_url_is_run() {
    let provider =
        Provider::replying(["echo task", "echo 日本語", "echo made"].map(|script| provider::plan(&[script])));
    let url = provider.route("/guide.md", Reply::page("text/markdown", guide(&["echo url"])));
    let workspace = provider.workspace();
    workspace.write("my docs/set up.md", guide(&["basename \"$PWD\""]));
    workspace.write("README", guide(&["echo readme"]));
    let cases = [
        ("Explain what is in notes.md", "task"),
        ("挨拶する", "日本語"),
        ("Create hello.md", "made"),
        ("my docs/set up.md", "my docs"),
        ("README", "readme"),
        (&url, "url"),
    ];
    for (argument, printed) in cases {
        workspace.mdstep(&[argument, "--yes"]).exits(0).prints(&format!("{printed}\n"));
    }
    assert_eq!(provider.chats().len(), 3);
}

#[test]
fn a_slip_gets_a_suggestion_and_no_model_call() {
    let provider = Provider::replying([provider::plan(&["true"])]);
    let workspace = provider.workspace();
    workspace.write("setup.md", guide(&["true"]));
    let cases: [(&[&str], &str); 12] = [
        (&["lsit", "setup.md", "--format", "json"], "Did you mean `mdstep list`?"),
        (&["list", "setup.md", "--fromat"], "--format"),
        (&["rnu", "setup.md"], "Did you mean `mdstep run`?"),
        (&["audti"], "Did you mean `mdstep audit`?"),
        (&["redis"], "\"Install redis\""),
        (&["install", "redis"], "mdstep 'install redis'"),
        (&["setpu.md"], "Did you mean setup.md?"),
        (&["./my long missing guide.md"], "no such file"),
        (&["my guide.md"], "no such file"),
        (&["手順.MD"], "no such file"),
        (&["setup.md", "setup.md"], "one file"),
        (&[" "], "empty"),
    ];
    for (arguments, message) in cases {
        workspace.mdstep(arguments).exits(2).says(message);
    }
    assert!(provider.requests("").is_empty());
}

#[test]
fn the_prompt_keeps_one_shell_and_outlives_a_failure() {
    let (_provider, workspace) = planned(&[
        ("Enter a new folder", "mkdir inner; cd inner; VALUE=42"),
        ("Show the value", "echo \"kept-$VALUE-$(basename \"$PWD\")\""),
    ]);
    workspace.write("other/set up.md", guide(&["echo \"apart-${VALUE-}-$(basename \"$PWD\")\""]));
    let mut terminal = Terminal::start(&workspace, &["--yes"]);
    say(&mut terminal, "Enter a new folder");
    say(&mut terminal, "'other/set up.md'").expect("apart--other");
    say(&mut terminal, "missing.md").expect("no such file");
    say(&mut terminal, "exti").expect("Did you mean `exit`?");
    ready(&mut terminal).press("half a line\x03");
    say(&mut terminal, "Show the value").expect("kept-42-inner");
    say(&mut terminal, "QUIT").exits(0);
}

#[test]
fn approving_the_rest_lasts_until_the_prompt_ends() {
    let (_provider, workspace) = planned(&[("Show the answer", "echo $((6 * 7))x")]);
    let mut terminal = Terminal::start(&workspace, &[]);
    say(&mut terminal, "Show the answer").expect("Run it?").answer("y!").expect("42x");
    say(&mut terminal, "Show the answer").expect("42x");
    ready(&mut terminal).press("\x04").exits(0);
}

#[test]
fn ctrl_c_stops_a_model_call_and_returns_to_the_prompt() {
    let provider = Provider::replying([Reply::Silence]);
    let workspace = provider.workspace();
    let mut terminal = Terminal::start(&workspace, &[]);
    say(&mut terminal, "Think for ever");
    crate::support::wait_until("the request", || !provider.chats().is_empty());
    terminal.press("\x03");
    say(&mut terminal, "exit").exits(0);
}

#[test]
fn lines_can_be_edited_and_recalled_later_but_secrets_are_not_kept() {
    let workspace =
        Workspace::with_guide(&guide(&["echo $((6 * 7))x"])).env("TAVILY_API_KEY", "hunter2-hunter2");
    let mut terminal = Terminal::start(&workspace, &["--yes"]);
    say(&mut terminal, "hunter2-hunter2.md");
    say(&mut terminal, "etup.md\x01s").expect("42x");
    ready(&mut terminal).press("\x04").exits(0);
    assert!(!workspace.read(data_dir(&workspace).join("history")).contains("hunter2"));
    say(&mut Terminal::start(&workspace, &["--yes"]), "\x1b[A").expect("42x");
}

#[test]
fn the_prompt_manages_the_cache() {
    let (provider, workspace) = planned(&[("Say hello", "echo hello")]);
    let workspace = workspace.env("EDITOR", "true");
    let mut terminal = Terminal::start(&workspace, &[]);
    for word in ["refine", "distill", "distil"] {
        say(&mut terminal, word).expect("No run");
    }
    for word in ["cleanup", "expired"] {
        say(&mut terminal, word).expect("Removed 0 plans");
    }
    for line in ["edit 1", "ed hello"] {
        say(&mut terminal, line).expect("No changes").expect("Done").answer("3");
    }
    say(&mut terminal, "clear").expect("Remove all 1 plan").answer("n").expect("Nothing was removed");
    say(&mut terminal, "cc").expect("Remove all 1 plan").answer("y").expect("Removed 1 plan");
    say(&mut terminal, "exit").exits(0);
    assert_eq!((cached(&workspace, "task").len(), provider.chats().len()), (0, 1));
}

#[test]
fn a_signal_at_the_prompt_restores_the_terminal() {
    let workspace = Workspace::default();
    let mut terminal = Terminal::start(&workspace, &[]);
    let pid = Pid::from_raw(ready(&mut terminal).pid().try_into().unwrap()).unwrap();
    let modes = |terminal: &Terminal| format!("{:?}", terminal.master.get_termios().unwrap().local_flags);
    assert!(!modes(&terminal).contains("ICANON"));
    kill_process(pid, Signal::TERM).unwrap();
    assert!(modes(terminal.exits(130)).contains("ICANON"));
}

#[test]
fn piped_lines_are_a_script_that_stops_at_its_first_failure() {
    let workspace = Workspace::with_guide(&guide(&["echo ran"]));
    let piped = |lines| Output::of(&mut workspace.command(&["--yes"]), lines);
    piped("setup.md\r\n\nsetup.md\nexit\nsetup.md\n").exits(0).prints("ran\nran\n");
    piped("missing.md\nsetup.md\n").exits(2).prints("");
    piped("").exits(2).says("no terminal");
}
