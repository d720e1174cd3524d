//! What the sentence before a block says about it, in English or Japanese.

use super::lines::{Line, judge};
use crate::document::excerpt::span_in;
use crate::document::scan::assigned_name;
use crate::text::Span;

/// How much of the end of a paragraph can speak of the block after it.
const MAX_SENTENCE_BYTES: usize = 400;

const STARTUP_FILES: [&str; 14] = [
    "bashrc",
    "zshrc",
    "bash_profile",
    "zprofile",
    "zshenv",
    ".profile",
    "/etc/profile",
    "bash_aliases",
    "shell profile",
    "shell config",
    "shell's config",
    "rc file",
    "startup file",
    "crontab",
];

#[derive(Debug, Default)]
pub struct LeadIn<'a> {
    sentence: &'a str,
    pub output: Output,
    pub says_run: bool,
    /// "Never run this:"
    pub forbids: bool,
    /// It has a verb such as "add" or "save".
    edits: bool,
    /// It speaks of the block as text: "the following lines", "with this content".
    quotes: bool,
    /// It may speak of logging in to a host.
    pub logs_in: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Output {
    #[default]
    No,
    /// It has a word such as "error" or "result".
    Mentioned,
    /// "You should see:"
    Announced,
    /// "Expected output:" and nothing else.
    Labelled,
}

impl<'a> LeadIn<'a> {
    pub fn read(paragraph: &'a str) -> Self {
        let mut lead_in = Self { sentence: last_sentence(paragraph), ..Self::default() };
        lead_in.read_english();
        if !lead_in.sentence.is_ascii() {
            lead_in.read_japanese();
        }
        let is_heading = paragraph.starts_with('#');
        if lead_in.says_run
            || (is_heading && lead_in.output > Output::No)
            || (lead_in.output == Output::Announced
                && lead_in.sentence.ends_with(['.', '。'])
                && !lead_in.quotes)
        {
            lead_in.output = lead_in.output.min(Output::Mentioned);
        }
        lead_in.logs_in = paragraph.contains("og in")
            || paragraph.contains("ogin")
            || paragraph.contains("og on")
            || paragraph.contains("SSH")
            || paragraph.contains("ssh")
            || paragraph.contains("ログイン");
        lead_in
    }

    /// Whether shell text after this is meant to be put in a file, or taken out of one.
    pub fn introduces_file(&self, block: &str) -> bool {
        let is_script = block.starts_with("#!");
        if is_script && !block.lines().next().is_some_and(|line| line.contains("sh")) {
            return true;
        }
        if !self.edits || self.says_run {
            return false;
        }
        let lower = self.sentence.to_lowercase();
        let files: Vec<&str> =
            self.file_names().chain(STARTUP_FILES.into_iter().filter(|file| lower.contains(file))).collect();
        let is_startup = files.iter().any(|file| STARTUP_FILES.contains(file));
        let has_file = !files.is_empty()
            || ["file", "script", "ファイル", "スクリプト"].iter().any(|word| lower.contains(word));
        let is_settings = || {
            block.lines().all(|line| {
                matches!(judge(line), Line::Blank | Line::Comment | Line::NotShell)
                    || assigned_name(line.trim_start_matches("export "))
                        .is_some_and(|_| judge(line.trim_start_matches("export ")) == Line::Word)
            })
        };
        if is_script {
            return has_file;
        }
        !acts_on_file(block, &files)
            && (is_startup || (has_file && self.quotes) || (!files.is_empty() && is_settings()))
    }

    /// Whether a block in another language after this is an edit to make by hand.
    pub fn asks_for_edit(&self) -> bool {
        self.edits && (self.quotes || self.file_names().next().is_some() || self.sentence.contains("file"))
    }

    fn file_names(&self) -> impl Iterator<Item = &'a str> {
        let words = self.sentence.split(|c: char| !c.is_ascii_graphic() || "`\"'(),*[]".contains(c));
        words.map(|word| word.trim_end_matches([':', '.'])).filter(|word| is_file_name(word))
    }

    fn read_english(&mut self) {
        let lower = self.sentence.to_ascii_lowercase();
        let words = || lower.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        let mut previous = "";
        let mut since_printing = usize::MAX;
        for word in words() {
            let pair = (std::mem::replace(&mut previous, word), word);
            let output = output_in(pair);
            self.output = self.output.max(output);
            // What comes last is about the block: "If you see this error, run:", "Run it, and you should see:".
            self.says_run = (self.says_run && output != Output::Announced) || says_run(pair);
            self.forbids |= matches!(pair, ("never" | "not" | "t", "run" | "execute" | "type" | "try"));
            self.edits |= is_editing_verb(word);
            self.quotes |= quotes(pair);
            let prints =
                matches!(word.trim_end_matches('s'), "print" | "output" | "return" | "show" | "produce");
            since_printing = if prints { 0 } else { since_printing.saturating_add(1) };
        }
        // "This prints:" announces output, but "This prints the version:" introduces a command.
        let ends_in_verb = since_printing == 0 && !lower.contains("the output");
        if (ends_in_verb || (since_printing <= 3 && matches!(previous, "following" | "like" | "this")))
            && !self.edits
        {
            self.output = self.output.max(if self.says_run { Output::Mentioned } else { Output::Announced });
        }
        self.says_run |=
            matches!(previous, "with" | "using" | "via" | "running" | "use" | "command") && !self.edits;
        let is_label = |word| {
            matches!(
                word,
                "output"
                    | "outputs"
                    | "result"
                    | "results"
                    | "response"
                    | "expected"
                    | "example"
                    | "sample"
                    | "the"
                    | "is"
            )
        };
        let is_conditional =
            matches!(words().next(), Some("if" | "to" | "when" | "once")) && lower.contains(',');
        if self.output > Output::No && words().all(is_label) {
            self.output = Output::Labelled;
        } else if is_conditional && !ends_by_announcing(&lower) {
            self.output = self.output.min(Output::Mentioned);
        }
    }

    fn read_japanese(&mut self) {
        let has = |words: &[&str]| words.iter().any(|word| self.sentence.contains(word));
        let output = if is_result_title(self.sentence.trim_matches([':', '：', '*', ' '])) {
            Output::Labelled
        } else if has(&["出力され", "表示され", "実行結果", "出力は", "結果は"]) {
            Output::Announced
        } else if has(&["出力", "結果", "エラー", "ログに", "ログが"]) {
            Output::Mentioned
        } else {
            Output::No
        };
        let says_run = has(&["実行し", "実行する。", "コマンドで", "コマンドを", "入力し"]);
        let quotes =
            has(&["追記", "記述", "記載", "以下の内容", "次の内容", "に書", "に追加", "に以下", "に次"]);
        let edits =
            quotes || has(&["保存", "作成", "編集", "に入れ", "削除"]) || self.sentence.ends_with("`に");
        self.forbids |= has(&["実行しない", "実行してはいけ"]);
        self.output = self.output.max(output);
        (self.says_run, self.quotes, self.edits) =
            (self.says_run || says_run, self.quotes || quotes, self.edits || edits);
    }
}

/// Where a paragraph tells the reader to log in to another machine.
pub fn login_in(paragraph: &str) -> Option<Span> {
    const MACHINES: [&str; 10] =
        ["server", "host", "node", "machine", "instance", "vm", "bastion", "box", "primary", "replica"];
    let words: Vec<&str> = paragraph.split_whitespace().take(400).collect();
    let lower: Vec<String> =
        words.iter().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase()).collect();
    let lower: Vec<&str> = lower.iter().map(String::as_str).collect();
    (0..words.len()).find_map(|at| {
        let (length, is_ssh) = match &lower[at..] {
            ["log", "in" | "on", "to", ..] | ["ssh", "in", "to", ..] => (3, lower[at] == "ssh"),
            ["log", "into" | "onto", ..] | ["login", "to" | "into", ..] => (2, false),
            ["ssh", "into" | "to" | "onto", ..] => (2, true),
            _ => return None,
        };
        let is_machine = |word: &&str| {
            MACHINES.contains(&word.trim_end_matches('s')) || word.ends_with(|c: char| c.is_ascii_digit())
        };
        let named = lower[at + length..].iter().take(4).position(is_machine).or(is_ssh.then_some(0))?;
        Some(span_in(paragraph, words[at]).start..span_in(paragraph, words.get(at + length + named)?).end)
    })
}

/// A title such as `bash:結果` or `title="Output"`.
pub fn is_result_title(title: &str) -> bool {
    let title = title.to_lowercase();
    let english = ["expected ", "example ", "sample "]
        .iter()
        .find_map(|start| title.strip_prefix(start))
        .unwrap_or(&title);
    matches!(english, "output" | "result" | "results" | "response" | "stdout" | "log" | "error")
        || matches!(
            title.as_str(),
            "結果"
                | "実行結果"
                | "出力"
                | "出力例"
                | "出力結果"
                | "実行結果例"
                | "ログ"
                | "エラー"
                | "レスポンス"
        )
}

pub fn is_file_name(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_plain = extension.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        is_plain
            && extension.len() > 1
            && (stem.is_empty() || extension.len() <= 7)
            && !matches!(extension, "com" | "org" | "io" | "net" | "exe")
    });
    !word.contains([' ', '@'])
        && !word.contains("//")
        && (has_extension
            || word.starts_with("/etc/")
            || matches!(name, "Dockerfile" | "Makefile" | "Gemfile" | "Vagrantfile"))
}

/// Whether the block writes, edits or reloads a file, where text for that file would at most mention it.
fn acts_on_file(block: &str, files: &[&str]) -> bool {
    let code = block.lines().map(|line| line.split(" #").next().unwrap_or(line).trim());
    let mut code = code.filter(|line| !line.is_empty() && !line.starts_with('#')).enumerate();
    code.any(|(index, line)| {
        let first = line.split(' ').next().unwrap_or(line);
        let names_file = files.iter().any(|file| line.contains(file.rsplit('/').next().unwrap_or(file)));
        match first {
            _ if first == "alias" || first == "function" || first.contains("()") => false,
            _ if [">>", "<<", "tee "].iter().any(|writes| line.contains(writes)) => true,
            "source" | "." => names_file && index == 0,
            "[" | "[[" | "if" | "test" | "for" | "export" => false,
            _ => names_file && assigned_name(first).is_none_or(|_| first.len() < line.len()),
        }
    })
}

fn ends_by_announcing(lower: &str) -> bool {
    let clause = lower.rsplit(',').next().unwrap_or(lower);
    ["see", "output", "print"].iter().any(|word| clause.contains(word))
}

fn last_sentence(paragraph: &str) -> &str {
    let text = paragraph.trim_end();
    let text = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_SENTENCE_BYTES))..];
    let body = text.trim_end_matches(['.', '。', ':', '：']);
    let is_break = |at: &usize| {
        let (before, after) = (&body[..*at], &body[at + 1..]);
        after.starts_with([' ', '\n', '\r'])
            && after.trim_start().starts_with(char::is_uppercase)
            && !before.ends_with("e.g")
            && !before.ends_with("i.e")
    };
    let english = memchr::memrchr_iter(b'.', body.as_bytes()).find(is_break).map(|at| at + 1);
    let japanese = if body.is_ascii() { None } else { body.rfind('。').map(|at| at + '。'.len_utf8()) };
    let last = text[english.max(japanese).unwrap_or(0)..].trim_start();
    // "Add this to ~/.zshrc. For example:"
    if last.starts_with("For example") && last.len() < 14 { text } else { last }
}

fn output_in(pair: (&str, &str)) -> Output {
    match pair {
        ("should" | "will" | "ll", "see")
        | ("expected" | "example" | "sample" | "following" | "this" | "similar", "output" | "error")
        | (
            "output" | "result" | "response",
            "should" | "will" | "looks" | "similar" | "like" | "resembles",
        )
        | ("output", "is") => Output::Announced,
        (
            _,
            "output" | "outputs" | "result" | "results" | "response" | "error" | "prints" | "log" | "message",
        )
        | ("look" | "looks" | "something", "like")
        | ("similar", "to") => Output::Mentioned,
        _ => Output::No,
    }
}

fn says_run(pair: (&str, &str)) -> bool {
    matches!(
        pair,
        (_, "run" | "execute" | "enter" | "type" | "try" | "invoke")
            | ("by", "running" | "executing" | "typing")
            | ("following" | "this" | "these", "command" | "commands")
    )
}

fn is_editing_verb(word: &str) -> bool {
    matches!(
        word,
        "add"
            | "adding"
            | "added"
            | "append"
            | "appending"
            | "put"
            | "paste"
            | "place"
            | "insert"
            | "include"
            | "remove"
            | "delete"
            | "save"
            | "create"
            | "edit"
            | "write"
            | "contain"
            | "contains"
            | "containing"
            | "contents"
            | "content"
            | "modify"
            | "change"
            | "replace"
            | "update"
            | "uncomment"
    )
}

fn quotes(pair: (&str, &str)) -> bool {
    matches!(
        pair,
        ("following" | "these" | "this" | "the" | "below", "line" | "lines" | "snippet")
            | ("following" | "this" | "these", "content" | "contents" | "text")
            | ("following" | "this", "to" | "in" | "into" | "as" | "at")
            | ("save", "this" | "it")
            | (_, "containing")
    )
}
