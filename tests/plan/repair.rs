//! Repairing a failed step: what the model is told, and what becomes of its proposals.

use crate::BLOCKED;
use crate::planning::{one_hit, with_search};
use crate::support::provider::{Api, Provider, plan, repair};
use crate::support::terminal::Terminal;
use crate::support::{Workspace, guide};

const REPAIR: [&str; 4] = ["run", "setup.md", "--yes", "--repair"];

#[test]
fn a_generated_plan_is_repaired_by_default_and_goes_on() {
    let provider = Provider::replying([plan(&["echo one", "false", "echo three"]), repair("echo two")]);
    provider.workspace().mdstep(&["count to three", "--yes"]).exits(0).prints("one\ntwo\nthree\n");
}

#[test]
fn a_users_guide_is_repaired_only_on_request_and_is_not_changed() {
    let provider = Provider::replying([repair("echo fixed")]);
    let text = guide(&["(exit 9)"]);
    let workspace = provider.connect(Workspace::with_guide(&text));
    workspace.mdstep(&["run", "setup.md", "--yes"]).exits(9);
    assert!(provider.chats().is_empty());
    workspace.mdstep(&REPAIR).exits(0).prints("fixed\n").says("The step had a mistake.");
    assert_eq!(workspace.read("setup.md"), text);
}

#[test]
fn the_model_sees_the_ends_of_the_output_and_no_secret() {
    let failing = "printf '%05000d\\n' 7; seq -f 'line-%g.' 2 99; echo \"$API_TOKEN\"; (exit 42)";
    let provider = Provider::replying([repair("true")]);
    let workspace =
        Workspace::with_guide(&guide(&["export API_TOKEN=hunter2hunter2", failing, "echo later"]));
    provider.connect(workspace).mdstep(&REPAIR).exits(0);
    let prompt = provider.chats()[0].prompt();
    for sent in
        [failing, "status 42", "line-10.", "80 lines left out", "line-91.", "API_TOKEN=***", "echo later"]
    {
        assert!(prompt.contains(sent), "no {sent} in {prompt}");
    }
    for withheld in ["line-11.", "line-90.", "hunter2", &"0".repeat(400)] {
        assert!(!prompt.contains(withheld), "{withheld} in {prompt}");
    }
}

#[test]
fn tries_and_searches_stop_at_their_limits() {
    let provider = Provider::start(Api::OpenAi);
    let mut tries = 0;
    provider.answer_with(move |_| {
        tries += 1;
        repair(&format!("false {tries}")).into()
    });
    let workspace = with_search(&provider, one_hit("A hint from the web."));
    let workspace = workspace.env("MAX_CONSECUTIVE_FAILURES", "4").env("MAX_SEARCHES_PER_COMMAND", "2");
    workspace.write("setup.md", guide(&["false"]));
    workspace.mdstep(&REPAIR).says("MAX_CONSECUTIVE_FAILURES");
    let chats = provider.chats();
    assert!(chats.len() == 4 && provider.requests("/search").len() == 2);
    assert!(chats[0].prompt().contains("A hint from the web.") && chats[2].prompt().contains("false 2"));
}

#[test]
fn a_repeated_or_blocked_proposal_ends_it() {
    for proposal in ["false again".to_owned(), format!("touch marker; {BLOCKED}")] {
        let provider = Provider::replying(vec![repair(&proposal); 9]);
        let workspace = provider.connect(Workspace::with_guide(&guide(&["false", "touch marker"])));
        assert_ne!(workspace.mdstep(&REPAIR).code, 0);
        assert!(provider.chats().len() <= 2 && !workspace.has("marker"));
    }
}

#[test]
fn feedback_shapes_the_next_try_and_an_accepted_fix_replaces_only_its_step() {
    let provider = Provider::replying([repair("echo first"), repair("echo second")]);
    let workspace = provider.connect(Workspace::with_guide(&guide(&["false"])));
    let mut terminal = Terminal::start(&workspace, &["run", "setup.md", "--repair"]);
    terminal.expect("Run it?").answer("y").expect("+echo first").expect("Run it?").answer("n");
    terminal
        .expect("differently")
        .answer("use another word")
        .expect("+echo second")
        .expect("Run it?")
        .answer("y");
    terminal.expect("[y/n]").answer("y").exits(0);
    assert!(provider.chats()[1].prompt().contains("use another word"));
    assert_eq!(workspace.read("setup.md"), guide(&["echo second"]));
}
