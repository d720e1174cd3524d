//! Dialects, alternatives, sections, hosts, attributes and front matter.

use std::time::Duration;

use mdstep::document::{Document, OffKind, Severity, System, Wishes};

use crate::support::Workspace;
use crate::{codes, fence, scripts};

fn tabs(document: &Document) -> Vec<String> {
    let labels = |step: &mdstep::document::Step| {
        step.context.alternatives.iter().map(|(_, label)| label.as_str()).collect::<Vec<_>>().join("/")
    };
    document.steps.iter().map(labels).collect()
}

#[test]
fn each_dialect_of_tabs_is_one_choice() {
    let pages = [
        "=== \":icon: A\"\n    ```sh\n    a\n    ```\n===+ \"B\"\n\n\t```sh\n\tb\n\t```\n",
        "/// tab | A\n```sh\na\n```\n///\n\n/// tab | B\n```sh\nb\n```\n///\n",
        "<Tabs>\n<TabItem value=\"A\">\n```sh\na\n```\n</TabItem>\n<TabItem value='b' label='B'>\n\n      ```sh\n      b\n      ```\n\n</TabItem>\n</Tabs>\n",
        "<Tabs>\n<TabItem\n  value=\"a\"\n  label=\"A\">\n\n```sh\na\n```\n\n</TabItem>\n<TabItem value=\"B\">\n\n```sh\nb\n```\n\n</TabItem>\n</Tabs>\n",
        "{% tabs %}\n{% tab title=\"A\" %}\n```sh\na\n```\n{% endtab %}\n{% tab title=\"B\" %}\n```sh\nb\n```\n{% endtab %}\n{% endtabs %}\n",
        "{{< tabpane >}}\n{{< tab header=\"A\" lang=\"sh\" >}}\na\n{{< /tab >}}\n{{< tab header=\"B\" lang=\"sh\" >}}\nb\n{{< /tab >}}\n{{< /tabpane >}}\n",
        "::: code-group\n```sh [A]\na\n```\n```sh [B]\nb\n```\n:::\n",
        ":::zone pivot=\"A\"\n```sh\na\n```\n:::zone-end\n\nProse.\n\n::: zone pivot=\"B\"\n```sh\nb\n```\n::: zone-end\n",
        "### [A](#tab/a)\n```sh\na\n```\n### [B](#tab/b)\n```sh\nb\n```\n\n---\n",
    ];
    for page in pages.iter().flat_map(|page| [page.to_string(), page.replace('\n', "\r\n")]) {
        let document = Document::parse(format!("{page}\n{}\n{page}", fence("sh", "c")));
        assert_eq!(scripts(&document), ["a\n", "b\n", "c\n", "a\n", "b\n"], "{page}");
        assert_eq!(tabs(&document), ["A", "B", "", "A", "B"], "{page}");
        assert_eq!((document.choices.len(), codes(&document)), (1, vec![]), "{page}");
    }
}

#[test]
fn nested_tabs_are_outermost_first() {
    let inner = "    === \"apt\"\n        ```sh\n        a\n        ```\n    === \"dnf\"\n        ```sh\n        b\n        ```\n";
    let document =
        Document::parse(format!("=== \"Linux\"\n\n{inner}\n=== \"macOS\"\n\n    ```sh\n    c\n    ```\n"));
    assert_eq!(tabs(&document), ["Linux/apt", "Linux/dnf", "macOS"]);
}

#[test]
fn a_label_is_found_by_words_that_only_it_has() {
    let document = Document::parse(format!(
        "## Option A: nginx\n{0}## Option B: Apache\n{0}## Options\n{0}",
        fence("sh", "a")
    ));
    let choice = &document.choices[0];
    assert_eq!(choice.find("apache"), Some("Option B: Apache"));
    assert_eq!(choice.find("A"), Some("Option A: nginx"));
    assert_eq!(choice.find("Option"), None);
}

#[test]
fn dialect_syntax_inside_a_fence_is_text() {
    let body = "cat <<E\n=== \"A\"\n!!! note\n<Tabs>\n[//]: # (host:a)\n<!-- host: b -->\nE\n";
    let document = Document::parse(format!(
        "> ```sh\n{}> ```\n\n{}",
        body.lines().map(|line| format!("> {line}\n")).collect::<String>(),
        fence("sh", body)
    ));
    assert_eq!(scripts(&document), [body, body]);
    assert!(document.steps.iter().all(|step| step.host.is_none()));
}

#[test]
fn what_a_reader_cannot_see_is_kept_but_is_no_step() {
    let wrappers = [
        ("<!--\n", "-->"),
        ("<div>\n<!--\n\n", "\n-->\n</div>"),
        ("{/*\n", "*/}"),
        ("<div hidden>\n\n", "\n</div>"),
        ("{% comment %}\n", "{% endcomment %}"),
    ];
    for (open, close) in wrappers {
        let document = Document::parse(format!("{open}```sh\nrm a\n```\n{close}\n\n{}", fence("sh", "b")));
        assert_eq!(scripts(&document), ["b\n"], "{open}");
        let hidden = &document.blocks[0];
        assert!(hidden.hidden && hidden.holds_shell(), "{open}");
        assert_eq!(&document.text[hidden.locate(0..4)], "rm a");
    }
}

#[test]
fn an_unclosed_fence_leaves_the_other_steps() {
    for tail in
        ["```sh\nb", "```sh\n", "> ```sh\n> b\n\nprose\n", "````sh\nb\n```\n", "{{< highlight sh >}}\nb\n"]
    {
        let document = Document::parse(fence("sh", "a") + tail);
        assert_eq!((scripts(&document), codes(&document)), (vec!["a\n"], vec!["unclosed-fence"]), "{tail}");
    }
}

#[test]
fn a_fence_that_runs_into_the_next_is_unclosed() {
    let document = Document::parse(format!("```sh\ntouch early\n\nNext, it's this:\n\n{}", fence("sh", "b")));
    assert_eq!((scripts(&document), codes(&document)), (vec!["b\n"], vec!["unclosed-fence"]));
}

#[test]
fn optional_and_clean_up_sections_are_marked() {
    let headings = [
        "# Uninstall",
        "## Install",
        "## TLS (optional)",
        "## Clean up {#end}",
        "## 後片付け",
        "## Delete the resources",
        "## Options",
    ];
    let document =
        Document::parse(headings.map(|heading| format!("{heading}\n{}", fence("sh", "ls"))).concat());
    let optional: Vec<bool> = document.steps.iter().map(|step| step.context.optional().is_some()).collect();
    assert_eq!(optional, [false, false, true, true, true, true, false]);
    assert_eq!(document.sections[3].title, "Clean up");
}

#[test]
fn steps_follow_their_hosts() {
    let hosts = |bodies: &[&str]| {
        let document = Document::parse(bodies.iter().map(|body| fence("sh", body)).collect::<String>());
        document.steps.iter().map(|step| step.host.as_deref().unwrap_or("-")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(hosts(&["db1 $ a", "db1 $ b"]), "- -");
    assert_eq!(hosts(&["web1 $ a\nme@db1:~$ b\n$ c"]), "web1 db1 -");
    assert_eq!(
        hosts(&["ssh -i key -p 22 me@db1", "a", "ssh db2", "b", "exit", "c", "logout", "d"]),
        "db1 db1 db2 db2 db2 db1 db1 -"
    );
    assert_eq!(hosts(&["ssh <user>@<server>", "a"]), "server server");
    assert_eq!(
        hosts(&[
            "ssh db1 uptime",
            "ssh -N -L 1:a:1 db1",
            "ssh db1 <<E\na\nE",
            "a | ssh db1",
            "ssh -T git@forge",
            "a"
        ]),
        "- - - - - -"
    );
}

#[test]
fn prose_about_another_machine_is_a_warning() {
    let problems = |prose: &str| Document::parse(format!("{prose}\n\n{}", fence("sh", "ls"))).problems.len();
    assert_eq!(problems("Log in to web1 and run:"), 1);
    assert_eq!(problems("SSH into the database server:"), 1);
    assert_eq!(problems("[//]: # (host:web1)"), 1);
    assert_eq!(problems("Log in to the registry:"), 0);
}

#[test]
fn both_spellings_of_attributes_agree() {
    let json = r#"sh {"name":"b","needs":["a"],"timeout":"2m","retry":3,"always":true,"tag":"x,y","terminalRows":"3"}"#;
    for info in [
        json,
        "sh { name=b needs=a timeout=120 retry=3 always=true tag=x,y }",
        "{ .sh #b needs=a timeout=2m retry=3 always tag=\"x,y\" }",
    ] {
        let document = Document::parse(fence("sh {name=a}", "a") + &fence(info, "b"));
        let (step, attributes) = (&document.steps[1], &document.steps[1].attributes);
        assert_eq!(
            (step.name.as_str(), &attributes.needs, &step.tags),
            ("b", &vec!["a".to_owned()], &vec!["x".to_owned(), "y".to_owned()])
        );
        assert_eq!(
            (attributes.timeout, attributes.retry, attributes.always),
            (Some(Duration::from_secs(120)), 3, true)
        );
        assert_eq!(codes(&document), [""; 0]);
    }
}

#[test]
fn faulty_attributes_are_pointed_at() {
    let faults = [
        ("sh { timeout=soon }", "invalid-attribute", Severity::Error, "timeout=soon"),
        (r#"sh {"ssh":"db1",}"#, "invalid-attribute", Severity::Error, r#"{"ssh":"db1",}"#),
        ("sh {ssh: db1}", "invalid-attribute", Severity::Error, "{ssh: db1}"),
        (r#"sh {"backgrond":"true"}"#, "unknown-attribute", Severity::Warning, "backgrond"),
        ("sh { needs=first,frist }", "unknown-dependency", Severity::Error, "frist"),
        ("sh { name=first }", "duplicate-name", Severity::Warning, "first"),
        ("sh { name=me needs=me }", "dependency-cycle", Severity::Error, "me"),
    ];
    for (info, code, severity, text) in faults {
        let document = Document::parse(fence("sh {name=first}", "a") + &fence(info, "b"));
        let [problem] = &document.problems[..] else { panic!("{info}: {:?}", document.problems) };
        assert_eq!(
            (problem.code, problem.severity, &document.text[problem.span.clone()]),
            (code, severity, text)
        );
    }
}

#[test]
fn only_a_deliberate_exclusion_does_not_pause() {
    let document = Document::parse(
        ["sh {manual=true}", "sh {excludeFromRunAll=true}", "python", "sh {always=true}"]
            .map(|info| fence(info, "a"))
            .concat(),
    );
    let states: Vec<_> = document
        .route(&System::new("debian"), &Wishes::default())
        .verdicts
        .iter()
        .map(|verdict| Some(verdict.off()?.kind))
        .collect();
    assert_eq!(states, [Some(OffKind::ByHand), Some(OffKind::Excluded), Some(OffKind::ByHand), None]);
}

#[test]
fn front_matter_is_folded_into_each_step() {
    let formats = [
        "---\ncwd: a\nshell: bash\nssh: db1\nskipPrompts: true\nrunme:\n  id: X\n---\n",
        "\u{feff}+++\r\ncwd = \"a\"\r\nssh = \"db1\"\r\nskipPrompts = true\r\n+++\r\n",
        "{\n  \"cwd\": \"a\", \"ssh\": \"db1\", \"skipPrompts\": true\n}\n",
    ];
    for front in formats {
        let document = Document::parse(format!("{front}{}", fence("sh {cwd=b}", "ls")));
        let attributes = &document.steps[0].attributes;
        assert_eq!(
            (attributes.cwd.as_deref(), attributes.ssh.as_deref(), &attributes.interpreter),
            (Some("a/b"), Some("db1"), &None)
        );
        assert_eq!(&document.text[document.problems[0].span.clone()], "skipPrompts");
    }
    assert_eq!(codes(&Document::parse("---\nssh: [db1\n---\n")), ["invalid-front-matter"]);
    assert_eq!(codes(&Document::parse("---\ntitle: a: b\n---\n")), [""; 0]);
}

#[test]
fn an_id_survives_edits_elsewhere() {
    let ids = |text: String| Document::parse(text).steps.into_iter().map(|step| step.id).collect::<Vec<_>>();
    let before = ids(fence("sh", "a") + &fence("sh", "a"));
    assert_ne!(before[0], before[1]);
    assert_eq!(ids(format!("# New\n{}{1}{1}", fence("sh", "b"), fence("sh", "a")))[1..], before);
}

#[test]
fn expectations_allow_for_any_text() {
    let holds = |comment: &str, expected: &str, output: &str| {
        let info = if comment.is_empty() { r#"text {"expect":true}"# } else { "text" };
        let document = Document::parse(format!("{}{comment}\n{}", fence("sh", "a"), fence(info, expected)));
        document.steps[0].expectation.as_ref().unwrap().check(output).is_ok()
    };
    assert!(
        holds("", "a\n...\nb", "a\nb\n")
            && holds("", "a\n...\nb", "a\n1\n2\nb  \n\n")
            && holds("", "v... (...)", "v1 (x)")
    );
    assert!(holds("", "", "\n") && holds("", "...", "") && holds("", "Wait...", "Wait..."));
    assert!(
        !holds("", "a", "a\nb")
            && !holds("", "a...a", "a")
            && !holds("", "", "a")
            && !holds("", "a\n...\nb", "a\nxb")
    );
    assert!(
        holds("<!-- expected_similarity=\"^v\\d+\" -->", "x", "v12")
            && !holds("<!--expected_similarity=\"^v\"-->", "x", "x")
    );
}

#[test]
fn front_matter_is_read_with_any_line_ends() {
    for line_end in ["\n", "\r\n", "\r"] {
        let document =
            Document::parse("---\ncwd: app\nssh: db1\n---\n```sh\nls\n```\n".replace('\n', line_end));
        assert_eq!(document.steps[0].attributes.cwd.as_deref(), Some("app"));
    }
}

#[test]
fn preformatted_html_is_a_step_on_request() {
    let text = "<pre><code class=\"language-bash\">$ <b>ls</b> a &amp;&amp; cat &lt;file&gt;\nout\n</code></pre>\n\n<pre>\nError: no\n</pre>\n";
    let document = Document::parse(text);
    assert_eq!(scripts(&document), ["ls a && cat <file>\n"]);
    let step = &document.steps[0];
    assert!(step.doubt.is_some() && step.language == "bash" && step.inputs == ["file"]);
    assert_eq!(&text[step.locate(0..2)], "ls");
    let edited = mdstep::text::apply(text, &[document.replace_script(step, "pwd\n")]);
    assert_eq!(scripts(&Document::parse(edited)), ["pwd\n"]);
    assert!(Document::parse("<!--\n<pre>ls -l</pre>\n-->\n").steps.is_empty());
}

#[test]
fn steps_after_a_change_of_user_belong_to_that_user() {
    let hosts = |bodies: &[&str]| {
        let document = Document::parse(bodies.iter().map(|body| fence("sh", body)).collect::<String>());
        let running = document.steps.into_iter().filter(|step| step.passage.is_none());
        running.map(|step| step.host.unwrap_or_default()).collect::<Vec<_>>()
    };
    for opener in ["sudo -i", "su -", "sudo su", "sudo -s", "sudo bash"] {
        assert_eq!(hosts(&[opener, "ls", "exit", "ls"]), ["root@localhost", ""], "{opener}");
    }
    for opener in ["su - app", "sudo -iu app", "sudo -u app -i", "sudo su -s /bin/sh app"] {
        assert_eq!(hosts(&["ssh db1", opener, "ls\nexit", "ls"]), ["app@db1", "db1"], "{opener}");
    }
    for command in
        ["sudo -v", "sudo -i ls", "su app -c ls", "sudo -u app psql", "echo ls | sudo -s", "sudo bash a.sh"]
    {
        assert_eq!(hosts(&[command, "ls"]), ["", ""], "{command}");
    }
}

#[test]
fn front_matter_that_cannot_take_effect_is_an_error() {
    let padding = "x".repeat(300_000);
    for front in [
        "---\nsandbox: bwrap\n\n".to_owned(),
        "\u{feff}+++\r\ntitle = 'a'\r\nssh = 'db1'\r\n".to_owned(),
        "{\"sandbox\": \"bwrap\"\n\n".to_owned(),
        format!("---\nnote: {padding}\n\nssh: db1\n---\n"),
        format!("{{\"note\": \"{padding}\", \"ssh\": \"db1\"}}\n"),
        format!("---\ncwd: {}\n---\n", &padding[..2000]),
    ] {
        for ending in ["", "---\n\nMore.\n"] {
            let markdown = format!("{front}{}{ending}", fence("sh", "touch made"));
            assert_eq!(codes(&Document::parse(markdown.as_str())), ["invalid-front-matter"], "{front:.30}");
            let workspace = Workspace::with_guide(&markdown);
            workspace.mdstep(&["run", "setup.md", "--yes"]).exits(2).says("front matter");
            assert!(!workspace.has("made"));
        }
    }
    for rule in ["---\n\nssh: is how you get in.\n\n", "---\nOpen a shell\n\n", "---\ntitle: A\n\n"] {
        assert!(Document::parse(format!("{rule}{}", fence("sh", "ls"))).problems.is_empty(), "{rule}");
    }
}

#[test]
fn a_long_label_is_not_copied_whole_into_each_step() {
    let (long, step) = ("x".repeat(100_000), fence("sh", "ls"));
    for markdown in [
        format!("# {long}\n\n{step}"),
        format!("=== \"{long}\"\n\n    ```sh\n    ls\n    ```\n\n=== \"b\"\n\n    ```sh\n    ls\n    ```\n"),
        format!("[//]: # (host:a)\n\n{step}[//]: # (host:{long})\n\n{step}"),
        format!("{}{step}", fence("sh", &format!("ssh {long}"))),
    ] {
        let document = Document::parse(markdown.as_str());
        let steps = document.steps.iter().filter(|step| step.script == "ls\n");
        let longest = steps.map(|step| format!("{step:?}")).max_by_key(String::len).unwrap();
        assert!(longest.contains("xx…") && longest.len() < 2000, "{markdown:.30}");
    }
}

#[test]
fn a_long_guide_is_read_as_its_parts_are() {
    let part =
        fence("console", "$ tool init\nInitialised.") + &fence("", "tool start now") + &fence("json", "{}");
    let read = |times: usize| {
        let steps = Document::parse(part.repeat(times)).steps;
        Vec::from_iter(steps.into_iter().map(|step| (step.script, step.doubt)))
    };
    assert_eq!(read(1).len(), 2);
    assert_eq!(read(400), vec![read(1); 400].concat());
}
