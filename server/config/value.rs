//! The types that a setting can have, and how each is read from text.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;

use super::{CacheBackend, Engine, KnowledgeMode};
use crate::audit::{Profile, Risk};

/// What a time of 0 stands for: longer than any run, and still safe to add to a clock.
pub const NO_LIMIT: Duration = Duration::from_secs(10 * 365 * 86_400);

const SIZE_UNITS: [(&str, u64); 7] = [
    ("kib", 1 << 10),
    ("mib", 1 << 20),
    ("gib", 1 << 30),
    ("kb", 1_000),
    ("mb", 1_000_000),
    ("gb", 1_000_000_000),
    ("b", 1),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Switch,
    /// A whole number from the first to the second.
    Count(u64, u64),
    Number(f64, f64),
    Size,
    Time,
    OneOf(&'static [&'static str]),
    Text,
    /// One word that becomes another program's argument, so it cannot look like an option.
    Name,
    Secret,
    Url,
    Path,
    /// A path, or a name to look for on `PATH`.
    Program,
    List,
}

#[derive(Clone, PartialEq, PartialOrd)]
pub enum Value {
    Unset,
    Switch(bool),
    Count(u64),
    Number(f64),
    Time(Duration),
    Text(String),
    Path(PathBuf),
    List(Vec<String>),
}

impl Kind {
    /// A relative path starts at `base`, or else at the current folder.
    pub fn parse(self, text: &str, base: Option<&Path>) -> Option<Value> {
        let text = text.trim();
        let is_word = !text.starts_with('-') && !text.contains(char::is_whitespace);
        if text.contains(char::is_control) {
            return None;
        }
        match self {
            Self::Switch => switch(text).map(Value::Switch),
            Self::Count(min, max) => text.parse().ok().filter(|n| (min..=max).contains(n)).map(Value::Count),
            Self::Number(min, max) => {
                text.parse().ok().filter(|n| (min..=max).contains(n)).map(Value::Number)
            }
            Self::Size => size(text).map(Value::Count),
            Self::Time => time(text).map(Value::Time),
            Self::OneOf(names) => names
                .iter()
                .find(|name| name.eq_ignore_ascii_case(text))
                .map(|&name| Value::Text(name.into())),
            Self::Text | Self::Secret => Some(Value::Text(text.into())),
            Self::Name => is_word.then(|| Value::Text(text.into())),
            Self::Url => is_word.then(|| url(text)).flatten().map(Value::Text),
            Self::Program if !text.contains('/') => Some(Value::Path(text.into())),
            Self::Path | Self::Program => path(text, base).map(Value::Path),
            Self::List => {
                Some(Value::List(text.split([',', ' ']).filter(|s| !s.is_empty()).map(Into::into).collect()))
            }
        }
    }

    /// Completes "must be ...".
    pub fn expected(self) -> String {
        match self {
            Self::Switch => "1, true or yes, or else 0, false or no".into(),
            Self::Count(min, max) => format!("a whole number from {min} to {max}"),
            Self::Number(min, max) => format!("a number from {min} to {max}"),
            Self::Size => "a number of bytes above 0, such as 65536 or 10MiB".into(),
            Self::Time => "a number of seconds, or a time with its unit, such as 90s or 5m".into(),
            Self::OneOf(names) => format!("one of {}", names.join(", ")),
            Self::Text | Self::Secret => "one line of text".into(),
            Self::Name => "one word that does not start with a dash".into(),
            Self::Url => "an address that starts with http:// or https://".into(),
            Self::Path | Self::Program => "a path".into(),
            Self::List => "a list with commas between its items".into(),
        }
    }
}

impl Value {
    /// With any secret left out.
    pub fn shown(&self, kind: Kind) -> String {
        match self {
            Self::Unset => String::new(),
            Self::Text(_) if kind == Kind::Secret => "(hidden)".into(),
            Self::Text(text) if kind == Kind::Url => without_credentials(text),
            Self::Text(text) => text.clone(),
            Self::Switch(on) => on.to_string(),
            Self::Count(count) => count.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Time(NO_LIMIT) => "0".into(),
            Self::Time(time) => humantime::format_duration(*time).to_string(),
            Self::Path(path) => path.display().to_string(),
            Self::List(items) => items.join(","),
        }
    }
}

/// A type that a field of the settings can have.
pub trait Field: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

impl<T: Field> Field for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        Some(T::from_value(value))
    }
}

macro_rules! fields {
    ($($type:ty: $variant:ident => $convert:expr;)*) => {$(
        impl Field for $type {
            fn from_value(value: Value) -> Option<Self> {
                if let Value::$variant(inner) = value { $convert(inner) } else { None }
            }
        }
    )*};
}

fields! {
    bool: Switch => Some;
    u16: Count => narrow;
    u64: Count => Some;
    usize: Count => narrow;
    f64: Number => Some;
    Duration: Time => Some;
    String: Text => Some;
    PathBuf: Path => Some;
    Vec<String>: List => Some;
    Risk: Text => variant;
    Profile: Text => variant;
    Engine: Text => variant;
    CacheBackend: Text => variant;
    KnowledgeMode: Text => variant;
}

fn narrow<T: TryFrom<u64>>(count: u64) -> Option<T> {
    count.try_into().ok()
}

fn variant<T: ValueEnum>(name: String) -> Option<T> {
    T::from_str(&name, true).ok()
}

fn switch(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

fn size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let with_unit = SIZE_UNITS.iter().find_map(|(unit, bytes)| Some((text.strip_suffix(unit)?, *bytes)));
    let (count, unit) = with_unit.unwrap_or((&text, 1));
    count.trim().parse::<u64>().ok()?.checked_mul(unit).filter(|&bytes| bytes > 0)
}

fn time(text: &str) -> Option<Duration> {
    let time = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => humantime::parse_duration(text).ok()?,
    };
    Some(if time.is_zero() { NO_LIMIT } else { time.min(NO_LIMIT) })
}

/// A bare `localhost:11434`, as Ollama's own variable has it, is taken too.
fn url(text: &str) -> Option<String> {
    let is_loopback = ["localhost:", "127.0.0.1:", "[::1]:"].iter().any(|host| text.starts_with(host));
    let text = if is_loopback { format!("http://{text}") } else { text.to_owned() };
    matches!(url::Url::parse(&text).ok()?.scheme(), "http" | "https").then_some(text)
}

fn without_credentials(address: &str) -> String {
    url::Url::parse(address).map_or(String::new(), |url| url.origin().ascii_serialization() + url.path())
}

fn path(text: &str, base: Option<&Path>) -> Option<PathBuf> {
    let path = match Path::new(text).strip_prefix("~") {
        Ok(rest) => std::env::home_dir()?.join(rest),
        Err(_) => base.unwrap_or(Path::new("")).join(text),
    };
    std::path::absolute(path).ok()
}
