//! Profiles, and the user's and the project's policy files.

use crate::support::{Workspace, guide};

fn risk(workspace: &Workspace, script: &str, flags: &[&str]) -> String {
    workspace.write("setup.md", guide(&[script]));
    let output = workspace.mdstep(&[&["audit", "setup.md", "--format", "json"], flags].concat());
    output.json()["files"][0]["risk"].as_str().unwrap().to_owned()
}

#[test]
fn each_profile_blocks_more() {
    let workspace = Workspace::default();
    for (script, expected) in [
        ("env sudo ls", ["medium", "blocked", "blocked"]),
        ("curl -s https://example.com | sh", ["high", "blocked", "blocked"]),
        ("ls | xargs /bin/rm", ["high", "high", "blocked"]),
        ("echo $(curl https://example.com)", ["medium", "medium", "blocked"]),
        ("echo a >> /tmp/../etc/motd", ["medium", "medium", "blocked"]),
        ("echo a > $HOME/note", ["medium", "medium", "blocked"]),
        ("echo rm sudo 2> /dev/null | sort > out", ["medium", "medium", "medium"]),
    ] {
        let found =
            ["runbook", "strict", "solve"].map(|profile| risk(&workspace, script, &["--profile", profile]));
        assert_eq!(found, expected, "{script}");
    }
}

#[test]
fn a_command_policy_replaces_only_what_the_profile_adds() {
    let workspace = Workspace::default();
    workspace.write(
        "policy.json",
        r#"{"blockedCommands":[{"name":"awk","reason":"Not here."}], "blockRecursiveBackgroundFunctions":false,
            "blockedRedirectionTargets":[{"prefix":"/srv/","reason":"Shared."}]}"#,
    );
    for (script, expected) in [
        ("awk 1", "blocked"),
        ("ls > /srv/a", "blocked"),
        ("sudo rm a", "high"),
        ("rm -rf /", "blocked"),
        ("f() { f | f & }; f", "blocked"),
    ] {
        assert_eq!(
            risk(&workspace, script, &["--profile", "solve", "--command-policy", "policy.json"]),
            expected,
            "{script}"
        );
    }
}

#[test]
fn the_user_may_lower_a_level() {
    let workspace = Workspace::default();
    workspace
        .write(workspace.home.join(".config/mdstep/config.toml"), "[rules]\ndelete-files = \"medium\"\n");
    assert_eq!(risk(&workspace, "rm a", &[]), "medium");
    assert_eq!(risk(&workspace, "rm -rf /", &[]), "blocked");
}

#[test]
fn a_project_can_only_tighten_until_it_is_trusted() {
    let workspace = Workspace::with_guide(&guide(&["rm a"]));
    workspace.write(".mdstep.toml", "[rules]\npower-off = \"blocked\"\ndelete-files = \"low\"\n");
    workspace.mdstep(&["audit", "setup.md"]).exits(3).says(".mdstep.toml:3: ignored").says("mdstep trust");
    assert_eq!(risk(&workspace, "reboot", &[]), "blocked");
    workspace.mdstep(&["trust"]).exits(0);
    assert_eq!(risk(&workspace, "rm a", &[]), "low");
}

#[test]
fn a_projects_own_rule_adds_and_never_hides() {
    let workspace = Workspace::default();
    let rule = |name: &str, risk: &str, pattern: &str| {
        format!(
            "[[rule]]\nname = \"{name}\"\nrisk = \"{risk}\"\nmessage = \"Ships to customers.\"\ncommands = [\"{pattern}\"]\n"
        )
    };
    let rules = [
        rule("ship", "blocked", "shipit deploy --env=prod*"),
        rule("a", "low", "git"),
        rule("b", "low", "acme"),
    ];
    workspace.write(".mdstep.toml", rules.concat());
    assert_eq!(risk(&workspace, "sudo ./bin/shipit -v deploy --env production", &[]), "blocked");
    assert_eq!(risk(&workspace, "shipit deploy --env=test", &[]), "medium");
    assert_eq!(risk(&workspace, "git push -f", &[]), "high");
    assert_eq!(risk(&workspace, "acme destroy", &[]), "high");
    assert!(workspace.mdstep(&["explain", "ship"]).exits(0).stdout.contains("Ships to customers."));
}

#[test]
fn regular_expressions_match_commands_whatever_their_case() {
    let workspace = Workspace::default();
    workspace.write(
        "dangerous_patterns.txt",
        "\u{feff}# ours\r\n\r\nshipit\\s+now ### Ships at once\r\ncat .*\\| *lpr\r\n",
    );
    for (script, expected) in [
        ("SHIPIT  now", "high"),
        ("sh -c 'ship'\"it\"' now'", "high"),
        ("cat a | lpr", "high"),
        ("ls # shipit now", "low"),
    ] {
        assert_eq!(risk(&workspace, script, &[]), expected, "{script}");
    }
}

#[test]
fn a_bad_policy_is_an_error_with_its_line() {
    for (file, text, expected) in [
        (
            "dangerous_patterns.txt",
            "# ours\n(open###Broken\n",
            "dangerous_patterns.txt:2: the regular expression",
        ),
        (".mdstep.toml", "[rules]\n\ndelete-file = \"high\"\n", ".mdstep.toml:3: there is no rule named"),
        (".mdstep.toml", "[rules]\ndelete-files = \"severe\"\n", ".mdstep.toml:2: "),
        (
            ".mdstep.toml",
            "\n[[rule]]\nname = \"wipe-root\"\nrisk = \"low\"\nmessage = \"\"\n",
            ".mdstep.toml:2: there is already",
        ),
        (
            ".mdstep.toml",
            "[[rule]]\nname = \"a\"\nrisk = \"high\"\nmessage = \"\"\ncommands = [\"a <disc>\"]\n",
            "no class of paths",
        ),
        ("policy.json", "{\n\"blockedCommand\": []}", "policy.json:2: unknown field"),
        ("policy.json", "[]", "policy.json:1: "),
        ("policy.json", "", "policy.json:1: "),
    ] {
        let workspace = Workspace::with_guide(&guide(&["ls"]));
        workspace.write("policy.json", "{}");
        workspace.write(file, text);
        workspace
            .mdstep(&["audit", "setup.md", "--command-policy", "policy.json"])
            .exits(2)
            .says(expected)
            .prints("");
    }
}

#[test]
fn an_entry_is_honoured_however_it_is_written() {
    let workspace = Workspace::default();
    let command = |name: &str| format!(r#"{{"blockedCommands":[{{"name":"{name}"}}]}}"#);
    let target = |prefix: &str| format!(r#"{{"blockedRedirectionTargets":[{{"prefix":"{prefix}"}}]}}"#);
    for (policy, blocked, allowed) in [
        (command("/usr/bin/touch"), "touch a", "echo touch"),
        (command(" touch x "), "/bin/touch -c x", "touch y"),
        (command("docker-compose up"), "docker compose -f a.yml up", "docker-compose ps"),
        (command("sudo mkdir -p"), "sudo -u app mkdir -p a", "mkdir -p a"),
        (command("sudo -i"), "sudo -i ls", "sudo sed -i d a"),
        (command("export"), "export A=1", "A=1"),
        (target("${HOME}/notes/*"), "ls > ~/notes/a", "ls > ~/a"),
        (target("/srv//a/../b/"), "ls > /srv/b/c", "ls > /srv/a/c"),
        (target("./out"), "ls > out/a", "ls > a"),
        (target("/dev/null"), "ls 2> /dev/null", "ls"),
    ] {
        workspace.write("policy.json", &policy);
        let found = [blocked, allowed]
            .map(|script| risk(&workspace, script, &["--command-policy", "policy.json"]) == "blocked");
        assert_eq!(found, [true, false], "{policy}");
    }
    for (pattern, script) in [
        ("cat <secret>", "cat ~/.netrc"),
        ("bash -x", "bash -x a"),
        ("@sql GRANT", "psql -c 'grant a to b'"),
        ("ls a ...", "ls a b"),
    ] {
        workspace.write(
            ".mdstep.toml",
            format!("[[rule]]\nname = 'a'\nrisk = 'blocked'\nmessage = 'No.'\ncommands = ['{pattern}']\n"),
        );
        assert_eq!(risk(&workspace, script, &[]), "blocked", "{pattern}");
    }
}

#[test]
fn an_entry_that_can_never_match_is_an_error() {
    let workspace = Workspace::with_guide(&guide(&["ls"]));
    let names =
        ["for", "curl | sh", "A=1", "echo 'a'", "@postgres drop", "ls $ a", "mkfs*", "touch;", "touch x; ls"];
    let commands = names.map(|name| format!(r#"{{"blockedCommands":[{{"name":"{name}"}}]}}"#));
    let targets = ["/home/*/notes", "$OUT/"]
        .map(|prefix| format!(r#"{{"blockedRedirectionTargets":[{{"prefix":"{prefix}"}}]}}"#));
    for policy in commands.iter().chain(&targets) {
        workspace.write("policy.json", policy);
        workspace
            .mdstep(&["audit", "setup.md", "--command-policy", "policy.json"])
            .exits(2)
            .says("policy.json: the p");
    }
}
