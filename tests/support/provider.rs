//! A loopback server that answers as the hosted APIs do: chat, embeddings, Tavily and plain web pages.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::Workspace;

pub const KEY: &str = "test-key-0123456789abcdef";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    OpenAi,
    OpenRouter,
    Gemini,
    Ollama,
}

#[derive(Debug, Clone)]
pub enum Reply {
    /// A completion with this text and finish reason.
    Content(String, &'static str),
    /// A completion with `message.refusal`.
    Refusal(&'static str),
    /// A status and a message, in the provider's own error shape.
    Error(u16, String),
    /// A status, headers and a body, as they are.
    Raw(u16, Vec<(&'static str, String)>, Vec<u8>),
    /// No answer, for as long as the server lives.
    Silence,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub path: String,
    /// Names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct Provider {
    pub url: String,
    api: Api,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

type Answerer = Box<dyn FnMut(&Request) -> Reply + Send>;

#[derive(Default)]
struct State {
    queue: VecDeque<Reply>,
    answerer: Option<Answerer>,
    routes: HashMap<String, Reply>,
    requests: Vec<Request>,
    unanswered: Vec<tiny_http::Request>,
}

/// The JSON of a plan or a refinement, with one step for each script.
pub fn plan(scripts: &[&str]) -> Value {
    let step =
        |script| json!({ "title": "Do the work", "script": script, "explanation": "It does the work." });
    json!({ "title": "A plan", "steps": scripts.iter().map(step).collect::<Vec<_>>(), "refusal": null })
}

/// The JSON of an answer to `ask`.
pub fn command(command: &str) -> Value {
    json!({ "command": command, "explanation": "It does what was asked.", "refusal": null })
}

pub fn repair(script: &str) -> Value {
    json!({ "diagnosis": "The step had a mistake.", "script": script, "refusal": null })
}

pub fn explanation(summary: &str) -> Value {
    json!({ "summary": summary, "details": [] })
}

impl Provider {
    pub fn start(api: Api) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let state = Arc::new(Mutex::new(State::default()));
        let (listener, shared) = (Arc::clone(&server), Arc::clone(&state));
        std::thread::spawn(move || {
            listener.incoming_requests().for_each(|request| serve(api, &shared, request))
        });
        Self { url: format!("http://{}", server.server_addr()), api, server, state }
    }

    /// An OpenAI that gives these chat replies in order.
    pub fn replying<R: Into<Reply>>(replies: impl IntoIterator<Item = R>) -> Self {
        let provider = Self::start(Api::OpenAi);
        for reply in replies {
            provider.reply(reply);
        }
        provider
    }

    /// Queues a chat reply. A JSON value is the content of an ordinary completion.
    pub fn reply(&self, reply: impl Into<Reply>) -> &Self {
        self.state.lock().unwrap().queue.push_back(reply.into());
        self
    }

    /// Answers chat requests once the queue is empty.
    pub fn answer_with(&self, answerer: impl FnMut(&Request) -> Reply + Send + 'static) -> &Self {
        self.state.lock().unwrap().answerer = Some(Box::new(answerer));
        self
    }

    /// Answers every request whose path ends with `path`, such as `/embeddings`, `/search` or a page's. Returns its URL.
    pub fn route(&self, path: &str, reply: Reply) -> String {
        self.state.lock().unwrap().routes.insert(path.to_owned(), reply);
        format!("{}{path}", self.url)
    }

    /// The variables that point mdstep here.
    pub fn env(&self) -> Vec<(String, String)> {
        let (prefix, path) = match self.api {
            Api::OpenAi => ("OPENAI", "/v1"),
            Api::OpenRouter => ("OPENROUTER", "/api/v1"),
            Api::Gemini => ("GEMINI", "/v1beta/openai"),
            Api::Ollama => return vec![("OLLAMA_BASE_URL".to_owned(), self.url.clone())],
        };
        vec![
            (format!("{prefix}_BASE_URL"), format!("{}{path}", self.url)),
            (format!("{prefix}_API_KEY"), KEY.to_owned()),
        ]
    }

    pub fn connect(&self, mut workspace: Workspace) -> Workspace {
        workspace.env.extend(self.env());
        workspace
    }

    pub fn workspace(&self) -> Workspace {
        self.connect(Workspace::default())
    }

    /// The requests so far whose path ends with `suffix`.
    pub fn requests(&self, suffix: &str) -> Vec<Request> {
        self.state.lock().unwrap().requests.iter().filter(|r| r.path.ends_with(suffix)).cloned().collect()
    }

    pub fn chats(&self) -> Vec<Request> {
        self.requests("/chat/completions")
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Request {
    /// The text of every message.
    pub fn prompt(&self) -> String {
        let messages = self.body["messages"].as_array().into_iter().flatten();
        messages.filter_map(|message| message["content"].as_str()).collect::<Vec<_>>().join("\n")
    }

    pub fn schema(&self) -> &Value {
        &self.body["response_format"]["json_schema"]["schema"]
    }
}

impl Reply {
    pub fn json(status: u16, body: &Value) -> Self {
        Self::Raw(status, vec![("Content-Type", "application/json".to_owned())], body.to_string().into())
    }

    pub fn page(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self::Raw(200, vec![("Content-Type", content_type.to_owned())], body.into())
    }
}

impl From<Value> for Reply {
    fn from(content: Value) -> Self {
        Self::Content(content.to_string(), "stop")
    }
}

fn serve(api: Api, state: &Mutex<State>, mut incoming: tiny_http::Request) {
    let headers = incoming.headers().iter();
    let headers = headers.map(|h| (h.field.to_string().to_lowercase(), h.value.to_string())).collect();
    let body = serde_json::from_reader(incoming.as_reader()).unwrap_or_default();
    let request = Request { path: incoming.url().to_owned(), headers, body };
    let mut state = state.lock().unwrap();
    let reply = state.reply_to(&request);
    let Some((status, headers, body)) = encode(api, reply, &request) else {
        state.requests.push(request);
        return state.unanswered.push(incoming);
    };
    state.requests.push(request);
    drop(state);
    let mut response = Response::from_data(body).with_status_code(status);
    for (name, value) in headers {
        response.add_header(Header::from_bytes(name, value).unwrap());
    }
    // The client may have given up.
    let _ = incoming.respond(response);
}

impl State {
    fn reply_to(&mut self, request: &Request) -> Reply {
        if let Some((_, reply)) = self.routes.iter().find(|(path, _)| request.path.ends_with(*path)) {
            return reply.clone();
        }
        if request.path.ends_with("/embeddings") {
            return embeddings(&request.body);
        }
        if !request.path.ends_with("/chat/completions") {
            return Reply::Error(404, "Not found".to_owned());
        }
        let answer = self.queue.pop_front().or_else(|| Some(self.answerer.as_mut()?(request)));
        answer.unwrap_or(Reply::Error(400, "The test queued no more replies".to_owned()))
    }
}

type Encoded = (u16, Vec<(&'static str, String)>, Vec<u8>);

fn encode(api: Api, reply: Reply, request: &Request) -> Option<Encoded> {
    let (status, body) = match reply {
        Reply::Silence => return None,
        Reply::Raw(status, headers, body) => return Some((status, headers, body)),
        Reply::Error(status, message) => (status, error(api, status, &message)),
        Reply::Content(text, finish) => (200, completion(api, request, json!({ "content": text }), finish)),
        Reply::Refusal(why) => {
            (200, completion(api, request, json!({ "content": null, "refusal": why }), "stop"))
        }
    };
    encode(api, Reply::json(status, &body), request)
}

fn completion(api: Api, request: &Request, mut message: Value, finish: &str) -> Value {
    message["role"] = json!("assistant");
    let mut body = json!({
        "object": "chat.completion", "created": 1_790_000_000, "model": request.body["model"],
        "choices": [{ "index": 0, "message": message, "finish_reason": finish }],
        "usage": { "prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20 },
    });
    let choice = &mut body["choices"][0];
    match api {
        Api::OpenAi => choice["message"]["annotations"] = json!([]),
        Api::OpenRouter => choice["native_finish_reason"] = json!("completed"),
        Api::Gemini => {
            choice["message"]["extra_content"] = json!({ "google": { "thought_signature": "c2ln" } })
        }
        Api::Ollama => choice["message"]["reasoning"] = json!("Let me think."),
    }
    if api != Api::Gemini {
        body["id"] = json!("chatcmpl-1");
    }
    body
}

fn error(api: Api, status: u16, message: &str) -> Value {
    match api {
        Api::OpenAi | Api::Ollama => {
            json!({ "error": { "message": message, "type": "invalid_request_error", "param": null, "code": null } })
        }
        Api::OpenRouter => json!({ "error": { "code": status, "message": message, "metadata": {} } }),
        Api::Gemini => {
            json!([{ "error": { "code": status, "message": message, "status": "FAILED_PRECONDITION" } }])
        }
    }
}

/// Bags of words, so that texts which share words are near each other.
fn embeddings(request: &Value) -> Reply {
    let row = |(index, text): (usize, &Value)| {
        let mut vector = vec![0.0_f32; 256];
        for word in text.as_str().unwrap().to_lowercase().split_whitespace() {
            vector[word.bytes().fold(7, |hash, byte| (hash * 31 + usize::from(byte)) % 65_521) % 256] += 1.0;
        }
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(1.0);
        let unit: Vec<f32> = vector.iter().map(|x| x / length).collect();
        json!({ "object": "embedding", "index": index, "embedding": unit })
    };
    let data: Vec<Value> = request["input"].as_array().unwrap().iter().enumerate().map(row).collect();
    Reply::json(200, &json!({ "object": "list", "model": request["model"], "data": data }))
}
