//! A language client that talks to the real server.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Workspace;

/// Long enough for a loaded machine; it only bounds a failing test.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(10);
const HOUSEKEEPING: [&str; 4] = [
    "window/workDoneProgress/create",
    "window/showDocument",
    "workspace/codeLens/refresh",
    "workspace/textDocumentContent/refresh",
];

pub struct Editor {
    pub server: Child,
    pub workspace: Workspace,
    /// The result of `initialize`.
    pub greeting: Value,
    /// The document that the helpers act on.
    pub uri: String,
    /// Of the last command's result.
    pub output_uri: String,
    /// What the server sent and no test has taken yet.
    pub inbox: VecDeque<Value>,
    /// The output document as a shim keeps it.
    pub lines: Vec<String>,
    texts: HashMap<String, (i64, String)>,
    input: Option<ChildStdin>,
    messages: Receiver<Value>,
    next_id: i64,
}

/// The capabilities of a full editor with no shim.
pub fn standard() -> Value {
    json!({
        "window": { "workDoneProgress": true, "showMessage": {}, "showDocument": { "support": true } },
        "workspace": {
            "applyEdit": true, "workspaceEdit": { "documentChanges": true },
            "textDocumentContent": {}, "codeLens": { "refreshSupport": true },
        },
        "textDocument": { "codeLens": {} },
    })
}

pub fn shim() -> Value {
    let mut capabilities = standard();
    capabilities["experimental"] = json!({ "mdstep": { "version": 1 } });
    capabilities
}

impl Editor {
    /// A standard editor with `markdown` open as setup.md.
    pub fn with_guide(markdown: &str) -> Self {
        Self::open_in(Workspace::default(), standard(), markdown)
    }

    pub fn open_in(workspace: Workspace, capabilities: Value, markdown: &str) -> Self {
        let mut editor = Self::start(workspace, json!({ "capabilities": capabilities }));
        editor.open("setup.md", markdown);
        editor
    }

    pub fn start(workspace: Workspace, initialize: Value) -> Self {
        workspace.stop_sessions_at_the_end();
        let mut server =
            workspace.command(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|m| sender.send(m))
        });
        let mut editor = Self {
            input: server.stdin.take(),
            server,
            workspace,
            messages,
            greeting: Value::Null,
            uri: String::new(),
            output_uri: String::new(),
            inbox: VecDeque::new(),
            lines: Vec::new(),
            texts: HashMap::new(),
            next_id: 0,
        };
        editor.greeting = editor.request("initialize", initialize);
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn reply(&mut self, request: &Value, result: Value) {
        self.send(json!({ "id": request["id"], "result": result }));
    }

    /// The whole response.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.next_id += 1;
        let id = format!("test-{}", self.next_id);
        self.send(json!({ "id": id, "method": method, "params": params }));
        self.take(method, |message| message["id"] == id)
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.call(method, params);
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].take()
    }

    /// Waits for the first message that `is_wanted`.
    #[track_caller]
    pub fn take(&mut self, what: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        let mut found = self.inbox.iter().position(&is_wanted);
        while found.is_none() {
            let message = self.messages.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            let Ok(message) = message else { panic!("no {what}; the server sent:\n{}", self.transcript()) };
            found = is_wanted(&message).then_some(self.inbox.len());
            self.receive(message);
        }
        self.inbox.remove(found.unwrap()).unwrap()
    }

    #[track_caller]
    pub fn expect(&mut self, method: &str) -> Value {
        self.take(method, |message| message["method"] == method)
    }

    #[track_caller]
    pub fn is_told(&mut self, words: &str) {
        self.take(words, |message| {
            message["method"] == "window/showMessage" && message.to_string().contains(words)
        });
    }

    pub fn was_sent(&self, method: &str) -> bool {
        self.inbox.iter().any(|message| message["method"] == method)
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            assert!(Instant::now() < deadline, "no {what}; the server sent:\n{}", self.transcript());
            if let Ok(message) = self.messages.recv_timeout(POLL) {
                self.receive(message);
            }
        }
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.uri = url::Url::from_file_path(self.workspace.write(name, text)).unwrap().into();
        self.texts.insert(self.uri.clone(), (1, text.to_owned()));
        let item = json!({ "uri": self.uri, "languageId": "markdown", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    pub fn close(&mut self) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri } }));
    }

    pub fn text(&self) -> &str {
        &self.texts[&self.uri].1
    }

    /// The range of the first occurrence, in UTF-16.
    #[track_caller]
    pub fn range(&self, needle: &str) -> Value {
        let start = self.text().find(needle).unwrap_or_else(|| panic!("no {needle:?} in {:?}", self.text()));
        json!({ "start": position(self.text(), start), "end": position(self.text(), start + needle.len()) })
    }

    #[track_caller]
    pub fn cursor(&self, needle: &str) -> Value {
        let start = self.range(needle)["start"].take();
        json!({ "start": start, "end": start })
    }

    /// Types `new` over the first `old`.
    #[track_caller]
    pub fn edit(&mut self, old: &str, new: &str) {
        let change = json!({ "range": self.range(old), "text": new });
        self.change(self.text().replacen(old, new, 1), change);
    }

    pub fn apply(&mut self, edit: &Value) {
        let versioned = &edit["documentChanges"][0];
        if !versioned.is_null() {
            assert_eq!(
                versioned["textDocument"]["version"], self.texts[&self.uri].0,
                "an edit to an old version"
            );
        }
        let mut text = self.text().to_owned();
        let edits = versioned["edits"].as_array().or(edit["changes"][&self.uri].as_array()).unwrap();
        let mut edits: Vec<_> =
            edits.iter().map(|edit| (span(&text, &edit["range"]), &edit["newText"])).collect();
        edits.sort_by_key(|(span, _)| span.start);
        for (span, new) in edits.into_iter().rev() {
            text.replace_range(span, new.as_str().unwrap());
        }
        self.change(text.clone(), json!({ "text": text }));
    }

    #[track_caller]
    pub fn accept_edit(&mut self) {
        let request = self.expect("workspace/applyEdit");
        self.apply(&request["params"]["edit"]);
        self.reply(&request, json!({ "applied": true }));
    }

    /// The next ones for the current version.
    #[track_caller]
    pub fn diagnostics(&mut self) -> Vec<Value> {
        let (uri, version) = (self.uri.clone(), self.texts[&self.uri].0);
        let message = self.take("diagnostics", |message| {
            let params = &message["params"];
            params["diagnostics"].is_array() && params["uri"] == uri && params["version"] == version
        });
        list(&message["params"]["diagnostics"])
    }

    /// A request about the place where `needle` starts.
    #[track_caller]
    pub fn at(&mut self, method: &str, needle: &str) -> Value {
        let params = json!({ "textDocument": { "uri": self.uri }, "position": self.range(needle)["start"] });
        self.request(method, params)
    }

    #[track_caller]
    pub fn hover(&mut self, needle: &str) -> String {
        self.at("textDocument/hover", needle)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn lenses(&mut self) -> Vec<Value> {
        list(&self.request("textDocument/codeLens", json!({ "textDocument": { "uri": self.uri } })))
    }

    /// The command of the `number`th lens with this title.
    #[track_caller]
    pub fn lens(&mut self, title: &str, number: usize) -> Value {
        let lenses = self.lenses();
        let found = lenses.iter().filter(|lens| lens["command"]["title"] == title).nth(number - 1);
        found.unwrap_or_else(|| panic!("no lens {title:?} in {lenses:#?}"))["command"].clone()
    }

    #[track_caller]
    pub fn actions(&mut self, range: Value) -> Vec<Value> {
        let params =
            json!({ "textDocument": { "uri": self.uri }, "range": range, "context": { "diagnostics": [] } });
        list(&self.request("textDocument/codeAction", params))
    }

    /// Waits until a code action whose title starts so is offered.
    #[track_caller]
    pub fn action(&mut self, range: Value, title: &str) -> Value {
        let mut found = None;
        self.until(title, |editor| {
            let actions = editor.actions(range.clone());
            found = actions.into_iter().find(|action| action["title"].as_str().unwrap().starts_with(title));
            found.is_some()
        });
        found.unwrap()
    }

    /// Carries out the code action at `needle`.
    #[track_caller]
    pub fn act(&mut self, needle: &str, title: &str) {
        let action = self.action(self.cursor(needle), title);
        if action["edit"].is_null() { self.execute(&action["command"]) } else { self.apply(&action["edit"]) }
    }

    #[track_caller]
    pub fn execute(&mut self, command: &Value) {
        let params = json!({ "command": command["command"], "arguments": command["arguments"] });
        self.output_uri =
            self.request("workspace/executeCommand", params)["output"].as_str().unwrap().to_owned();
    }

    /// `mdstep.NAME`, on the current document.
    #[track_caller]
    pub fn command(&mut self, name: &str, mut argument: Value) {
        argument["uri"] = json!(self.uri);
        self.execute(&json!({ "command": format!("mdstep.{name}"), "arguments": [argument] }));
    }

    #[track_caller]
    pub fn click(&mut self, title: &str, number: usize) {
        let command = self.lens(title, number);
        self.execute(&command);
    }

    /// Answers the next dialog, and returns its message.
    #[track_caller]
    pub fn choose(&mut self, title: &str) -> String {
        let dialog = self.expect("window/showMessageRequest");
        assert!(list(&dialog["params"]["actions"]).iter().any(|action| action["title"] == title), "{dialog}");
        self.reply(&dialog, json!({ "title": title }));
        dialog["params"]["message"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn output(&mut self) -> String {
        let content = self.request("workspace/textDocumentContent", json!({ "uri": self.output_uri }));
        content["text"].as_str().unwrap().to_owned()
    }

    /// Waits until the output document holds `text`, and returns all of it.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let output = self.output();
            if output.contains(text) {
                return output;
            }
            assert!(Instant::now() < deadline, "no {text:?} in:\n{output}\nafter:\n{}", self.transcript());
            std::thread::sleep(POLL);
        }
    }

    /// Waits until nothing is under way on the current document.
    #[track_caller]
    pub fn settle(&mut self) {
        self.until("rest", |editor| {
            !editor
                .request("mdstep/actions", json!({ "uri": editor.uri }))
                .to_string()
                .contains("mdstep.cancel")
        });
    }

    fn change(&mut self, text: String, change: Value) {
        let version = self.texts[&self.uri].0 + 1;
        self.texts.insert(self.uri.clone(), (version, text));
        let document = json!({ "uri": self.uri, "version": version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    fn receive(&mut self, message: Value) {
        if self.input.is_some() && HOUSEKEEPING.iter().any(|method| message["method"] == *method) {
            self.reply(&message, Value::Null);
        }
        if message["method"] == "mdstep/output" {
            for change in message["params"]["changes"].as_array().unwrap() {
                let [start, remove] =
                    ["start", "remove"].map(|field| change[field].as_u64().unwrap() as usize);
                let lines: Vec<String> = serde_json::from_value(change["lines"].clone()).unwrap();
                self.lines.splice(start..start + remove, lines);
            }
        }
        self.inbox.push_back(message);
    }

    fn transcript(&self) -> String {
        let lines = self.inbox.iter().map(Value::to_string).filter(|line| !line.contains("/refresh"));
        lines.map(|line| format!("{line:.500}\n")).collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.close_input();
        let _ = self.server.wait();
    }
}

pub fn list(value: &Value) -> Vec<Value> {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}")).clone()
}

fn position(text: &str, offset: usize) -> Value {
    let line_start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    json!({ "line": text[..offset].matches('\n').count(), "character": text[line_start..offset].encode_utf16().count() })
}

fn span(text: &str, range: &Value) -> std::ops::Range<usize> {
    let offsets = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let [start, end] =
        ["start", "end"].map(|end| offsets().find(|&at| position(text, at) == range[end]).unwrap());
    start..end
}

/// Anything but protocol on standard output fails here.
fn read_message(output: &mut BufReader<impl Read>) -> Option<Value> {
    let mut header = String::new();
    if output.read_line(&mut header).ok()? == 0 {
        return None;
    }
    let length = header.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap();
    output.read_line(&mut header).ok()?;
    let mut body = vec![0; length];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}
