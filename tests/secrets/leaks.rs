//! Each way of handling a password, searched for in everything that a run shows, stores or sends.

use serde_json::json;

use crate::support::lsp::{Editor, standard};
use crate::support::provider::{Provider, repair};
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};
use crate::{SECRET, everything_stored, run};

/// The steps, in which `§` is the secret. `kept` holds it, and every client is a function that does nothing.
fn assert_no_leak(scripts: &[&str]) {
    let clients = "mysql() { :; }; curl() { :; }; psql() { :; }; docker() { :; }; kubectl() { :; }";
    let steps: Vec<String> =
        [&[clients], scripts].concat().iter().map(|script| script.replace('§', SECRET)).collect();
    let mut steps: Vec<&str> = steps.iter().map(String::as_str).collect();
    // The run fails at its end, so that the journal stays and the model is shown the last steps.
    let failing = format!("{}\n(exit 3)", steps.pop().unwrap());
    steps.push(&failing);
    for (report, flag) in [("r.xml", "--yes"), ("r.md", "--yes"), ("r.json", "--repair")] {
        let provider = Provider::replying([json!({ "diagnosis": "", "script": "", "refusal": "No." })]);
        let workspace = provider.connect(Workspace::with_guide(&guide(&steps)));
        let workspace = workspace.env("INHERITED_URL", format!("amqp://app:{SECRET}-inherited@mq/"));
        workspace.write("kept", SECRET);
        workspace
            .write("settings.sh", format!("DATABASE_URL=postgres://app:{SECRET}@db/app\nDB_PW={SECRET}\n"));
        let mut args = vec!["--report", report];
        args.extend((flag != "--yes").then_some(flag));
        let output = run(&workspace, &args);
        assert!(workspace.read(report).contains("exit 3") || output.code == 3, "{output:?}");
        // A step that ends the shell is not repaired.
        let is_repaired = flag == "--repair" && !failing.contains("\nexit");
        assert_eq!(provider.chats().len(), usize::from(is_repaired), "{output:?}");
        let sent: String = provider.chats().iter().map(|chat| chat.prompt()).collect();
        let places = [
            ("output", output.stdout + &output.stderr),
            ("report", workspace.read(report)),
            ("data", everything_stored(&workspace)),
            ("request", sent),
        ];
        for (place, text) in places {
            let line = text.lines().find(|line| line.contains(SECRET) || line.contains(SECRET_IN_BASE64));
            assert_eq!(line, None, "in the {place} of {scripts:?}");
        }
    }
}

const SECRET_IN_BASE64: &str = "d2ludGVyLWhvcnNl";

#[test]
fn a_password_in_a_url() {
    assert_no_leak(&["URL=postgres://app:§@db/app", "echo $URL $INHERITED_URL; echo ${URL#*app:}"]);
    assert_no_leak(&["source settings.sh", "echo \"redis://:$(cat kept)@cache\"; echo $DATABASE_URL"]);
}

#[test]
fn a_credential_as_an_argument() {
    assert_no_leak(&[
        "mysql -p§1; mysql --password=§2; curl -u me:§3 x; curl -H 'Authorization: Bearer §4' x",
        "kubectl create secret generic s --from-literal=password=§5; psql -c \"ALTER ROLE a PASSWORD '§6'\"",
        "docker run -e 'MYSQL_ROOT_PASSWORD=§7' mysql",
    ]);
}

#[test]
fn an_assignment_anywhere() {
    assert_no_leak(&[
        "X=$(TOKEN=§1 printenv TOKEN); f() { local DBPASS=§2; }; DB_PW=§3 mysql",
        "echo \"DB_PASSWORD=§4\" >> app.env\ncat > app.yml <<EOF\npassword: §5\nEOF",
    ]);
}

#[test]
fn output_that_labels_its_own_secret() {
    assert_no_leak(&[
        "cat settings.sh\nprintf '{\"access_token\": \"%s\"}\\npassword: %s\\n' $(cat kept) $(cat kept)",
    ]);
    assert_no_leak(&["set -x\nDB_PW=$(cat kept)\nset +x"]);
}

#[test]
fn a_derived_value_and_a_huge_one() {
    assert_no_leak(&[
        "PASSWORD=$(cat kept)",
        "ENCODED=$(printf %s \"$PASSWORD\" | base64)",
        "SIGNING_KEY=$(printf %080000d 7; cat kept)",
        "echo $ENCODED",
    ]);
}

#[test]
fn a_repair_gets_the_real_values_back() {
    let checksum = "3f9a8c7e12d4b6a03f9a8c7e12d4b6a0";
    let provider = Provider::replying([repair("echo DB_PASSWORD=*** HIDDEN_1_VALUE > mended")]);
    let workspace =
        provider.connect(Workspace::with_guide(&guide(&[&format!("eco DB_PASSWORD={SECRET} {checksum}")])));
    run(&workspace, &["--repair"]).exits(0);
    let sent = provider.chats()[0].prompt();
    assert!(!sent.contains(SECRET) && !sent.contains(checksum), "{sent}");
    assert_eq!(workspace.read("mended"), format!("DB_PASSWORD={SECRET} {checksum}\n"));
}

#[test]
fn the_editors_output_document() {
    let markdown = guide(&[&format!("mysql() {{ :; }}; mysql -p{SECRET}\necho \"token: $(cat kept)\"")]);
    let mut editor = Editor::open_in(Workspace::default().env("AUTO_APPROVE", "1"), standard(), &markdown);
    editor.workspace.write("kept", "summer-mule");
    editor.click("Run", 1);
    let shown = editor.shows("✓ passed");
    assert!(shown.contains("-p***") && shown.contains("token: ***") && !shown.contains("mule"), "{shown}");
}

#[test]
fn a_value_that_one_step_computes_prints_and_drops() {
    assert_no_leak(&["TOKEN=$(cat kept)\necho $TOKEN\nunset TOKEN"]);
    assert_no_leak(&["source settings.sh\necho $DB_PW\nexit 3"]);
}

#[test]
fn what_is_typed_while_echo_is_off() {
    let steps = [
        "read -s -p 'First: ' A",
        "stty -echo; printf 'Second: '; B=$(head -n 1); stty echo",
        "echo \"[$A $B]\"; false",
    ];
    let workspace = Workspace::with_guide(&guide(&steps));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--yes"]);
    terminal.expect("First: ").answer("sesame").expect("Second: ").answer(SECRET).expect("[*** ***]");
    let stored = everything_stored(&workspace);
    assert!(!stored.contains("sesame") && !stored.contains(SECRET), "{stored}");
}

#[test]
fn a_trace_of_a_computed_credential() {
    assert_no_leak(&["set -x\nP=$(cat kept)\nmysql -p$P\nset +x"]);
}
