//! Keys that can be recognised by their shape.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem;

use super::cursor::continues_word;
use super::{Findings, LONGEST_SECRET};
use crate::text::Span;

#[derive(Clone, Copy)]
enum Body {
    /// At least this many letters, digits, dashes and underscores.
    Token(usize),
    /// Exactly this many capitals and digits.
    Capitals(usize),
    /// Three dotted parts.
    Dotted,
    Pem,
}

const FORMATS: &[(&str, Body)] = &[
    ("AKIA", Body::Capitals(16)),
    ("ASIA", Body::Capitals(16)),
    ("AIza", Body::Token(35)),
    ("ghp_", Body::Token(30)),
    ("gho_", Body::Token(30)),
    ("ghu_", Body::Token(30)),
    ("ghs_", Body::Token(30)),
    ("ghr_", Body::Token(30)),
    ("github_pat_", Body::Token(30)),
    ("glpat-", Body::Token(20)),
    ("sk-", Body::Token(20)),
    ("sk_live_", Body::Token(16)),
    ("rk_live_", Body::Token(16)),
    ("xoxb-", Body::Token(20)),
    ("xoxp-", Body::Token(20)),
    ("xoxa-", Body::Token(20)),
    ("xapp-", Body::Token(20)),
    ("npm_", Body::Token(36)),
    ("pypi-AgE", Body::Token(40)),
    ("hf_", Body::Token(34)),
    ("tvly-", Body::Token(20)),
    ("dop_v1_", Body::Token(40)),
    ("hvs.", Body::Token(24)),
    ("AGE-SECRET-KEY-", Body::Token(40)),
    ("eyJ", Body::Dotted),
    ("-----BEGIN ", Body::Pem),
];

static PREFIXES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(FORMATS.iter().map(|(prefix, _)| prefix))
        .ok()
});

struct Candidate {
    span: Span,
    is_key: bool,
    /// More bytes could still belong to it.
    open: bool,
}

pub fn find(bytes: &[u8], findings: &mut Findings) {
    for candidate in candidates(bytes) {
        findings.note_unfinished(candidate.open.then_some(candidate.span.start));
        findings.secrets.extend(candidate.is_key.then_some(candidate.span));
    }
}

fn candidates(bytes: &[u8]) -> impl Iterator<Item = Candidate> {
    let mut scanned = 0;
    PREFIXES.iter().flat_map(move |prefixes| prefixes.find_iter(bytes)).filter_map(move |prefix| {
        let start = prefix.start();
        let body = FORMATS[prefix.pattern()].1;
        if start < scanned || (continues_word(&bytes[..start]) && !matches!(body, Body::Pem)) {
            return None;
        }
        let rest = &bytes[prefix.end()..bytes.len().min(start + LONGEST_SECRET)];
        let (length, is_key) = body.measure(rest)?;
        let end = prefix.end() + length;
        scanned = end;
        Some(Candidate { span: start..end, is_key, open: end == bytes.len() && end - start < LONGEST_SECRET })
    })
}

impl Body {
    /// How much of `rest` fits, and whether that is enough for a key.
    fn measure(self, rest: &[u8]) -> Option<(usize, bool)> {
        let run = |fits: fn(&u8) -> bool| &rest[..rest.iter().take_while(|byte| fits(byte)).count()];
        match self {
            Body::Token(shortest) => {
                let body = run(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte));
                // Names such as sk-learn-example-project are lower-case words; keys are not.
                let wordy = body.iter().all(|byte| !byte.is_ascii_digit() && !byte.is_ascii_uppercase())
                    && body.iter().any(|byte| b"-_".contains(byte));
                Some((body.len(), body.len() >= shortest && !wordy))
            }
            Body::Capitals(exactly) => {
                let body = run(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
                Some((body.len(), body.len() == exactly))
            }
            Body::Dotted => {
                let body = run(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte));
                Some((
                    body.len(),
                    body.split(|&byte| byte == b'.').filter(|part| part.len() >= 8).count() >= 3,
                ))
            }
            Body::Pem => measure_pem(rest),
        }
    }
}

fn measure_pem(rest: &[u8]) -> Option<(usize, bool)> {
    let Some(label_end) = memmem::find(rest, b"-----") else {
        return (rest.len() < 40 && !rest.contains(&b'\n')).then_some((rest.len(), false));
    };
    memmem::find(&rest[..label_end], b"PRIVATE KEY")?;
    let Some(footer) = memmem::find(rest, b"-----END ") else {
        // Cut short, or only mentioned: what follows the header is key material as long as it looks like it.
        let body = &rest[label_end + 5..];
        let length =
            body.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/=-\r\n".contains(byte)).count();
        let length = if body[..length].ends_with(b"-----END") { body.len() } else { length };
        return Some((label_end + 5 + length, length > 40));
    };
    let after = footer + "-----END ".len();
    Some((memmem::find(&rest[after..], b"-----").map_or(rest.len(), |at| after + at + 5), true))
}
