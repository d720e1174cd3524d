//! Inputs that the prose names, and hints that bash would accept as they are.

use mdstep::document::{Document, Input};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::Workspace;
use crate::support::terminal::Terminal;
use crate::{fence, sh};

fn after(prose: &str, script: &str) -> Document {
    Document::parse(format!("{prose}\n\n{}", fence("sh", script)))
}

/// For each step, its inputs.
fn inputs(document: &Document) -> Vec<String> {
    document.steps.iter().map(|step| step.inputs.join("|")).collect()
}

fn run(markdown: &str, values: &[&str]) -> crate::support::Output {
    let workspace = Workspace::default();
    workspace.write("guide.md", markdown);
    let flags = values.iter().flat_map(|value| ["--var", value]);
    workspace.mdstep(&["run", "guide.md", "--yes"].into_iter().chain(flags).collect::<Vec<_>>())
}

#[test]
fn every_cue_fits_its_examples() {
    let mut wrong = Vec::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/config/inputs")).unwrap() {
        let language: toml::Table = std::fs::read_to_string(file.unwrap().path()).unwrap().parse().unwrap();
        for cue in language["cue"].as_array().unwrap() {
            let holds = |input: Option<&Input>| match cue["means"].as_str().unwrap() {
                "request" => Some(input.is_some()),
                "optional" => input.map(|input| input.default.is_some()),
                _ => input.map(|input| input.secret),
            };
            for (key, expected) in [("yes", true), ("no", false)] {
                let examples = cue[key].as_array().unwrap();
                assert!(!examples.is_empty(), "{cue}");
                let fails = |example: &&toml::Value| {
                    holds(after(example.as_str().unwrap(), "echo Acme1").inputs.first()) != Some(expected)
                };
                wrong.extend(examples.iter().filter(fails).map(|example| format!("{key}: {example}")));
            }
        }
    }
    assert_eq!(wrong, Vec::<String>::new());
}

#[test]
fn the_sentence_is_the_question() {
    let workspace = Workspace::default();
    let prose = "> 1. Greet them. Replace `MyTeam` with the\n>    name of your team. Then wait.";
    workspace.write("guide.md", after(prose, "echo hello-from MyTeam").text);
    Terminal::start(&workspace, &["run", "guide.md"]).expect("Replace `MyTeam` with the name of your team.");
    let described = after("Replace `<id>` with your number.", "echo <id>");
    assert_eq!(described.inputs[0].description.as_deref(), Some("Replace `<id>` with your number."));
}

#[test]
fn a_requested_value_is_needed_and_reaches_later_steps() {
    let guide = format!(
        "# A\n\n{}## B\n\n{}Replace `acme` with your team.\n\n## C\n\n{}",
        fence("sh", "echo acme"),
        fence("sh", "echo acme"),
        fence("sh", "echo /srv/acme/x 'acme' acmes acme-cli # acme")
    );
    run(&guide, &[]).exits(2).says("--var acme=VALUE").prints("");
    run(&guide, &["acme=a; b"]).exits(0).prints("acme\na; b\n/srv/a; b/x a; b acmes acme-cli\n");
}

#[test]
fn an_everyday_word_is_replaced_only_next_to_its_sentence() {
    let step = fence("sh", "echo user 2 2>&1 1.2");
    let guide = format!("{step}Replace `user` and `2` with your own:\n\n{step}Then:\n\n{step}");
    run(&guide, &["user=me", "2=7"]).exits(0).prints("user 2 1.2\nme 7 1.2\nuser 2 1.2\n");
}

#[test]
fn an_optional_replacement_keeps_the_example() {
    let guide = after(
        "You can replace `~/src` with any folder.",
        "[ ~/src = \"$HOME/src\" ] && echo kept || echo ~/src",
    );
    run(&guide.text, &[]).exits(0).prints("kept\n");
    run(&guide.text, &["~/src=/opt"]).exits(0).prints("/opt\n");
    for no_value in ["PROJECT_ID", "{team}", "my-password"] {
        let document =
            after(&format!("You can replace `{no_value}` with yours."), &format!("echo {no_value}"));
        assert_eq!(document.inputs[0].default, None, "{no_value}");
    }
}

#[test]
fn a_named_variable_means_its_value() {
    let guide = after("Replace `ZONE` with your zone:", "export ZONE=\"east 1\"\necho \"$ZONE\" ${ZONE}");
    run(&guide.text, &["ZONE=west"]).exits(0).prints("west west\n");
    assert_eq!(inputs(&after("Replace `ZONE` with your zone:", "ZONE=$(hostname)\necho $ZONE")), [""]);
}

#[test]
fn programs_options_keys_and_patterns_are_not_replaced() {
    let spared = [
        ("Replace `docker` with your engine:", "sudo docker ps"),
        ("Replace `--fast` with your options:", "make --fast"),
        ("Replace `$ZONE` with your zone:", "echo $ZONE"),
        ("Replace `acme` with your team:", "sed -i \"s/acme/$TEAM/\" a.conf"),
        ("Replace `site.conf` with your settings:", "nano site.conf"),
        ("Change `server_name` to your domain:", "cat <<END\n  server_name example.com;\nEND"),
        ("`.env` は環境に合わせて変更してください。", "cp .env.example .env"),
    ];
    for (prose, script) in spared {
        assert_eq!(inputs(&after(prose, script)), [""], "{prose}");
    }
    let verbatim = format!("Replace `acme` with yours:\n\n{}", fence("sh {verbatim=true}", "echo acme"));
    assert_eq!(inputs(&Document::parse(verbatim)), [""]);
}

#[test]
fn hints_are_told_from_syntax() {
    let hints = [
        ("ssh -p [port number] root@[SERVER_IP] [ユーザー名]", "port number|SERVER_IP|ユーザー名"),
        (
            "A=\"[the old one]\"; curl \"https://[host name]/a\" '[your key]'",
            "the old one|host name|your key",
        ),
        ("ping YourNodeIP yourname www.yourdomain.com", "YourNodeIP|yourname|yourdomain.com"),
        ("ping 10.0.X.X x.x.x.x:80 me@192.168.1.xxx/24", "10.0.X.X|x.x.x.x|192.168.1.xxx"),
        (
            "ls ${your-name} \"${cluster-id}\" ${old file} {your-app}",
            "your-name|cluster-id|old file|your-app",
        ),
    ];
    for (script, expected) in hints {
        assert_eq!(inputs(&sh(script)), [expected]);
    }
    let syntax = [
        "[ a b ] || [[ ab cd ]]",
        "ls [a-z]* [A-Za-z] [0-9a-f] [ab]; tr -d '[a-z A-Z]'",
        "git commit -m '[skip ci]' -m \"Fix [the bug]\"",
        "echo ${list[first one]}; pip install pkg[dev-tools]",
        "cat <<END\n[profile name]\nhosts: [web-one]\nEND",
        "echo do it yourself, yours; YourKit=1; echo $yourName; docker pull yourls",
        "npm i a@1.x b@1.2.x; ping 10.0.0.1",
        "echo ${name-default} ${1-} ${HOST-localhost} ${a:-b-id} ${your_name} '${project-name}' {a,b}",
    ];
    for script in syntax {
        assert_eq!(inputs(&sh(script)), [""], "{script}");
    }
    let guide = fence("sh", "echo [port number] \"${your-name}\" [YOUR_HOST] 10.0.X.X");
    run(&guide, &["port-number=1", "your-name=a b", "YOUR_HOST=h", "10.0.X.X=::1"])
        .exits(0)
        .prints("1 a b h ::1\n");
}

#[test]
fn variables_that_share_a_hint_are_two_inputs() {
    let guide = fence("sh", "zone=\"<paste>\"; bucket=<paste>\necho $zone $bucket")
        + &fence("sh", "bucket=<paste>\nZONE=<paste>\necho $ZONE $bucket");
    run(&guide, &["zone=a"]).exits(2).says("--var bucket=VALUE");
    run(&guide, &["zone=a", "bucket=b"]).exits(0).prints("a b\na b\n");
    assert_eq!(inputs(&sh("ping <host>\nA=<host>\nB=<host>")), ["host|B"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_prose_gives_inputs_that_can_be_filled(
        prose in "(Replace |`ab`|`é b`|``| with yours|を置き換え|。|\\. |:|\n|\r\n|\n\n|- |> |# |§|\\*| and ){0,14}",
        script in "(ab|é b|\\[|\\]|\\$\\{|\\}|=|\"|'| |\n|your-|Your|10\\.|X\\.|X|<|>){0,14}",
    ) {
        let document = after(&prose, &format!("echo {script}"));
        let value = mdstep::document::InputValue { text: "v".to_owned(), secret: false };
        let values = document.inputs.iter().map(|input| (input.name.clone(), value.clone())).collect();
        for step in &document.steps {
            prop_assert_eq!(step.parseable_script().len(), step.script.len());
            prop_assert!(step.inputs.iter().all(|name| document.input(name).is_some()));
            prop_assert!(document.fill(step, &values).is_ok());
        }
    }
}
