//! Telling commands from prompts, output and text for files.

use mdstep::document::{Document, Severity};
use mdstep::text::apply;

use crate::{codes, fence, scripts, sh};

#[test]
fn prompts_are_stripped_and_output_dropped() {
    let prompts = [
        "$ ",
        "  $ ",
        "$> ",
        "$$ ",
        "% ",
        "❯ ",
        "➜  app git:(main) ✗ ",
        "➜  ~ ",
        "me@box:~/a b$ ",
        "me@box ~ % ",
        "[root@box etc]# ",
        "root@box:/# ",
        "(base) me@box:~$ ",
        "(venv) $ ",
        "box$ ",
        "box-01 # ",
        "~/src $ ",
        "/ # ",
        "sh-4.2# ",
        "Mac:src me$ ",
        "shell> ",
        "$\u{a0}",
        "workstation    $ ",
        "~ ❯ ",
        "user $ ",
        "[ec2-user ~]$ ",
        "me@box:~$",
        "[root@box ~]#",
        "(venv) # ",
        "[prod] me@box:~$ ",
        "PRODUCTION PRIMARY me@box:/srv# ",
        "~/src (main) $ ",
        "app git:(main) $ ",
        "└─$ ",
    ];
    for prompt in prompts {
        let document = sh(&format!("{prompt}ls -l\ntotal 0\ntouch wrong\n{prompt}pwd\n/tmp"));
        assert_eq!(scripts(&document), ["ls -l\npwd\n"], "{prompt:?}");
        assert_eq!(document.steps[0].doubt, None, "{prompt:?}");
    }
}

#[test]
fn a_prompted_command_keeps_the_lines_that_continue_it() {
    let commands = [
        "tar \\\n  -xf a.tar",
        "a |\n  b",
        "a &&\nb",
        "echo 'one\ntwo'",
        "x=$(\n  date\n)",
        "if a; then\n  b\nfi",
        "case $x in\n  a) b ;;\nesac",
        "f() {\n  a\n}",
        "cat <<-A <<'B'\n\t$ a\n\tA\nit's\nB",
        "echo done if",
        "a # it's",
        "a \\\n  > out",
        "echo $((1 << 2))",
        "x=(\n a\n)",
        "(cd a &&\n b)",
    ];
    for command in commands {
        assert_eq!(scripts(&sh(&format!("$ {command}\nit's output"))), [format!("{command}\n")]);
    }
}

#[test]
fn output_that_resembles_a_prompt_stays_output() {
    let output = [
        "100% done",
        "Next:\n  $ cd my-app",
        "yarn run v1.22.19\n$ next dev",
        "❯ npm",
        "  ➜  Local:   http://localhost:5173/",
        "  % Total    % Received",
        "% Total",
        "> app@1.0.0 start",
        "> node index.js",
        "cost: 5 $ each",
        "a -> b",
        "# HELP up Whether it is up",
        "dev@example.com> wrote",
        "Progress % 50",
        "US$ 5",
        "C# compiler",
        "<me@example.com> hi",
        "% time     seconds  usecs/call",
    ];
    for line in output {
        assert_eq!(scripts(&sh(&format!("$ make\n{line}"))), ["make\n"], "{line}");
    }
}

#[test]
fn scripts_are_kept_whole() {
    let bodies = [
        "frobnicate now",
        "make > log",
        "prog 2> log",
        "prog > log",
        "echo $ x",
        "tool # a comment",
        "> out.log",
        ": > f",
        "A=1",
        "[ -f x ] && y",
        "\"$tool\" x",
        "\\rm x",
        "{\n  a\n}",
        "(\n  a\n)",
        "if then",
        "echo \"unclosed",
        "7z x a.7z",
        "Rscript a.R",
        "go test ./...",
        "echo Waiting ...",
        "Greet() { :; }\nGreet you",
        "! grep a b",
        "((i++))",
        "<in xargs echo",
        "npm version 1.2.3",
        "cmd>out x",
        "./configure\nmake",
        "tool   sub   arg  # aligned",
        "> /tmp/a && b",
        "echo 50% done",
        "cat <<E\nError: x\n$ y\nE",
        "x=1; echo $x",
        "trap 'a' EXIT",
        "pwd\ngreet",
        "trap : HUP",
        "node -e 'x => 1'",
        "perl -e 'Foo->new(a=> 1)'",
        "while :\ndo a\ndone",
        "tool -v\nping 10.0.0.1",
        "python3 -V\npython3 step1.py",
        "make clean\nmake",
        "tool -v\ntool install 1.2",
        "echo ls\nls",
        "logger 'a: not found'",
        "scp me@box:$file .",
        "cat <<E\nE \nE",
    ];
    for body in bodies {
        let document = sh(body);
        assert_eq!(scripts(&document), [format!("{body}\n")]);
        assert_eq!(document.steps[0].doubt, None, "{body}");
    }
}

#[test]
fn what_is_not_shell_is_no_step_whatever_its_tag() {
    let bodies = [
        "Error: disk full",
        "NAME   READY   STATUS\nweb    1/1     Running",
        "{\n  \"a\": 1\n}",
        "[section]\na = 1",
        "key:\n  - a",
        "v14.17.6",
        "192.168.0.1",
        "mysql> select 1;",
        ">>> 1 + 1",
        "db=# \\dt",
        "127.0.0.1:6379> get a",
        "> set a 1",
        "PS C:\\> dir",
        "C:\\> dir",
        "SELECT * FROM t;",
        "pod/web created",
        "total 8\n-rw-r--r-- 1 a a 0 f",
        "├── a",
        "git version 2.43.0",
        "server {\n  listen 80;\n}",
        "2024-01-01 12:00:00 started",
        "Get-ChildItem -Path .",
        "https://example.com/a",
        "print(\"a\")",
        "ca.crt\nca.key",
        "...",
        "> fs.stat('./a')",
        "nginx version: nginx/1.27.4",
        "stat /a/b: permission denied",
        "added 57 packages in 2s",
        "npm notice New version",
        "ngrok by @someone",
        "node/worker-1 cordoned",
        "/dev/sda1 20G 5G 15G 25% /",
        "uid=0(root) gid=0(root)",
        "create database app;",
        "me ALL=(ALL) NOPASSWD: ALL",
        "Created.\n\nNext:\n  $ cd app",
    ];
    for body in bodies {
        let document = sh(body);
        assert!(document.steps.is_empty() && document.blocks[0].left_out.is_some(), "{body}");
        assert!(Document::parse(fence("", body)).steps.is_empty(), "{body}");
    }
}

#[test]
fn a_command_runs_without_the_output_under_it() {
    let blocks = [
        ("kind export logs", "Exported logs to: /tmp/1"),
        ("kubectl get pods", "NAME  READY\nweb   1/1"),
        ("wal-g list", "name        modified        size"),
        ("echo hi", "hi"),
        ("which node", "/usr/local/bin/node"),
        ("rbenv -v", "rbenv 1.2.0"),
        ("node -v", "> v18.0.0"),
    ];
    for (command, output) in blocks {
        let document = sh(&format!("{command}\n{output}"));
        assert_eq!((scripts(&document), &document.steps[0].doubt), (vec![&*format!("{command}\n")], &None));
    }
}

#[test]
fn an_ambiguous_block_says_why_and_holds_no_output() {
    let blocks = [
        ("touch a\nCreated: a", "touch a\n", "output"),
        ("# ls -l /srv\ntotal 0", "ls -l /srv\n", "root"),
        ("# umount /data", "# umount /data\n", "root"),
        ("// first\nnpm install", "npm install\n", "output"),
        ("$npm install", "npm install\n", "variable"),
        (
            "# source v/bin/activate\n(venv) # pip3 install x",
            "source v/bin/activate\npip3 install x\n",
            "root",
        ),
        ("export URL=\"...\"", "export URL=\"...\"\n", "incomplete"),
        ("> npm install", "npm install\n", "prompt"),
        ("backup a b ...", "backup a b ...\n", "incomplete"),
        ("docker run [OPTIONS] image", "docker run [OPTIONS] image\n", "incomplete"),
        ("$ cat <<END\noutput", "cat <<END\n", "never ends"),
    ];
    for (body, script, why) in blocks {
        let document = sh(body);
        assert_eq!(scripts(&document), [script]);
        assert!(document.steps[0].doubt.as_ref().is_some_and(|doubt| doubt.contains(why)), "{body}");
    }
}

#[test]
fn the_sentence_before_a_block_decides_whether_it_is_for_a_file() {
    let runs = |lead_in: &str, body: &str| {
        let steps = Document::parse(format!("{lead_in}\n\n{}", fence("sh", body))).steps;
        steps.iter().any(|step| step.role.is_code() && step.doubt.is_none())
    };
    assert!(!runs("Add to ~/.zshrc:", "alias k=kubectl"));
    assert!(!runs("以下を`.bashrc`に追記します。", "eval \"$(tool init)\""));
    assert!(!runs("Create `backup.sh` with the following content:", "tar cf a.tar a"));
    assert!(!runs("Save this as a script:", "#!/bin/sh\nls"));
    assert!(!runs("Your `.env` should contain:", "PORT=1"));
    assert!(!runs("Add to ~/.bashrc:", "alias reload='source ~/.bashrc'"));
    assert!(!runs("Add to ~/.bashrc:", "if [ -f ~/.bashrc.local ]; then\n  . ~/.bashrc.local\nfi"));
    assert!(!runs("Add to ~/.bashrc:", "eval \"$(tool init)\" # last in .bashrc"));
    assert!(runs("Add it to ~/.zshrc:", "echo 'alias k=kubectl' >> ~/.zshrc"));
    assert!(runs("After you edit `.bashrc`, reload it:", "source ~/.bashrc"));
    assert!(runs("Remove the config file:", "rm app.conf"));
    assert!(runs("Add it to `.bashrc`. Then check:", "tool --version"));
    assert!(runs("If you see this error, restart it:", "systemctl restart app"));
    assert!(runs("Save the output:", "ls > out"));
    assert!(runs("This prints the version:", "tool version"));
    assert!(runs("You will see them with:", "tool list"));
    assert!(runs("Create the app from `app.yaml`:", "tool apply"));
    assert!(!runs("It prints:", "touch wrong"));
}

#[test]
fn an_edit_by_hand_is_named() {
    let document = Document::parse(format!(
        "Add this to `app.yaml`:\n\n{}It replies:\n\n{}",
        fence("yaml", "a: 1"),
        fence("json", "{}")
    ));
    assert!(document.blocks[0].left_out.is_some());
    assert_eq!(document.blocks[1].left_out, None);
}

#[test]
fn typographic_characters_get_a_fix() {
    let document = sh("$ ls\u{a0}–l —all –color\u{3000}“a b” 'it’s — fine' # —");
    assert_eq!(codes(&document), ["typographic-character"; 7]);
    let mut edits: Vec<_> =
        document.problems.iter().flat_map(|problem| problem.fix.clone().unwrap().edits).collect();
    edits.sort_by_key(|edit| edit.span.start);
    edits.dedup();
    assert_eq!(apply(&document.text, &edits), fence("sh", "$ ls -l --all --color \"a b\" 'it’s — fine' # —"));
}

#[test]
fn an_unknown_program_is_found_without_a_tag() {
    let found =
        |before: &str, body: &str| Document::parse(format!("{before}\n\n{}", fence("", body))).steps.len();
    assert_eq!(
        [
            found("", "frob init"),
            found("", "frob -v"),
            found("Run:", "frob"),
            found("# Using Frob", "frob nicate")
        ],
        [1; 4]
    );
    assert_eq!([found("", "hello world"), found("Output:", "frob init"), found("", "PORT=1")], [0; 3]);
}

#[test]
fn stray_spaces_change_nothing() {
    assert_eq!(scripts(&sh("curl a \\  \n  -v")), ["curl a \\\n  -v\n"]);
    assert_eq!(scripts(&sh("$ a\n $ b")), ["a\nb\n"]);
}

#[test]
fn a_console_block_without_prompts_may_hold_output() {
    let document = Document::parse(fence("console", "whoami\nroot") + &fence("{code-block} bash", "ls"));
    assert_eq!(scripts(&document), ["whoami\n", "ls\n"]);
}

#[test]
fn a_misspelt_tag_gives_a_step_on_request() {
    let document = Document::parse(fence("8sh", "make") + &fence("yaml", "make"));
    assert_eq!(scripts(&document), ["make\n"]);
    assert!(document.steps[0].doubt.as_ref().unwrap().contains("misspelt"));
}

#[test]
fn an_indented_prompt_runs_or_is_reported() {
    assert_eq!(scripts(&sh("$ a\n    $ b\nout\n$ c")), ["a\nb\nc\n"]);
    let advice = sh("$ a\nNext:\n  $ b");
    assert_eq!((scripts(&advice), codes(&advice)), (vec!["a\n"], vec!["indented-prompt"]));
}

#[test]
fn a_heredoc_never_swallows_commands_silently() {
    let padded = sh("cat <<E\na\nE \ncat <<E\nb\nE\t\nls");
    assert_eq!((scripts(&padded), codes(&padded)), (vec!["cat <<E\na\nE\ncat <<E\nb\nE\nls\n"], vec![]));
    for body in ["cat <<E\na\n  E\nls", "cat <<E\na\n  E\ncat <<E\nb\nE"] {
        let document = sh(body);
        assert_eq!(document.problems[0].severity, Severity::Error, "{body}");
        let edits = document.problems[0].fix.clone().unwrap().edits;
        assert_eq!(apply(&document.text, &edits), fence("sh", &body.replace("  E", "E")));
    }
    assert_eq!(sh("cat <<EOF\na\nEOT\nls").problems[0].severity, Severity::Error);
    assert_eq!(codes(&sh("cat <<E\na")), ["unclosed-heredoc"]);
    assert!(sh("cat <<E\n  cat <<E\n  E\nE").problems.is_empty());
}

#[test]
fn a_text_fence_is_a_step_only_when_plainly_to_be_run() {
    let read = |before: &str, body: &str| Document::parse(format!("{before}\n\n{}", fence("text", body)));
    for (before, body) in [("Run:", "rm a"), ("", "$ rm a"), ("", "brew install a")] {
        assert_eq!(read(before, body).steps.len(), 1, "{before} {body}");
    }
    for (before, body) in [("", "rm a"), ("Never run:", "$ rm a"), ("It prints:", "rm a")] {
        let document = read(before, body);
        assert!(document.steps.is_empty() && !document.blocks[0].holds_shell(), "{before} {body}");
    }
}

#[test]
fn commands_are_found_under_odd_tags() {
    let blocks = [
        ("no-highlight", "# yum install -y git", "yum install -y git\n"),
        ("", "{\n  sudo ls\n}", "{\n  sudo ls\n}\n"),
        ("", "/etc/init.d/app restart", "/etc/init.d/app restart\n"),
        ("ターミナル", "npm ci", "npm ci\n"),
        ("json", "$ curl localhost\n{}", "curl localhost\n"),
        ("js", "$ npm ci", "npm ci\n"),
        ("sh", "~/app on main\n❯ ls\na", "ls\n"),
    ];
    for (tag, body, script) in blocks {
        let document = Document::parse(fence(tag, body));
        assert_eq!(scripts(&document), [script]);
        assert_eq!(document.steps[0].attributes.interpreter, None);
    }
    assert_eq!(scripts(&sh("$ sudo -i\n# umount /data")), ["sudo -i\n", "umount /data\n"]);
    assert_eq!(Document::parse(fence("", "frob check") + &fence("", "frob init")).steps.len(), 2);
}

#[test]
fn a_path_may_start_in_any_script() {
    assert_eq!(scripts(&Document::parse(fence("", "設定/bin/start"))), ["設定/bin/start\n"]);
}
