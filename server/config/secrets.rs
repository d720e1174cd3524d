//! The secrets that are known before any step runs.

use super::entries::Entry;
use super::value::Kind;
use crate::secrets::is_secret_name;

const LONGEST_WORD: usize = 8;
/// A shorter value of another program's variable is more likely a switch than a secret.
const SHORTEST_GUESS: usize = 6;

/// Our own keys and passwords, and the environment's, which a shell may have expanded into a task.
pub fn known(entries: &[Entry]) -> Vec<String> {
    let own = entries.iter().filter(|entry| entry.setting.kind == Kind::Secret).filter_map(|entry| {
        let value = entry.text.as_ref()?.trim();
        (!(entry.setting.key.ends_with("_api_key") && is_ordinary(value))).then(|| value.to_owned())
    });
    let guessed = std::env::vars_os().filter_map(|(name, value)| {
        let value = value.to_str()?.trim();
        let is_secret =
            value.len() >= SHORTEST_GUESS && !is_ordinary(value) && is_secret_name(name.to_str()?);
        is_secret.then(|| value.to_owned())
    });
    own.chain(guessed).collect()
}

/// A word or a number, such as the key `ollama` for a local server. Masking it would garble tasks and plans.
fn is_ordinary(value: &str) -> bool {
    let is_all = |test: fn(&u8) -> bool| value.as_bytes().iter().all(test);
    value.len() <= LONGEST_WORD && (is_all(u8::is_ascii_alphabetic) || is_all(u8::is_ascii_digit))
}
