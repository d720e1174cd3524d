//! What a value's own look says: that it is no secret, a common word, or random.

use crate::text::{Span, is_listed};

/// Says how a secret stands, or what type it has.
const STATES: &str = "true false yes no on off none null nil undefined empty unset set required optional enabled disabled \
    ok valid invalid expired missing incorrect unchanged changed updated created hidden redacted sensitive masked \
    unknown n/a str string bytes int bool any text eof done found accepted";
/// Passwords that are also everyday words in a terminal.
const COMMON: &str = "password passwd pass secret token changeme changeit admin administrator root user guest test testing \
    demo example default local localhost development production staging postgres postgresql mysql mariadb mongo mongodb \
    redis rabbitmq elastic elasticsearch opensearch cassandra clickhouse influxdb grafana prometheus keycloak wordpress \
    nextcloud jenkins docker kubernetes ubuntu debian vagrant raspberry oracle minio ollama database application \
    anonymous placeholder something neo4j";
/// Up to this length, a run of letters is as likely a word as a password.
const LONGEST_WORD: usize = 8;
const SHORTEST_RANDOM: usize = 8;

/// Where a known value can be masked without harm to other text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Only where it stands as a secret.
    InPlace,
    WholeWord,
    Anywhere,
}

/// `is_given` if the user said that it is a secret, so that an unknown word is taken for one.
pub fn reach(value: &str, is_given: bool) -> Reach {
    let is_word = value.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    match value.len() {
        ..4 => Reach::InPlace,
        _ if is_listed(COMMON, &value.to_ascii_lowercase()) || is_state(value) => Reach::InPlace,
        ..=LONGEST_WORD if (is_word || is_number) && !is_given => Reach::InPlace,
        length if length < LONGEST_WORD || is_word || is_number => Reach::WholeWord,
        _ => Reach::Anywhere,
    }
}

/// Nothing, a switch, a small number, a path, a public key, or something that only stands for a secret.
pub fn is_no_secret(value: &str) -> bool {
    let is_reference = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || (name.contains(char::is_alphabetic) && is_variable_like(name))
            || name.len() == 1
    });
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start))
        && value.chars().all(|c| c.is_alphanumeric() || "/._-~".contains(c))
        && !looks_random(value);
    let is_bracketed = [("<", ">"), ("[", "]"), ("(", ")"), ("%", "%")]
        .iter()
        .any(|(open, close)| value.starts_with(open) && value.ends_with(close));
    !value.contains(char::is_alphanumeric)
        || (value.len() < 4 && value.bytes().all(|byte| byte.is_ascii_digit()))
        || ["`", "{{", "***", "%s", "ssh-rsa ", "ssh-ed25519 ", "ecdsa-sha2-"]
            .iter()
            .any(|start| value.starts_with(start))
        || is_state(value)
        || is_reference
        || is_path
        || is_bracketed
}

/// Words and numbers, as prose and names have them.
pub fn is_plain(value: &str) -> bool {
    let is_one_kind =
        |part: &str| part.chars().all(char::is_alphabetic) || part.chars().all(|c| c.is_ascii_digit());
    value.split(['-', '_', '.', '/', ':', ',', '\'']).all(is_one_kind)
}

/// Whether most of it is random.
pub fn looks_random(value: &str) -> bool {
    2 * random_parts(value, SHORTEST_RANDOM).iter().map(Span::len).sum::<usize>() > value.len()
}

/// The stretches of at least `shortest` bytes that look like hexadecimal, Base64 or a generated password.
pub fn random_parts(text: &str, shortest: usize) -> Vec<Span> {
    let bytes = text.as_bytes();
    let mut parts: Vec<Span> = Vec::new();
    let mut at = 0;
    for run in bytes.chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()) {
        let span = at..at + run.len();
        at = span.end;
        if !run[0].is_ascii_alphanumeric() || is_word(run) {
            continue;
        }
        let joins = |gap: &[u8]| gap.len() <= 2 && gap.iter().all(|byte| b"+/-_!#%^*~".contains(byte));
        match parts.last_mut() {
            Some(last) if joins(&bytes[last.end..span.start]) => last.end = span.end,
            _ => parts.push(span),
        }
    }
    parts.retain(|part| part.len() >= shortest && is_scrambled(&bytes[part.clone()]));
    parts
}

fn is_state(value: &str) -> bool {
    is_listed(STATES, &value.trim_end_matches('.').to_ascii_lowercase())
}

/// `$NAME` and `$name`, but not `$ecr3tPw`.
fn is_variable_like(text: &str) -> bool {
    let name = crate::text::leading_name(text);
    let is_mixed = name.contains(char::is_lowercase) && name.contains(|c: char| c.is_ascii_digit());
    !name.is_empty() && !is_mixed
}

/// Letters in one case, or with a capital first, that could be spoken.
fn is_word(run: &[u8]) -> bool {
    let is_one_case = run[1..].iter().all(u8::is_ascii_lowercase) || run.iter().all(u8::is_ascii_uppercase);
    let is_hexadecimal = run.len() <= 4 && run.iter().all(u8::is_ascii_hexdigit);
    run.len() >= 3 && run[0].is_ascii_alphabetic() && is_one_case && !is_hexadecimal && !lacks_vowels(run)
}

fn lacks_vowels(run: &[u8]) -> bool {
    let vowels = run.iter().filter(|byte| b"aeiouAEIOU".contains(byte)).count();
    run.len() >= 16 && run.iter().all(u8::is_ascii_alphabetic) && 4 * vowels < run.len()
}

/// Names change between letters and digits, or to a capital, only now and then.
fn is_scrambled(part: &[u8]) -> bool {
    let changes = |pair: &&[u8]| {
        let (a, b) = (pair[0], pair[1]);
        let are_both = a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric();
        are_both
            && (a.is_ascii_digit() != b.is_ascii_digit()
                || (a.is_ascii_lowercase() && b.is_ascii_uppercase()))
    };
    let changes = part.windows(2).filter(changes).count();
    let usual_gap = if part.iter().any(u8::is_ascii_digit) { 8 } else { 5 };
    (changes >= 3 && changes * usual_gap >= part.len()) || lacks_vowels(part)
}
