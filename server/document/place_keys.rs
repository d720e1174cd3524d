//! The keys that say where steps run. A slip in one is an error, since ignoring it would run them somewhere else.

use super::Problem;
use super::attributes::is_known;
use super::excerpt::shift;
use super::info::{Info, Pair};
use crate::text::nearest;

pub const PLACE_KEYS: [&str; 5] = ["ssh", "cwd", "sandbox", "shell", "interpreter"];

/// What people write for them on a fence. In front matter, these are as likely to be a site generator's.
const SYNONYMS: [(&str, &str); 7] = [
    ("host", "ssh"),
    ("hostname", "ssh"),
    ("remote", "ssh"),
    ("workdir", "cwd"),
    ("workingdir", "cwd"),
    ("workingdirectory", "cwd"),
    ("chdir", "cwd"),
];

/// The place key that `key` is, or stands for in another case or with a slip.
pub fn meant_by(key: &str) -> Option<&'static str> {
    match letters(key).as_str() {
        // One slip away from a short key lie many real words, such as `ssl`, `cmd` and `shelf`.
        "ssh" | "shh" | "shs" | "sshh" | "sshhost" | "sshdestination" => Some("ssh"),
        "cwd" | "cdw" | "wcd" => Some("cwd"),
        "shell" | "shel" => Some("shell"),
        other => {
            nearest(other, ["sandbox", "interpreter"]).filter(|meant| strsim::osa_distance(other, meant) <= 1)
        }
    }
}

pub fn misspelt(key: &str, meant: &str) -> String {
    format!("`{key}` is not `{meant}`, so it is not certain where to run. Write `{meant}`, or take it out.")
}

pub fn without_value(key: &str) -> String {
    format!(
        "`{key}` needs exactly one value, so it is not certain where to run. Give it one, or take it out."
    )
}

/// `offset` is where the info string starts in the document.
pub fn doubts_in_fence(info: &Info, offset: usize) -> Vec<Problem> {
    let mut doubts = Vec::new();
    // Attributes that cannot be read may hold a place.
    if let Some(error) = &info.error
        && let Some(span) = info.braces.clone().or_else(|| Some(info.pairs.last()?.value_span.clone()))
        && (info.is_json || info.pairs.last().is_some_and(mentions_place))
    {
        let message =
            format!(r#"These attributes cannot be read ({error}). Write them as {{"name":"value"}}."#);
        doubts.push(Problem::error("invalid-attribute", shift(span, offset), message));
    }
    let mut seen: Vec<&Pair> = Vec::new();
    for (index, pair) in info.pairs.iter().enumerate() {
        let synonym =
            || SYNONYMS.iter().find(|(word, _)| *word == letters(&pair.key)).map(|(_, meant)| *meant);
        let is_other = is_flag(pair) || is_known(&pair.key);
        let Some(meant) = meant_by(&pair.key).or_else(|| synonym().filter(|_| !is_other)) else { continue };
        let span = shift(pair.key_span.clone(), offset);
        let error = |message| Problem::error("invalid-attribute", span.clone(), message);
        // `cwd=my folder`
        let runs_on = info.pairs.get(index + 1).is_some_and(|next| {
            meant == "cwd"
                && pair.value_span.len() == pair.value.len()
                && is_flag(next)
                && !is_known(&next.key)
        });
        let earlier = seen.iter().find(|earlier| earlier.key == pair.key);
        // Runme writes keys that have no value.
        let is_empty = pair.value.trim().is_empty() && meant == "ssh";
        let is_repeated = earlier.is_some_and(|earlier| earlier.value != pair.value);
        if earlier.is_none() && pair.key == meant {
            seen.push(pair);
        }
        doubts.push(match () {
            () if is_flag(pair) && meant == "shell" => continue,
            () if meant == "sandbox" => {
                error("A step cannot have a `sandbox` of its own. Put it in the front matter.".into())
            }
            () if pair.key.contains(':') => {
                error(format!("`{}` is no attribute. Write `{meant}=VALUE`.", pair.key))
            }
            () if pair.key != meant => error(misspelt(&pair.key, meant)).fixed_by(
                format!("Change to `{meant}`"),
                span.clone(),
                meant,
            ),
            () if is_flag(pair) || is_empty || is_repeated || runs_on => error(without_value(meant)),
            () => continue,
        });
    }
    doubts
}

/// In its key, or in a value that has swallowed the rest of the line.
fn mentions_place(pair: &Pair) -> bool {
    PLACE_KEYS.iter().any(|key| pair.key == *key || pair.value.contains(&format!("{key}=")))
}

fn is_flag(pair: &Pair) -> bool {
    pair.value_span.is_empty() && pair.value == "true"
}

/// `ssh:db1` is a key with no value to the reader of words.
fn letters(key: &str) -> String {
    let key = key.split(':').next().unwrap_or(key);
    key.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
