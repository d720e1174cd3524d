//! The rules that turn a formatted page into records.

use mdstep::knowledge::man::{Profile, records_of};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const PAGE: &str = "\
TOOL(1)                    Manual                    TOOL(1)

N\u{8}NAME
       tool - arrange things

SYNOPSIS
       tool [OPTION]...

OPTIONS
   Ordering
       -k, --key=KEY
              order by a key

              that may be a range

       -h, --human
              read sizes such as 2K

       -V, --version-sort
              order by version

       -e SCRIPT
       --expression=SCRIPT
              run a script

       -z     end lines with NUL

       --wide print in many more columns than usual

       \u{2212}q
           say nothing

       -q, --quiet
              the same

       -k is needed when the input has no header at all.

       --help display this help and exit

       -v     print the version and exit

       -D, --debug
              annotate the run

       --usage
              give a short message

AUTHOR
       Written by the tool's makers.

SEE ALSO
       -x     other(1)

Tool 1.0                                             TOOL(1)
";

#[test]
fn there_is_one_record_for_each_useful_option() {
    let records = records_of("tool", "1", PAGE, Profile::Shellgei);
    let summaries: Vec<String> = records.iter().map(|record| record.summary()).collect();
    let expected = [
        "tool: tool - arrange things",
        "tool -k, --key=KEY: order by a key that may be a range",
        "tool -h, --human: read sizes such as 2K",
        "tool -V, --version-sort: order by version",
        "tool -e SCRIPT, --expression=SCRIPT: run a script",
        "tool -z: end lines with NUL",
        "tool --wide: print in many more columns than usual",
        "tool -q, --quiet: say nothing the same",
    ];
    assert_eq!(summaries, expected);
    assert_eq!(records[1].id, "man:tool:1:-k");
}

#[test]
fn the_all_profile_keeps_everything() {
    let text: String =
        records_of("tool", "1", PAGE, Profile::All).iter().map(|record| record.summary()).collect();
    for part in ["--help", "--debug", "makers", "other(1)", "[OPTION]", "-k is needed"] {
        assert!(text.contains(part), "no {part} in {text}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_page_gives_records_with_text_and_their_own_ids(page in "(( {0,9}(-|--|-W )?[a-cあ\u{8},= \t]{0,9})\n){0,30}") {
        let records = records_of("tool", "1", &page, Profile::All);
        let ids: std::collections::HashSet<_> = records.iter().map(|record| &record.id).collect();
        prop_assert_eq!(ids.len(), records.len());
        prop_assert!(records.iter().all(|record| !record.text.trim().is_empty()));
    }
}

#[test]
fn what_only_looks_like_an_option_is_none() {
    let page = "\
NAME
       tool - cut things

OPTIONS
       -n name  |  -name name
              Names it.

       -c        Reads a string.

       --norc Do not read the usual file.

       -perm mode
              Exactly these bits.

       -perm -mode
              All of these bits.

       N-M    from N to M

       -M     from the first to M

       +x     for more than x

       -x     for less than x

RETURN VALUES
       -1     it is not supported
";
    let records = records_of("tool", "1", page, Profile::Shellgei);
    let options: Vec<&str> = records.iter().filter_map(|record| record.option.as_deref()).collect();
    assert_eq!(options, ["-n name, -name name", "-c", "--norc", "-perm mode"]);
}

#[test]
fn a_page_about_several_commands_keeps_their_options_apart() {
    let page = "\
NAME
       tool - do many things

COMMANDS
       read [-a name] [-r]
              Reads a line.
              -a name
                     Fills an array.

       unalias [-a] [name ...]
              Removes aliases.
              -a     Removes them all.

       Files can be tested too.

CONDITIONAL EXPRESSIONS
       -a file
              it exists

       INTEGER1 -eq INTEGER2
              the two are equal
";
    let records = records_of("tool", "1", page, Profile::Shellgei);
    let summaries = Vec::from_iter(records[1..].iter().map(|record| (record.id.as_str(), record.summary())));
    let expected = [
        ("man:tool:1:read:-a", "tool read -a name: Fills an array."),
        ("man:tool:1:unalias:-a", "tool unalias -a: Removes them all."),
        ("man:tool:1:test:-a", "tool test -a file: it exists"),
        ("man:tool:1:test:-eq", "tool test INTEGER1 -eq INTEGER2: the two are equal"),
    ];
    assert_eq!(summaries, expected.map(|(id, summary)| (id, summary.to_owned())));
}

#[test]
fn pages_are_formatted_at_a_width_that_mandoc_takes() {
    use std::os::unix::fs::PermissionsExt;

    let workspace = crate::support::Workspace::default();
    let pages = workspace.write("man/man1/tool.1", PAGE).ancestors().nth(2).unwrap().display().to_string();
    let macos_man = r#"[ "$MANWIDTH" -le 1000 ] || { echo "mandoc: -O width=$MANWIDTH: too large" >&2; exit 5; }; cat "$1""#;
    for (name, script) in [("bin/man", macos_man), ("bin/manpath", r#"echo "$MANPATH""#)] {
        let program = workspace.write(name, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(program, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", workspace.path("bin").display(), std::env::var("PATH").unwrap());
    let workspace = workspace.env("MANPATH", pages).env("PATH", path);
    workspace.mdstep(&["knowledge", "man", "--commands", "tool", "--dataset", "out"]).exits(0);
    assert!(workspace.read("out").contains("order by a key"));
}
