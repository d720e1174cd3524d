//! Statements for real database clients, and a whole onboarding guide.

use crate::support::{Output, Workspace};
use crate::{from_suite, workspace};

fn follow(workspace: &Workspace, guide: &str, flags: &[&str]) -> Output {
    workspace.write("setup.md", guide);
    workspace.mdstep(&[&["run", "setup.md", "--yes"], flags].concat())
}

fn blocks(opener: &str, blocks: &[&str]) -> String {
    let blocks: String = blocks.iter().map(|block| format!("```sql\n{block}\n```\n\n")).collect();
    format!("Open the client:\n\n```sh\n{opener}\n```\n\n{blocks}")
}

fn clients() -> [String; 2] {
    [
        "sqlite3 app.db".to_owned(),
        format!("psql -XAtq -h {} -U tester postgres", from_suite("MDSTEP_TEST_POSTGRES")),
    ]
}

#[test]
fn a_transaction_spans_blocks_and_a_value_stays_text() {
    for client in clients() {
        let statements = [
            "CREATE TABLE people (name text);",
            "BEGIN;\nINSERT INTO people VALUES ('gone');",
            "ROLLBACK;",
            "INSERT INTO people VALUES ('<your-name>');\nSELECT name FROM people",
        ];
        let guide = blocks(&client, &statements) + "```sh\necho after\n```\n";
        follow(&workspace(), &guide, &["--var", "your-name=O'Neil'); --"])
            .exits(0)
            .prints("O'Neil'); --\nafter\n");
    }
}

#[test]
fn the_first_error_stops_the_run_and_a_lost_transaction_is_not_taken_up() {
    for client in clients() {
        let (workspace, statements) =
            (workspace(), ["BEGIN;", "SELECT * FROM missing;\nSELECT 'unreached';"]);
        let guide = blocks(&client, &statements) + "```sh\ntouch later\n```\n";
        let output = follow(&workspace, &guide, &[]);
        assert!(
            output.code != 0 && output.stdout.contains("missing") && !output.stdout.contains("\nunreached"),
            "{output:?}"
        );
        assert!(follow(&workspace, &guide, &["--resume"]).exits(1).stdout.contains("The client has ended"));
        assert!(!workspace.has("later"));
    }
}

#[test]
fn statements_are_audited() {
    let workspace = workspace();
    follow(&workspace, &blocks("sqlite3 app.db", &["DROP TABLE no_such_table;"]), &["--max-risk", "medium"])
        .exits(3);
    assert!(!workspace.has("app.db"));
}

#[test]
fn an_interpreter_that_is_a_client_gets_its_statements() {
    for client in clients() {
        let guide = format!(
            "```sql {{\"interpreter\":\"{client}\"}}\nSELECT 6 * 7;\n```\n\n```sql {{\"interpreter\":\"{client}\"}}\nSELECT nothing_such;\n```\n"
        );
        let output = follow(&workspace(), &guide, &[]);
        assert!(output.code != 0 && output.stdout.starts_with("42\n"), "{output:?}");
    }
}

#[test]
fn an_onboarding_guide_runs_from_start_to_end() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let guide = format!(
        "# Getting started\n\n```bash\npython3 -m venv --without-pip .venv\nsource .venv/bin/activate\n```\n\n\
         Create `site/status.json` with the following contents:\n\n```json\n{{\"ok\": true}}\n```\n\n\
         Save this as `app.ini`:\n\n```ini\n[app]\nname = demo\n```\n\n\
         Add this line to `~/.bashrc`:\n\n```bash\nexport DEMO_MODE=dev\n```\n\n\
         Start the server:\n\n```bash\npython -m http.server {port} --bind 127.0.0.1 --directory site\n```\n\n\
         In another terminal, ask it:\n\n```bash\ncurl -fsS http://127.0.0.1:{port}/status.json\n```\n\n\
         ## Clean up\n\n```bash\ndeactivate\nrm -r .venv\n```\n"
    );
    let workspace = workspace();
    follow(&workspace, &guide, &[]).exits(0).prints("{\"ok\": true}\n").says(&format!("port {port}"));
    assert_eq!(workspace.read("../home/.bashrc"), "export DEMO_MODE=dev\n");
    assert!(workspace.has("app.ini") && !workspace.has(".venv"));
}
