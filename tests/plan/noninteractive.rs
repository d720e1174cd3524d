//! The flags that keep commands from waiting, added on the parsed script.

use mdstep::syntax::noninteractive::edits;
use mdstep::text::apply;

/// In the expected text, `ENV` and `LOCK` stand for apt's two long additions.
const REWRITES: &[(&str, &str)] = &[
    ("apt install jq", "ENV apt install -y LOCK jq"),
    ("sudo -u root apt-get -t stable upgrade", "sudo -u root ENV apt-get -t stable upgrade -y LOCK"),
    (
        "apt-get update && apt-get -qy install jq",
        "ENV apt-get update -y LOCK && ENV apt-get -qy install LOCK jq",
    ),
    ("/usr/bin/apt remove --assume-no jq # 日本", "ENV /usr/bin/apt remove LOCK --assume-no jq # 日本"),
    ("timeout 60 apt install \\\n  jq", "timeout 60 env ENV apt install -y LOCK \\\n  jq"),
    ("xargs -n 1 sudo apt install <list", "xargs -n 1 sudo ENV apt install -y LOCK <list"),
    (
        "export ENV\napt install -y a\nsudo apt install -y b",
        "export ENV\napt install LOCK -y a\nsudo ENV apt install LOCK -y b",
    ),
    ("ENV sudo apt install -y a", "ENV sudo ENV apt install LOCK -y a"),
    ("sudo sh -c 'apt install jq'", "sudo sh -c 'ENV apt install -y LOCK jq'"),
    ("if ! command -v jq; then dnf install jq; fi", "if ! command -v jq; then dnf install -y jq; fi"),
    ("for p in a b; do yum remove \"$p\"; done", "for p in a b; do yum remove -y \"$p\"; done"),
    ("s=$(systemctl status ssh | head)", "s=$(systemctl --no-pager status ssh | head)"),
    ("sudo journalctl -u ssh", "sudo journalctl --no-pager -u ssh"),
    ("zypper in jq", "zypper --non-interactive in jq"),
    ("pacman -Syu jq", "pacman -Syu --noconfirm jq"),
    ("python3 -m pip uninstall six", "python3 -m pip uninstall -y six"),
    ("conda create -n x", "conda create -y -n x"),
    ("add-apt-repository ppa:a/b", "add-apt-repository -y ppa:a/b"),
];

const UNTOUCHED: &[&str] = &[
    "echo apt install jq",
    "echo 'sudo apt install jq'",
    "# apt install jq",
    "cat <<END\napt install jq\nEND",
    "apt list --installed",
    "apt search install",
    "apt-get --version",
    "command -v systemctl",
    "which apt; grep systemctl notes",
    "pacman -Ss jq; pacman -Qi jq",
    "pip install six",
    "sudo",
    "timeout 5",
    "python3 -m",
];

fn rewritten(script: &str) -> String {
    apply(script, &edits(script))
}

fn spelt_out(text: &str) -> String {
    text.replace("ENV", "DEBIAN_FRONTEND=noninteractive").replace("LOCK", "-o DPkg::Lock::Timeout=60")
}

#[test]
fn commands_that_may_wait_get_their_flags_once() {
    for (script, expected) in REWRITES {
        let once = rewritten(&spelt_out(script));
        assert_eq!(once, spelt_out(expected));
        assert_eq!(edits(&once), [], "{once}");
    }
}

#[test]
fn text_and_commands_that_only_read_are_left_alone() {
    for script in UNTOUCHED {
        assert_eq!(edits(script), [], "{script}");
    }
}

#[test]
fn a_half_typed_script_only_ever_gains_text() {
    for (script, _) in REWRITES {
        for (end, _) in script.char_indices() {
            let typed = &script[..end];
            let is_insertion =
                |edit: &mdstep::text::Edit| edit.span.is_empty() && typed.is_char_boundary(edit.span.end);
            assert!(edits(typed).iter().all(is_insertion), "{typed}");
        }
    }
}
