//! What the sentence before a block says about it, in English or Japanese.

/// How much of the end of a paragraph can speak of the block after it.
const MAX_SENTENCE_BYTES: usize = 400;

#[derive(Debug, Default)]
pub struct LeadIn<'a> {
    pub(super) sentence: &'a str,
    pub output: Output,
    pub says_run: bool,
    /// "Never run this:"
    pub forbids: bool,
    /// It has a verb such as "add" or "save".
    pub(super) edits: bool,
    /// It speaks of the block as text: "the following lines", "with this content".
    pub(super) quotes: bool,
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

        lead_in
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
