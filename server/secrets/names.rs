//! What a variable's name, or a label in text, says about its value.

use super::values;
use crate::text::is_listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hint {
    None,
    /// A secret if it looks random, as for `STRIPE_KEY` or `auth`.
    Maybe,
    Sure,
}

/// After the telling word, these make it a name for something about the secret: `TOKEN_FILE`.
const ABOUT: &str = "name names file files path dir folder size length len bits url uri endpoint host port id ids arn ref \
    type kind format algorithm alg method mode scheme ttl lifetime timeout expiry expires expiration age days count \
    limit min max enabled disabled required policy prompt stdin fd env var command cmd helper provider store backend \
    engine manager vault ring version region namespace prefix suffix field header label user username login email \
    sock socket authentication encryption changed updated created date time at usage fingerprint alias pair rate";
/// Before it, these make it a switch or a count: `--no-password`, `MAX_TOKENS`.
const SWITCHES: &str = "no use skip ask require enable disable has is allow show hide with without max min num total \
    prompt generate rotate existing";
const SECRET_KEYS: &str = "api access secret private priv signing encryption encrypt master license licence auth app \
    account client admin session shared preshared service deploy unseal recovery jwt hmac subscription";
const PLAIN_KEYS: &str = "sort cache s object blob file state partition primary foreign unique public pub host hash range \
    row shard routing lookup index group idempotency dedup project issue label tag topology map config redis lock \
    search order hot short sorting gpg kms mon tur hoc";
const PLAIN_TOKENS: &str =
    "next page continuation pagination starting sync cancel cancellation unexpected eos bos pad unk";
const PLAIN_SECRETS: &str = "pull tls";
const PLAIN_PASSES: &str = "by com encom sur tres over under low high band first second single multi render ssh ask last \
    test tests fastcgi uwsgi";

pub fn hint(name: &str) -> Hint {
    let words = words(name);
    let telling = (0..words.len()).rev().find_map(|at| {
        let before = at.checked_sub(1).map_or("", |before| &words[before]);
        Some((at, of_word(&words[at], before)?))
    });
    let Some((at, hint)) = telling else { return Hint::None };
    let after = &words[at + 1..];
    match () {
        () if matches!(name, "PWD" | "OLDPWD") => Hint::None,
        () if is_listed(SWITCHES, &words[0]) || after.iter().any(|word| is_listed(ABOUT, word)) => Hint::None,
        // `PASSWORD_PROD` is a password, and `password_reset` is anything.
        () if !after.is_empty() && name.contains(char::is_lowercase) => hint.min(Hint::Maybe),
        () => hint,
    }
}

/// Whether a value of this name could be a secret, and so is typed and shown with care.
pub fn is_secret_name(name: &str) -> bool {
    hint(name) != Hint::None
}

/// Whether this value of this name is one.
pub fn is_secret(name: &str, value: &str) -> bool {
    match hint(name) {
        Hint::None => false,
        Hint::Maybe => values::looks_random(value),
        Hint::Sure => !values::is_no_secret(value),
    }
}

/// `None` for a word that says nothing. Its qualifier is joined to it, as in `dbpass`, or else is the word before.
fn of_word(word: &str, before: &str) -> Option<Hint> {
    let qualifier =
        |ending: &str| word.strip_suffix(ending).map(|stem| if stem.is_empty() { before } else { stem });
    let unless =
        |plain: &str, qualifier: &str| if is_listed(plain, qualifier) { Hint::None } else { Hint::Sure };
    if let Some(qualifier) =
        ["password", "passwd", "passphrase", "passcode", "pwd", "pw"].into_iter().find_map(qualifier)
    {
        Some(unless("no ht ch", qualifier))
    } else if let Some(qualifier) = qualifier("pass") {
        Some(unless(PLAIN_PASSES, qualifier))
    } else if let Some(qualifier) = qualifier("secret") {
        Some(unless(PLAIN_SECRETS, qualifier))
    } else if let Some(qualifier) = qualifier("token") {
        Some(unless(PLAIN_TOKENS, qualifier))
    } else if let Some(qualifier) = qualifier("key") {
        let is_sure = is_listed(SECRET_KEYS, qualifier);
        Some(if is_sure { Hint::Sure } else { unless(PLAIN_KEYS, qualifier).min(Hint::Maybe) })
    } else if word == "authorization" {
        Some(Hint::Sure)
    } else {
        is_listed("passwords secrets tokens keys auth bearer cookie cred creds credential credentials", word)
            .then_some(Hint::Maybe)
    }
}

/// In lower case, split at capitals too, and without digits.
fn words(name: &str) -> Vec<String> {
    let runs = name.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    let words = runs.flat_map(|run| run.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())));
    words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()).collect()
}
