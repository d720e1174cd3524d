//! Secrets that the text around them labels: `PASSWORD=x`, `"token": "x"`, `://user:x@`, `IDENTIFIED BY 'x'`.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::cursor::{Cursor, ESCAPE, continues_word};
use super::names::{Hint, hint};
use super::values::{is_no_secret, is_plain, looks_random};
use super::{Findings, LONGEST_SECRET};
use crate::text::{Span, is_listed};

const LONGEST_NAME: usize = 80;
/// Every label holds one of these.
const STEMS: [&str; 12] =
    ["pass", "pwd", "pw=", "_pw", "secret", "token", "key", "auth", "cred", "cookie", "bearer", "identified"];
/// In a line with one of these, a plain word after a label is part of the message.
const COMPLAINTS: &str =
    "invalid error failed wrong bad incorrect missing cannot could unable unknown unexpected warning";
const SCHEMES: [&str; 6] = ["bearer ", "basic ", "token ", "apikey ", "digest ", "negotiate "];

/// Each spelling is listed, since a search that ignores case is many times slower.
static TRIGGERS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let spellings =
        |stem: &str| [stem.to_owned(), stem.to_uppercase(), stem[..1].to_uppercase() + &stem[1..]];
    let triggers = STEMS.into_iter().flat_map(spellings).chain(["://".to_owned()]);
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(triggers).ok()
});

/// What stands between a label and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// `a=b`
    Assigns,
    /// `a: b` and `a = b`, which prose and source code have too.
    States,
    /// `--a b` and `a is b`.
    Suggests,
    /// `a b` and `a:b`.
    Adjoins,
}

pub fn find(bytes: &[u8], findings: &mut Findings) {
    let mut scanned = 0;
    for trigger in TRIGGERS.iter().flat_map(|triggers| triggers.find_iter(bytes)) {
        if trigger.start() < scanned {
            continue;
        }
        let cursor = Cursor::new(&bytes[..bytes.len().min(trigger.end() + LONGEST_SECRET)], trigger.start());
        let mut reader = Reader { bytes, cursor, value_start: None };
        let secret = if bytes[trigger.start()] == b':' { reader.in_url() } else { reader.after_label() };
        if reader.is_unfinished() {
            findings.note_unfinished(reader.value_start);
        }
        // A long word that is no secret is not read again for each stem in it.
        let long_word = (reader.cursor.at > trigger.end() + 1024).then_some(reader.cursor.at);
        scanned = secret.as_ref().map(|secret| secret.end).or(long_word).unwrap_or(scanned);
        findings.secrets.extend(secret);
    }
}

/// For a variable that is known to hold a secret. `set -x` prints its assignment before its value can be learnt.
pub fn find_assigned(name: &str, bytes: &[u8], findings: &mut Findings) {
    let label = format!("{name}=");
    for at in memchr::memmem::find_iter(bytes, &label) {
        let (before, start) = (&bytes[..at], at + label.len());
        if before.ends_with(b"+ ") {
            let cursor = Cursor::new(&bytes[..bytes.len().min(start + LONGEST_SECRET)], start);
            let mut reader = Reader { bytes, cursor, value_start: None };
            findings.secrets.extend(reader.value(name, before, Hint::Sure, Link::Assigns));
            findings.note_unfinished(reader.value_start.filter(|_| reader.is_unfinished()));
        }
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    cursor: Cursor<'a>,
    value_start: Option<usize>,
}

impl<'a> Reader<'a> {
    fn is_unfinished(&self) -> bool {
        self.cursor.ran_out && self.value_start.is_some_and(|start| self.bytes.len() - start < LONGEST_SECRET)
    }

    fn text(&self, span: &Span) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.bytes[span.clone()])
    }

    fn in_url(&mut self) -> Option<Span> {
        self.cursor.eat("://");
        let user = self.cursor.take(|byte| is_in_word(byte) && !b":/?#@".contains(&byte));
        self.value_start = Some(user.start);
        if self.cursor.peek()? == b'@' && user.len() >= 16 && looks_random(&self.text(&user)) {
            return Some(user);
        }
        // The user may be an address: `me@example.com:password@host`.
        self.cursor.take(|byte| is_in_word(byte) && !b":/?#".contains(&byte));
        if !self.cursor.eat(":") {
            return None;
        }
        let rest = self.cursor.take(is_in_word);
        let text = &self.bytes[rest.clone()];
        let after_digits = text.iter().find(|byte| !byte.is_ascii_digit());
        let is_port = text.first()?.is_ascii_digit() && b"/?#,".contains(after_digits?);
        let first = memchr::memchr(b'@', text).filter(|_| !is_port && !self.bytes[user].starts_with(b"["))?;
        let host_end =
            text[first..].iter().position(|byte| b"/?,".contains(byte)).map_or(text.len(), |at| first + at);
        let end = memchr::memrchr(b'@', &text[..host_end])?;
        let password = rest.start..rest.start + end;
        (!text[end..].starts_with(b"@sha256:") && !is_no_secret(&self.text(&password))).then_some(password)
    }

    fn after_label(&mut self) -> Option<Span> {
        let mut start = self.cursor.at;
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        while start > 0 && (continues_word(&self.bytes[..start]) || b"_-.".contains(&self.bytes[start - 1])) {
            start -= 1;
            if self.cursor.at - start > LONGEST_NAME {
                return None;
            }
        }
        let mut room = 0..LONGEST_NAME;
        let end = self.cursor.take(|byte| is_in_name(byte) && room.next().is_some()).end;
        let (name, before) = (self.text(&(start..end)), &self.bytes[..start]);
        if before.ends_with(b"/") || before.ends_with(b"$") || before.ends_with(b"${") {
            return None;
        }
        if name.eq_ignore_ascii_case("identified") {
            return self.after_identified();
        }
        // Alone, `key` is any map's. `API key` is not.
        let hint = match name.as_ref() {
            "key" | "Key" | "keys" | "Keys" => {
                Some(hint(&format!("{} {name}", word_before(before)))).filter(|hint| *hint == Hint::Sure)?
            }
            name => Some(hint(name)).filter(|hint| *hint != Hint::None)?,
        };
        if before.ends_with(b"<") && self.cursor.eat(">") {
            self.value_start = Some(self.cursor.at);
            let value = self.cursor.take(|byte| !b"<\r\n".contains(&byte));
            return (self.cursor.eat("</") && self.fits(&value, hint)).then_some(value);
        }
        let link = self.link(&name, before)?;
        if name.to_ascii_lowercase().ends_with("authorization") {
            self.value_start = Some(self.cursor.at);
            let quote = self.cursor.eat_quote().map_or(0, str::len);
            if SCHEMES.iter().any(|scheme| self.cursor.eat(scheme)) {
                return Some(self.bare_value()).filter(|value| self.fits(value, hint));
            }
            self.cursor.at -= quote;
            return self.value(&name, before, Hint::Maybe, link);
        }
        self.value(&name, before, hint, link)
    }

    /// SQL's `IDENTIFIED [WITH plugin] BY 'x'`.
    fn after_identified(&mut self) -> Option<Span> {
        if self.cursor.eat(" with ") {
            self.cursor.take(|byte| !byte.is_ascii_whitespace());
        }
        self.cursor.eat(" by ").then_some(())?;
        let quote = self.cursor.eat_quote()?;
        self.value_start = Some(self.cursor.at);
        self.cursor.take_quoted(quote).filter(|value| self.fits(value, Hint::Sure))
    }

    /// Leaves the cursor at the value.
    fn link(&mut self, name: &str, before: &[u8]) -> Option<Link> {
        let cursor = &mut self.cursor;
        cursor.skip_colours();
        let is_quoted = cursor.eat_quote().is_some();
        let is_spaced = cursor.skip_blanks();
        let link = if cursor.eat("==") || cursor.eat("::") {
            return None;
        } else if cursor.eat("=>") || cursor.eat(":=") {
            Link::States
        } else if cursor.eat("=") {
            if !is_spaced {
                cursor.skip_colours();
                return Some(Link::Assigns);
            }
            Link::States
        } else if cursor.eat(":") {
            // A test's verdict, or a part of a resource's name.
            if name == "PASS" || before.ends_with(b":") {
                return None;
            }
            if cursor.skip_blanks() || is_quoted { Link::States } else { Link::Adjoins }
        } else if matches!(cursor.peek()?, b',' | b'\r' | b'\n') {
            // `name: PASSWORD`, then `value: x`, as Kubernetes lists variables.
            cursor.take(|byte| b",\" \t\r\n".contains(&byte));
            (cursor.eat("value:") || cursor.eat("value\":")).then_some(Link::States)?
        } else if !is_spaced || is_quoted {
            return None;
        } else if name.eq_ignore_ascii_case("password") && cursor.peek()? == b'\'' {
            Link::Assigns
        } else if cursor.eat("is ") || cursor.eat("is: ") || name.starts_with("--") {
            Link::Suggests
        } else {
            Link::Adjoins
        };
        cursor.skip_blanks();
        Some(link)
    }

    fn value(&mut self, name: &str, before: &[u8], hint: Hint, link: Link) -> Option<Span> {
        let quote = self.cursor.eat_quote();
        let start = self.cursor.at;
        self.value_start = Some(start);
        // In `read -p "Password: " PW`, the quote closes a string.
        if quote.is_some() && b" \t\r\n),;|>+".contains(&self.cursor.peek()?) {
            return None;
        }
        let quoted = quote.and_then(|quote| self.cursor.take_quoted(quote));
        let value = quoted.clone().unwrap_or_else(|| {
            self.cursor.at = start;
            self.bare_value()
        });
        let text = self.text(&value);
        let is_secret = match link {
            _ if !self.fits(&value, hint) => false,
            Link::Adjoins => text.len() >= 12 && looks_random(&text),
            Link::Suggests => {
                text.len() >= 6 && !is_plain(&text) && !text.starts_with('-') && !self.is_code(name, &value)
            }
            _ if quoted.is_some() => true,
            _ if self.is_code(name, &value) => false,
            Link::Assigns => true,
            Link::States if !is_plain(&text) => text.len() >= 4,
            Link::States => self.cursor.ends_line() && introduces_a_word(name, before, &text),
        };
        is_secret.then_some(value)
    }

    /// Up to a blank, a quote or the next pair, without closing punctuation.
    fn bare_value(&mut self) -> Span {
        let word = self.cursor.take(is_in_word);
        let text = &self.bytes[word.clone()];
        let starts_pair = |at: &usize| {
            let name =
                text[at + 1..].iter().take_while(|byte| byte.is_ascii_alphabetic() || b"_-".contains(byte));
            let length = name.count();
            b";&,".contains(&text[*at]) && length > 1 && text.get(at + 1 + length) == Some(&b'=')
        };
        let is_cut = |at: &usize| {
            text[*at..].starts_with(b"\\n")
                || text[*at..].starts_with(b"&&")
                || (b";&,".contains(&text[*at]) && starts_pair(at))
        };
        let mut text = &text[..(0..text.len()).find(is_cut).unwrap_or(text.len())];
        while let [rest @ .., last] = text
            && (b",;\\".contains(last)
                || [b"()", b"[]", b"{}"].iter().any(|[open, close]| last == close && !rest.contains(open)))
        {
            text = rest;
        }
        word.start..word.start + text.len()
    }

    fn fits(&self, value: &Span, hint: Hint) -> bool {
        let text = self.text(value);
        !is_no_secret(&text) && (hint == Hint::Sure || looks_random(&text))
    }

    /// `getpass()`, `env["A"]`, `args.token`, `password=password`, or the start of a structure or of a placeholder.
    fn is_code(&self, name: &str, value: &Span) -> bool {
        let text = self.text(value);
        let head = text.split(['(', '[', '<']).next().unwrap_or_default();
        let is_name =
            head.chars().all(|c| c.is_ascii_alphanumeric() || "_.:&".contains(c)) && !looks_random(head);
        let is_lower_case = name.contains(char::is_lowercase);
        let opens = head.len() < text.len()
            && (head.is_empty()
                || text.ends_with([')', ']', '>', '(', '['])
                || is_plain(&text[head.len() + 1..]));
        text.starts_with('{')
            || (is_name
                && (opens || (is_lower_case && (text == name || (head.contains('.') && is_plain(head))))))
    }
}

/// Whether a plain word that ends the line is the label's value, and not the end of a message.
fn introduces_a_word(name: &str, before: &[u8], word: &str) -> bool {
    let recent = &before[before.len().saturating_sub(LONGEST_NAME)..];
    let line = String::from_utf8_lossy(recent.rsplit(|byte| *byte == b'\n').next().unwrap_or_default())
        .to_lowercase();
    let mut words = line.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1);
    match name.to_ascii_lowercase().as_str() {
        "passwd" | "pass" => false,
        "token" | "secret" | "key" => words.next().is_none() && word.len() >= 8,
        _ => !words.any(|word| is_listed(COMPLAINTS, word)),
    }
}

fn word_before(before: &[u8]) -> Cow<'_, str> {
    let word =
        before.strip_suffix(b" ").and_then(|rest| rest.rsplit(|byte| !byte.is_ascii_alphabetic()).next());
    String::from_utf8_lossy(word.unwrap_or_default())
}

fn is_in_word(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !matches!(byte, b'"' | b'\'' | b'`' | ESCAPE | 0)
}
