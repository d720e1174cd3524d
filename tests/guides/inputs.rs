//! Finding inputs, and keeping their values text. Bash itself is the judge of the quoting.

use std::collections::BTreeMap;
use std::process::Command;

use mdstep::document::{Document, Filled, InputValue};

use crate::support::Output;
use crate::{fence, sh};

/// Each prints `<it>` between brackets. `ssh` here is a function that does what sshd does.
pub const PLACES: [&str; 21] = [
    "printf %s [<it>]",
    "printf %s '[<it>]'",
    "printf %s \"[<it>]\"",
    "printf %s $'[<it>]'",
    "e=; printf %s \"[$e<it>]\"",
    "e=; printf %s [$e<it>]",
    "printf %s \"[${unset:-<it>}]\"",
    "printf %s \"$(printf %s '[<it>]')\"",
    "x=`printf %s \"[<it>]\"`; printf %s \"$x\"",
    "cat <<END\n[\n<it>\n]\nEND",
    "cat <<'END'\n[\n<it>\n]\nEND",
    "cat <<END\n$(printf %s [<it>])\nEND",
    "sh -c 'printf %s [<it>]'",
    "env bash -ec \"printf %s '[<it>]'\"",
    "sh -c 'sh -c \"printf %s [<it>]\"'",
    "eval printf %s [<it>]",
    "builtin eval printf %s [<it>]",
    "ssh -p 22 db1 printf %s [<it>]",
    "ssh -p 22 db1 'printf %s \"[<it>]\"'",
    "bash <<END\nprintf %s \"[<it>]\"\nEND",
    "cat <<'END' | sh -s\nx=$0; printf %s [<it>]\nEND",
];

fn fill(
    document: &Document,
    step: usize,
    name: &str,
    text: &str,
    secret: bool,
) -> mdstep::error::Result<Filled> {
    document.fill(
        &document.steps[step],
        &BTreeMap::from([(name.to_owned(), InputValue { text: text.to_owned(), secret })]),
    )
}

#[track_caller]
pub fn assert_stays_text(place: &str, value: &str, secret: bool) {
    let filled = fill(&sh(place), 0, "it", value, secret).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let mut bash = Command::new("bash");
    bash.arg("-c")
        .arg(format!("ssh() {{ shift 3; sh -c \"$*\"; }}\n{}", filled.script))
        .envs(filled.secrets.clone())
        .current_dir(&folder);
    let printed = Output::of(&mut bash, "").stdout;
    let expected = if place.contains("[\n") { format!("[\n{value}\n]") } else { format!("[{value}]") };
    assert_eq!(printed.trim_end_matches('\n'), expected, "{filled:?}");
}

#[test]
fn a_value_stays_text_in_every_quoting() {
    for place in PLACES {
        for value in [
            "plain",
            "",
            "a  b; echo $(echo x) `echo y` $HOME \\n \\ \"q\" 'r' * {a,b} } #",
            "x\nEND\necho y\\",
            "日本語'",
        ] {
            assert_stays_text(place, value, false);
            assert_stays_text(place, value, true);
        }
    }
}

#[test]
fn a_secret_is_never_in_the_script() {
    for place in PLACES {
        assert!(!fill(&sh(place), 0, "it", "hunter2", true).unwrap().script.contains("hunter2"), "{place}");
    }
}

#[test]
fn arithmetic_takes_only_a_number() {
    let document = sh("echo $(( <count> + 1 ))");
    assert_eq!(fill(&document, 0, "count", "41", false).unwrap().script, "echo $(( 41 + 1 ))\n");
    assert!(fill(&document, 0, "count", "a[$(echo x)]", false).is_err());
}

#[test]
fn a_program_gets_a_string_literal() {
    let filled = |info, body, secret| {
        fill(&Document::parse(fence(info, body)), 0, "it", "a\"'#{$b}\n", secret).unwrap().script
    };
    assert_eq!(filled("python", "print(f'<it>', 1 <it> 2)", false), "print(f'a\"\\'#{{$b}}\\n', 1 <it> 2)\n");
    assert_eq!(filled("js", "log(`<it>`)", false), "log(`a\"'#{\\$b}\\n`)\n");
    assert_eq!(filled("ruby", "puts \"<it>\"", false), "puts \"a\\\"'\\#{$b}\\n\"\n");
    assert_eq!(filled("js", "log('<it>')", true), "log('' + process.env.MDSTEP_SECRET_IT + '')\n");
}

#[test]
fn placeholders_are_told_from_syntax() {
    let inputs = |body: &str| sh(body).steps[0].inputs.join("|");
    assert_eq!(inputs("cp <old file> https://<host>/<ユーザー名>.git # <not>"), "old file|host|ユーザー名");
    assert_eq!(
        inputs("a YOUR_API_KEY app-X.Y.Z /path/to/key {{ env }} {{< param tag >}}"),
        "YOUR_API_KEY|X.Y.Z|/path/to/key|env|tag"
    );
    assert_eq!(inputs("U=CHANGEME\nP='CHANGEME'"), "CHANGEME|P");
    assert_eq!(inputs("curl <host>:<port>/a <a>_<b>"), "host|port|a|b");
    let syntax = [
        "sort <in >out",
        "sort <in>out",
        "cat <in 2>/dev/null",
        "diff <(a) <(b) >c",
        "cat <<E>f\nE",
        "echo '<a>x</a><br>'",
        "grep '\\<a\\>'",
        "git commit --author 'A <a@example.com>'",
        "cat <<E\n#include <stdio.h>\nvector<int> v;\nE",
        "echo $((a<b&&c>d))",
        "mktemp XXXXXX",
        "v=xxxxxxxx",
        "YOUR_NAME=a; echo $YOUR_NAME",
        "sed 's/CHANGEME/x/' f",
        "a --format '{{.Name}}' {{.ID}}",
        "[[ a < b && c > d ]]",
        "awk '$1<max || $2>min'",
    ];
    for body in syntax {
        assert_eq!(inputs(body), "", "{body}");
    }
}

#[test]
fn the_parseable_script_keeps_every_offset() {
    assert_eq!(sh("cp <旧 file> b").steps[0].parseable_script(), "cp _____file_ b\n");
}

#[test]
fn exports_prompt_as_in_runme() {
    let document = Document::parse(
        fence("sh", "export API_TOKEN=Enter your token\nexport A=1 B\nexport C=\"two words\"")
            + &fence(r#"sh {"promptEnv":"yes"}"#, "export D=\"x y\"")
            + &fence("sh {promptEnv=no}", "export E=some words"),
    );
    let found: Vec<_> = document
        .inputs
        .iter()
        .map(|input| {
            (input.name.as_str(), input.description.as_deref(), input.default.as_deref(), input.secret)
        })
        .collect();
    assert_eq!(found, [("API_TOKEN", Some("Enter your token"), None, true), ("D", None, Some("x y"), false)]);
    assert!(
        fill(&document, 0, "API_TOKEN", "t", true)
            .unwrap()
            .script
            .starts_with("export API_TOKEN=\"${MDSTEP_SECRET_API_TOKEN}\"\nexport A=1 B\n")
    );
}

#[test]
fn a_given_value_beats_the_document() {
    let filled = |body: &str| fill(&sh(body), 0, "R", "a b", false).unwrap().script;
    assert_eq!(filled("export Q=1 R='x' # c\necho $R"), "export Q=1 R='a b' # c\necho $R\n");
    assert_eq!(filled("R=${R:-x}"), "export R='a b'\nR=${R:-x}\n");
    assert_eq!(filled("echo R=x"), "echo R=x\n");
}

#[test]
fn a_declared_input_does_not_undo_a_later_change() {
    let document = Document::parse(format!(
        "---\ninputs:\n  - name: R\n    choices: [a, b]\n---\n{}{}",
        fence("sh", "R=$R-1"),
        fence("sh", "echo $R")
    ));
    assert_eq!(document.inputs[0].choices, ["a", "b"]);
    let script = [0, 1].map(|step| fill(&document, step, "R", "a", false).unwrap().script).concat();
    assert_eq!(Output::of(Command::new("bash").args(["-c", &script]), "").stdout, "a-1\n");
}
