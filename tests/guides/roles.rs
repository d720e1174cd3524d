//! Files, services, statements, and the shells that a guide opens.

use mdstep::document::{Client, Document, FileWrite, Passage, Place, Role, ShellKind};

use crate::route::guide;
use crate::{fence, scripts};

fn roles(document: &Document) -> Vec<&str> {
    document.steps.iter().map(|step| step.role.name()).collect()
}

#[test]
fn a_block_for_a_named_file_is_a_file_step() {
    let cases = [
        ("Create `conf/app.ini` with the following contents:", "ini", "a = 1", "conf/app.ini", false),
        ("Create `hello.sh` with:", "sh", "echo hello", "hello.sh", false),
        ("Save this as run.sh:", "sh", "#!/bin/sh\nls", "run.sh", false),
        ("Add this line to `~/.zshrc` or `~/.bashrc`:", "sh", "eval \"$(tool init)\"", "~/.bashrc", true),
        ("Add this to your shell profile:", "sh", "export A=1", "~/.bashrc", true),
        ("Append to `/etc/fstab`:", "", "/dev/sdzz9 /data ext4 defaults 0 2", "/etc/fstab", true),
        ("", "yaml title=\"app.yaml\"", "a: 1", "app.yaml", false),
        ("", "sh {file=notes append=true}", "ls", "notes", true),
        ("`app.json`:", "json", "{}", "app.json", false),
        ("以下を`.bashrc`に追記します。", "sh", "alias k=kubectl", "~/.bashrc", true),
        ("创建 `app.ini`，内容如下：", "ini", "a = 1", "app.ini", false),
    ];
    for (lead_in, info, body, path, append) in cases {
        let document = Document::parse(format!("{lead_in}\n\n{}", fence(info, body)));
        let write = FileWrite { path: path.to_owned(), append, sudo: false };
        assert_eq!(
            Vec::from_iter(document.steps.iter().map(|step| &step.role)),
            [&Role::File(write)],
            "{lead_in}{info}"
        );
        assert_eq!(scripts(&document), [format!("{body}\n")]);
    }
}

#[test]
fn a_change_inside_a_file_is_work_by_hand() {
    let cases = [
        ("Create `app.yaml` with:", "a:\n  ...\n  b: 1"),
        ("Add this to `app.yaml`:", "a: 1"),
        ("Edit `app.yaml` so that it looks like this:", "a: 1"),
    ];
    for (lead_in, body) in cases {
        let document = Document::parse(format!("{lead_in}\n\n{}", fence("yaml", body)));
        assert!(document.steps.is_empty(), "{lead_in}");
        assert_eq!(document.blocks[0].to_edit.as_deref(), Some("app.yaml"));
    }
}

#[test]
fn an_editor_and_the_block_after_it_are_one_step() {
    let document = guide("$ cd /etc⏎sudo nano app.conf\n$ size=64\nThen:\n$ vim notes.txt");
    assert_eq!(scripts(&document), ["cd /etc\n", "size=64\n", "vim notes.txt\n"]);
    assert_eq!(
        document.steps[1].role,
        Role::File(FileWrite { path: "app.conf".to_owned(), append: false, sudo: true })
    );
    assert!(document.steps[2].doubt.as_ref().unwrap().contains("editor"));
}

#[test]
fn what_runs_until_it_is_stopped_is_a_service() {
    let document = guide(
        "$ cd app⏎npm run dev\nIt prints:\n$ Listening on port 3000\nTry it:\n$ curl localhost:3000\nPress Ctrl+C to stop it.\n\
         $ ./worker\nIn another terminal, run:\n$ docker compose up -d\n$ tail -f app.log",
    );
    assert_eq!(roles(&document), ["command", "service", "command", "service", "command", "service"]);
    let service = |index: usize| {
        if let Role::Service(service) = &document.steps[index].role { service } else { panic!() }
    };
    assert_eq!(service(1).sample.as_deref(), Some("Listening on port 3000"));
    assert!(document.text[service(1).stops_at.unwrap()..].starts_with("Ctrl+C"));
    assert_eq!([1, 3, 5].map(|index| service(index).follows_log), [false, false, true]);
}

#[test]
fn statements_go_to_the_client_that_the_guide_opened() {
    let apart = fence("sh", "sudo -u postgres psql")
        + &fence("sql", "CREATE TABLE t (\n  a int);\n\\q")
        + &fence("sh", "ls");
    let together = fence(
        "console",
        "$ sudo -u postgres psql\npsql (16.1)\npostgres=# CREATE TABLE t (\npostgres(#   a int);\nCREATE TABLE\npostgres=# \\q\n$ ls",
    );
    for markdown in [apart, together] {
        let document = Document::parse(markdown);
        assert_eq!(scripts(&document), ["sudo -u postgres psql\n", "CREATE TABLE t (\n  a int);\n", "ls\n"]);
        let Role::Statement(statement) = &document.steps[1].role else { panic!("{:?}", document.steps[1]) };
        assert_eq!(
            (statement.client, statement.command.as_str()),
            (Client::Postgres, "sudo -u postgres psql")
        );
        let places = Vec::from_iter(document.steps.iter().map(|step| step.context.place.clone()));
        assert_eq!(places, [Place::Shell(0), Place::Shell(0), Place::Here]);
    }
    assert_eq!(roles(&guide("$ redis-cli\n$ > get a⏎\"1\"")), ["command", "statement"]);
    assert_eq!(roles(&Document::parse(fence("sql {interpreter=psql}", "SELECT 1;"))), ["statement"]);
    assert!(Document::parse(fence("sql", "DROP TABLE t;")).steps.is_empty());
}

#[test]
fn a_block_is_cut_where_it_opens_and_leaves_a_shell() {
    let openers = [
        ("sudo su - app", ShellKind::User, Some("app@localhost")),
        ("newgrp docker", ShellKind::Environment, None),
        ("docker exec -it web bash", ShellKind::Container, Some("container web")),
        ("ssh me@db1", ShellKind::Login, Some("db1")),
    ];
    for (opener, kind, label) in openers {
        let document = guide(&format!("$ echo a⏎{opener}⏎echo b⏎exit⏎echo c"));
        assert_eq!(
            scripts(&document),
            ["echo a\n", &format!("{opener}\n"), "echo b\n", "exit\n", "echo c\n"]
        );
        assert_eq!((document.shells[0].kind, document.shells[0].command.as_str()), (kind, opener));
        let passages = Vec::from_iter(document.steps.iter().map(|step| step.passage));
        assert_eq!(passages, [None, Some(Passage::Opens(0)), None, Some(Passage::Leaves(0)), None]);
        let hosts = Vec::from_iter(document.steps.iter().map(|step| step.host.as_deref()));
        assert_eq!(hosts, [None, label, label, label, None]);
    }
    assert_eq!(guide("$ if true; then⏎  bash⏎fi⏎test -f a || exit⏎bash a.sh").steps.len(), 1);
}
