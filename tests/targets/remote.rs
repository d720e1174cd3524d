//! Steps on another host, through ssh.

use std::process::Stdio;

use crate::support::terminal::Terminal;
use crate::support::{guide, is_alive, wait_until};
use crate::{run, workspace};

#[test]
fn host_key_and_passphrase_prompts_reach_the_user() {
    for (host, prompt, answer) in
        [("stranger", "continue connecting", "yes"), ("locked", "passphrase", "open sesame")]
    {
        let workspace = workspace();
        workspace.write("setup.md", guide(&["echo \"over ${SSH_CONNECTION%% *}\""]));
        let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--yes", "--ssh", host]);
        terminal.expect(prompt).answer(answer).expect("over 127.0.0.1").exits(0);
        assert!(!terminal.transcript().contains("open sesame"));
    }
}

#[test]
fn with_nobody_to_ask_a_login_fails_at_once() {
    run(&workspace(), &["echo no"], &["--ssh", "stranger"]).exits(4).prints("").says("Host key");
    run(&workspace(), &["echo no"], &["--ssh", "locked"]).exits(4).prints("").says("Permission denied");
}

#[test]
fn each_host_keeps_its_own_shell() {
    let workspace = workspace();
    let step = |host: &str, script: &str| format!("```bash {{\"ssh\":\"{host}\"}}\n{script}\n```\n\n");
    let steps =
        [step("one", "name=1"), step("two", "name=2"), step("one", "echo $name"), step("two", "echo $name")];
    workspace.write("setup.md", steps.concat());
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(0).prints("1\n2\n");
}

#[test]
fn a_dropped_connection_is_unknown_and_not_retried() {
    let workspace = workspace();
    // The shell's parent is this connection's own sshd process.
    let script = format!("echo once >>{}\nkill -KILL $PPID\nsleep 60", workspace.path("runs").display());
    workspace.write("setup.md", format!("```bash {{\"retry\":2}}\n{script}\n```\n"));
    workspace.mdstep(&["run", "setup.md", "--yes", "--ssh", "testhost"]).exits(4).says("unknown");
    assert_eq!(workspace.read("runs"), "once\n");
}

#[test]
fn remote_jobs_end_with_the_shell() {
    for last_step in ["true", "exit 0", "trap : EXIT", "trap : EXIT\nexit 0"] {
        let job =
            run(&workspace(), &["sleep 200 &\necho $!", last_step], &["--ssh", "testhost"]).exits(0).stdout;
        wait_until("the job to end", || !is_alive(&job));
    }
}

#[test]
fn killing_mdstep_answers_no_remote_prompt() {
    let question = "echo $$ >asker; read -r answer; : >answered";
    for traps in ["", "trap \"\" HUP INT; "] {
        let workspace = workspace();
        let folder = workspace.folder.display();
        let step = format!("cd {folder}\nset +e\necho $$ >shell\nbash -c '{traps}{question}'\n: >answered");
        workspace.write("setup.md", guide(&[&step]));
        let mut command = workspace.command(&["run", "setup.md", "--yes", "--ssh", "testhost"]);
        let mut mdstep =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the question", || workspace.has("asker") && workspace.read("asker").ends_with('\n'));
        mdstep.kill().unwrap();
        mdstep.wait().unwrap();
        wait_until("both to end", || !["shell", "asker"].iter().any(|name| is_alive(&workspace.read(name))));
        assert!(!workspace.has("answered"), "{traps}");
    }
}
