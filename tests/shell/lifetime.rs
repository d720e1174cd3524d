//! What ends with the shell, and what does not.

use std::process::{Command, Stdio};

use crate::support::{Workspace, guide, is_alive, wait_until};

fn recorded_pid(workspace: &Workspace, name: &str) -> String {
    wait_until(name, || workspace.has(name) && workspace.read(name).ends_with('\n'));
    workspace.read(name).trim().to_owned()
}

#[test]
fn jobs_end_at_close_however_they_resist() {
    let jobs = "sleep 200 &\necho $! >plain\nsleep 200 &\necho $! >disowned\ndisown\n\
        bash -c 'trap \"\" HUP; echo $$ >deaf; exec sleep 200' &\nuntil [ -s deaf ]; do sleep 0.01; done";
    for last_step in ["true", "exit 0"] {
        let workspace = Workspace::with_guide(&guide(&[jobs, last_step]));
        workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0);
        for name in ["plain", "disowned", "deaf"] {
            wait_until(name, || !is_alive(&workspace.read(name)));
        }
    }
}

#[test]
fn a_job_that_detaches_in_the_last_line_outlives_the_shell() {
    let detachers = ["nohup", "setsid"].into_iter().filter(|program| which::which(program).is_ok());
    for detacher in detachers {
        let job = "for i in $(seq 600); do [ -e go ] && exec touch survived; sleep 0.05; done";
        let workspace =
            Workspace::with_guide(&guide(&[&format!("{detacher} sh -c '{job}' >/dev/null 2>&1 &")]));
        workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0);
        workspace.write("go", "");
        wait_until(detacher, || workspace.has("survived"));
    }
}

#[test]
fn killing_mdstep_leaves_nothing_and_answers_no_prompt() {
    let question = "echo $$ >asker; read -r answer; : >answered";
    for asker in [question.to_owned(), format!("bash -c 'trap \"\" HUP; {question}'")] {
        let step = format!("set +e\necho $$ >shell\nsleep 200 &\necho $! >job\n{asker}\n: >answered");
        let workspace = Workspace::with_guide(&guide(&[&step]));
        let mut command = workspace.command(&["run", "setup.md", "--yes"]);
        let mut mdstep =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let pids = ["shell", "job", "asker"].map(|name| recorded_pid(&workspace, name));
        mdstep.kill().unwrap();
        mdstep.wait().unwrap();
        wait_until("everything to end", || !pids.iter().any(|pid| is_alive(pid)));
        assert!(!workspace.has("answered"), "{asker}");
    }
}

#[test]
fn a_killed_shell_takes_its_program_with_it() {
    let workspace = Workspace::with_guide(&guide(&["echo $$ >shell\nsh -c 'echo $$ >job; exec sleep 200'"]));
    let mut command = workspace.command(&["run", "setup.md", "--yes"]);
    let mut mdstep = command.stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let [shell, job] = ["shell", "job"].map(|name| recorded_pid(&workspace, name));
    assert!(Command::new("bash").args(["-c", "kill -KILL \"$0\"", &shell]).status().unwrap().success());
    assert_eq!(mdstep.wait().unwrap().code(), Some(137));
    wait_until("the program to end", || !is_alive(&job));
}

#[test]
fn a_timeout_spares_the_jobs_of_earlier_steps() {
    let markdown = "```bash\nsleep 200 &\n```\n\n```bash {\"timeout\":\"1\"}\nPROMPT_COMMAND=\nsleep 200\n```\n\n\
        ```bash {\"always\":true}\nkill -0 $!\necho alive\n```\n";
    let output = Workspace::with_guide(markdown).mdstep(&["run", "setup.md", "--yes"]).exits(124);
    assert!(output.stdout.ends_with("alive\n"), "{output:?}");
}
