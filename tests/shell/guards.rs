//! The guards that are added to a step: every shape of script gets them, and they change nothing that it does.

use std::process::Command;

use mdstep::shell::with_guards;
use proptest::prelude::*;

const COMMANDS: [&str; 12] = [
    "echo a",
    "echo \"$? b\"",
    "false",
    "[[ a == b ]]",
    "((n += 1))",
    "x=$(echo c | cat)",
    "x=",
    "declare -a list=(1 2)",
    "echo ')' '}' \\\n  \"# ;\" 2>&1",
    ">/dev/null echo d",
    "sh -c 'exit 3'",
    "for i in 1; do break; done",
];

/// `A` and `B` stand for commands.
const SHAPES: [&str; 21] = [
    "{ A && B; }",
    "{ A ||\n B; }",
    "(A | { cat; B; })",
    "{ ! A; }",
    "( A )",
    "( # a comment (\n\n A # )\n B\n)",
    "( (true; A) )",
    "( A; cat <<END\n) $?\nEND\n)",
    "{ # {\n A\n # }\n B\n}",
    "{ A; } 2>&1 </dev/null",
    "{ cat <<END | cat && true\n} done\nEND\nA\n}",
    "if A; then B; else A; fi",
    "if false; then :; elif A\nthen\n B # fi\nfi",
    "for i in 1 2; do A; done",
    "for ((j = 0; j < 1; j++)); do A; continue; done",
    "while read -r line; do A; done <<<x",
    "until true; do A; done",
    "case a in (b) A;; a | c) B ;; esac",
    "{ f() { A; return $?; }; f; }",
    "{ function g { (A); }\n g; }",
    "{ { A; } & wait $!; }",
];

fn scripts() -> impl Strategy<Value = String> {
    let command = prop::sample::select(&COMMANDS[..]).prop_map(String::from);
    let nested = command.prop_recursive(3, 8, 2, |inner| {
        (prop::sample::select(&SHAPES[..]), inner.clone(), inner).prop_map(|(shape, a, b)| {
            shape.split('A').map(|part| part.replace('B', &b)).collect::<Vec<_>>().join(&a)
        })
    });
    let joint = prop::sample::select(&["\n", "; ", " && ", " || ", " # why\n"][..]);
    (nested.clone(), joint, nested).prop_map(|(a, joint, b)| format!("{a}{joint}{b}\n"))
}

/// Outside the driver, a guard only passes the status on.
fn outcome(script: &str) -> (Option<i32>, String, String) {
    let bash = std::env::var_os("MDSTEP_BASH_PATH").unwrap_or("bash".into());
    let output = Command::new(bash).args(["-c", script]).env_remove("BASH_ENV").output().unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 100, ..crate::seeded() })]

    #[test]
    fn guards_fit_every_shape_and_change_nothing(script in scripts()) {
        let guarded = with_guards(&script);
        prop_assert!(guarded.is_some(), "{script}");
        let guarded = guarded.unwrap();
        prop_assert_eq!(outcome(&guarded), outcome(&script), "{}\n{}", script, guarded);
    }
}
