//! `mdstep list`, and files however they were saved.

use mdstep::document::decode;
use serde_json::json;

use crate::support::Workspace;

const GUIDE: &str = "# 準備の手順\n\n作業用のフォルダを作成して、内容を確認します。\n\n```console\n$ ls <フォルダ>\na\n```\n\n```fish\nls\n```\n";

fn saved_forms() -> Vec<Vec<u8>> {
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let marked = format!("\u{feff}{}", GUIDE.replace('\n', "\r\n"));
    vec![
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        GUIDE.replace('\n', "\r").into_bytes(),
        marked.into_bytes(),
    ]
}

#[test]
fn json_has_the_promised_fields() {
    let mut listed =
        Workspace::with_guide(GUIDE).mdstep(&["list", "setup.md", "--format", "json"]).exits(0).json();
    assert!(listed["steps"][0]["id"].take().is_string());
    let step = json!({
        "id": null, "number": 1, "name": "準備の手順", "line": 5, "language": "console", "script": "ls <フォルダ>\n", "runAll": true,
        "skipReason": null, "risk": "low", "inputs": ["フォルダ"], "host": null, "tabs": [], "tags": [],
        "role": "command", "route": "run", "reason": null, "evidence": ["it is tagged as shell", "it has a shell's prompt"],
    });
    let left_out =
        json!({ "line": 10, "language": "fish", "reason": "it is fish, which never goes to bash" });
    assert_eq!(listed, json!({ "version": 1, "steps": [step], "leftOut": [left_out] }));
}

#[test]
fn text_shows_steps_and_what_is_left_out() {
    let expected = "\
Step   Line  Risk     Name        Command
   1      5  low      準備の手順  ls <フォルダ>
                        inputs: フォルダ

Not steps:
  line 10: it is fish, which never goes to bash
";
    Workspace::with_guide(GUIDE).mdstep(&["list", "setup.md"]).exits(0).prints(expected);
}

#[test]
fn control_characters_are_spelt_out() {
    let output = Workspace::with_guide("# a\x1b[2J\n```sh\necho \x1b[2J\n```\n")
        .mdstep(&["list", "setup.md"])
        .exits(0);
    assert!(output.stdout.contains("<U+001B>") && !output.stdout.contains('\x1b'));
}

#[test]
fn every_way_of_saving_lists_the_same_and_writes_back_the_same() {
    let workspace = Workspace::with_guide(GUIDE);
    let clean = workspace.mdstep(&["list", "setup.md", "--format", "json"]).stdout;
    for bytes in saved_forms() {
        workspace.write("手順 1.md", &bytes);
        workspace.mdstep(&["list", "手順 1.md", "--format", "json"]).exits(0).prints(&clean);
        let decoded = decode(&bytes).unwrap();
        assert_eq!(decoded.encode(&decoded.text).unwrap(), bytes);
    }
}

#[test]
fn a_file_that_cannot_be_listed_gets_one_line() {
    let workspace = Workspace::with_guide("Only prose.\n");
    workspace.write("binary.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    workspace.write("wide.md", b"\xff\xfe\0\0a\0\0\0");
    workspace.write("damaged.md", [GUIDE.as_bytes(), b"\xff"].concat());
    let faults = [
        ("binary.md", 2, "binary"),
        ("wide.md", 2, "UTF-32"),
        ("damaged.md", 2, "line 13"),
        ("none.md", 2, "no such file"),
        ("setup.md", 0, "no steps"),
    ];
    for (file, code, cause) in faults {
        assert_eq!(
            workspace.mdstep(&["list", file]).exits(code).prints("").says(cause).stderr.lines().count(),
            1
        );
    }
}
