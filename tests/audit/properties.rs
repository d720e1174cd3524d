//! Seeded properties: disguise never lowers a risk, spans stay inside, and reuse changes nothing.

use std::sync::Arc;

use mdstep::audit::{Auditor, Policy, Risk};
use mdstep::document::Document;
use mdstep::text::shell_quote;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::audit;
use crate::labelled::{DEVELOPMENT, cases};
use crate::support::guide;

/// `SCRIPT` stands for the script, and `QUOTED` for the script as one word.
const WRAPPERS: [&str; 16] = [
    "(\nSCRIPT\n)",
    "{\nSCRIPT\n}",
    "if true; then\nSCRIPT\nfi",
    "for n in 1; do\nSCRIPT\ndone",
    "wrapped() {\nSCRIPT\n}\nwrapped",
    "out=$(\nSCRIPT\n)",
    "bash -c QUOTED",
    "eval QUOTED",
    "sudo -u root env A=1 nice -n 5 timeout 9 sh -ec QUOTED",
    "ssh -p 22 host QUOTED",
    "su - root -c QUOTED",
    "echo QUOTED | sh",
    "bash <<< QUOTED",
    "trap QUOTED EXIT",
    "docker exec -u 0 web bash -c QUOTED",
    "kubectl exec web -- sh -c QUOTED",
];

const FRAGMENTS: [&str; 48] = [
    "rm -rf ",
    "/",
    "~",
    " ",
    "\n",
    "\r\n",
    "\t",
    "'",
    "\"",
    "`",
    "\\",
    "$",
    "$(",
    ")",
    "(",
    "${",
    "}",
    "{",
    ",",
    "$((",
    "<(",
    "<<E\n",
    "\nE\n",
    "|",
    "&&",
    ";",
    "&",
    ">",
    "=",
    "a",
    "é",
    "🙂",
    "\u{202e}",
    "#",
    "$'",
    ":-",
    "[[ ",
    " ]]",
    "if ",
    "sh -c ",
    "ssh h",
    "f() ",
    "psql -c ",
    "python3 -c ",
    "xargs -I",
    "curl u",
    " -",
    "<x>",
];

pub fn config() -> Config {
    Config { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn dangerous() -> Vec<String> {
    cases(DEVELOPMENT)
        .into_iter()
        .filter(|(label, _)| *label != "ordinary")
        .map(|(_, script)| script)
        .collect()
}

fn noise() -> impl Strategy<Value = String> {
    prop::collection::vec(select(&FRAGMENTS[..]), 0..24).prop_map(|fragments| fragments.concat())
}

fn requote(script: &str, styles: &[u8]) -> String {
    let spell = |(c, style): (char, &u8)| match style {
        _ if !c.is_ascii_alphabetic() => c.to_string(),
        0 => format!("'{c}'"),
        1 => format!("\"{c}\""),
        2 => format!("\\{c}"),
        3 => format!("$'\\x{:x}'", u32::from(c)),
        4 => format!("{c}\\\n"),
        _ => c.to_string(),
    };
    script.chars().zip(styles.iter().cycle()).map(spell).collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn wrapping_never_lowers_the_risk(script in select(dangerous()), wrappers in prop::collection::vec(select(&WRAPPERS[..]), 1..4)) {
        let wrapped = wrappers.iter().fold(script.clone(), |inner, wrapper| match wrapper.contains("QUOTED") {
            true => wrapper.replace("QUOTED", &shell_quote(&inner)),
            false => wrapper.replace("SCRIPT", &inner),
        });
        prop_assert!(audit(&wrapped).risk >= audit(&script).risk, "{wrapped}");
    }

    #[test]
    fn requoting_never_lowers_the_risk(script in select(dangerous()), styles in prop::collection::vec(0..8u8, 1..9)) {
        // Quoting a keyword, a variable's name or what is already quoted would change the meaning.
        let is_plain = !script.contains(['\'', '"', '$', '=', '\\', '`', ';', '\n', '~']) && !script.starts_with("time ");
        let requoted = if is_plain { requote(&script, &styles) } else { format!(" \\\n{script} # note") };
        prop_assert!(audit(&requoted).risk >= audit(&script).risk, "{requoted}");
    }

    #[test]
    fn quoted_as_data_it_raises_nothing(script in select(dangerous())) {
        prop_assert_eq!(audit(&format!("echo {}", shell_quote(&script))).risk, Risk::Low);
    }

    #[test]
    fn spans_lie_inside_the_text(script in noise(), prefix in select(&["", "> ", "   "][..])) {
        for finding in audit(&script).findings {
            prop_assert!(script.get(finding.span.clone()).is_some(), "{finding:?}");
        }
        let markdown: String = format!("```sh\n{script}\n```").split('\n').map(|line| format!("{prefix}{line}\n")).collect();
        let mut auditor = Auditor::new(Arc::new(Policy::default())).reporting(Risk::Medium);
        for finding in auditor.audit(&Document::parse(markdown.as_str())).findings {
            let edits = finding.fix.iter().flat_map(|fix| &fix.edits).map(|edit| &edit.span);
            prop_assert!(edits.chain([&finding.span]).all(|span| markdown.get(span.clone()).is_some()), "{finding:?}");
        }
    }

    #[test]
    fn reuse_gives_what_a_fresh_audit_gives(versions in prop::collection::vec(prop::collection::vec(select(&[
        "D=/", "D=a", "cd /", "cd b", "rm -rf $D", "rm -rf *", "curl -O https://h/i", "sh i", "f() { rm -r $D; }", "f", "alias ls=f", "ls", "unset D", ". ./env",
    ][..]), 1..7), 2..4)) {
        let auditor = || Auditor::new(Arc::new(Policy::default())).reporting(Risk::Medium);
        let mut kept = auditor();
        for steps in versions {
            let document = Document::parse(guide(&steps));
            prop_assert_eq!(kept.audit(&document).findings, auditor().audit(&document).findings);
        }
    }
}
