//! What attributes and front matter say about where and how steps run.

use mdstep::document::{Document, Encoding, Severity, decode};

use crate::{codes, fence};

fn is_in_doubt(markdown: String) -> bool {
    let document = Document::parse(markdown);
    let is_in_doubt = document.steps[0].attributes.place_doubt.is_some();
    assert_eq!(is_in_doubt, document.problems.iter().any(|problem| problem.severity == Severity::Error));
    is_in_doubt
}

#[test]
fn a_slip_on_a_fence_puts_the_place_in_doubt() {
    for info in [
        r#"sh {"ssh":"db1",}"#,
        r#"sh {"SSH":"db1"}"#,
        r#"sh {"ssh":""}"#,
        r#"sh {"ssh":"db1""#,
        r#"sh {"sandbox":"docker"}"#,
        r#"sh {title="a ssh=db1}"#,
        "sh {ssh}",
        "sh {shh=db1}",
        "sh {ssh= name=a}",
        "sh {name=a, ssh: db1}",
        "sh {ssh=db1 ssh=db2}",
        "sh {cwd=my folder}",
        "sh working-directory=app",
    ] {
        assert!(is_in_doubt(fence(info, "ls")), "{info}");
    }
    for info in
        ["sh {ssh = db1}", "sh {cwd='my folder' always}", "sh {cmd=true}", "bash shell", "sh title=Bob's"]
    {
        assert!(!is_in_doubt(fence(info, "ls")), "{info}");
    }
}

#[test]
fn a_slip_in_front_matter_puts_every_place_in_doubt() {
    for front in [
        "---\nSSH: db1\n---\n",
        "---\nsandbx: docker\n---\n",
        "---\nssh:db1\n---\n",
        "---\nssh:\n---\n",
        "---\nssh:\n  host: db1\n---\n",
        "---\nSsh: [db1\n---\n",
        "---\ntitle: a\n\nssh: db1\n\n",
        "----\nssh: db1\n----\n",
        "<!-- Licence -->\n---\nssh: db1\n---\n",
    ] {
        assert!(is_in_doubt(format!("{front}{}", fence("sh", "ls"))), "{front}");
    }
    for front in ["---\nssr: false\nhost: Ann\nImage: a.png\n---\n", "---\ncwd:\n---\n", "---\n\nProse.\n\n"]
    {
        assert!(!is_in_doubt(format!("{front}{}", fence("sh", "ls"))), "{front}");
    }
}

#[test]
fn needs_and_selectors_find_the_same_step() {
    for name in ["install", "INSTALL", "1"] {
        let document = Document::parse(format!(
            "## Install\n{}## Use\n{}",
            fence("sh", "a"),
            fence(&format!("sh needs={name}"), "b")
        ));
        assert_eq!((codes(&document), document.find_step(name).unwrap()), (vec![], 0));
    }
}

#[test]
fn an_encoding_is_named_and_never_guessed() {
    for (name, text) in [("windows-1252", "echo £5\n"), ("shift_jis", "mkdir 表\n")] {
        let bytes = encoding_rs::Encoding::for_label(name.as_bytes()).unwrap().encode(text).0;
        assert!(decode(&bytes).unwrap_err().message.contains("line 1 is not valid UTF-8"));
        let decoded = name.parse::<Encoding>().unwrap().decode(&bytes).unwrap();
        assert_eq!((decoded.text.as_str(), decoded.encode(text).unwrap()), (text, bytes.to_vec()));
    }
}

#[test]
fn the_command_line_takes_the_encodings_name() {
    let workspace = crate::support::Workspace::default();
    workspace.write("setup.md", b"```sh\necho \xa35\n```\n");
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(2).says("--encoding");
    workspace.mdstep(&["run", "setup.md", "--yes", "--encoding", "windows-1252"]).exits(0).prints("£5\n");
    workspace.mdstep(&["audit", "setup.md", "--encoding", "windows-1252"]).exits(0);
    workspace.mdstep(&["list", "setup.md", "--encoding", "klingon"]).exits(2).says("no such encoding");
}
