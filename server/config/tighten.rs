//! The ways in which a folder that is not trusted may still change a setting.

use super::Settings;
use super::value::{Field, Value};
use crate::audit::{Profile, Risk};

#[derive(Clone, Copy)]
pub struct Rule {
    /// Completes "may only ...".
    pub summary: &'static str,
    pub allows: fn(&Change) -> bool,
}

pub struct Change<'a> {
    pub key: &'a str,
    pub from: &'a Value,
    pub to: &'a Value,
    /// What the user's own layers give.
    pub own: &'a Settings,
}

pub const OFF: Rule = Rule { summary: "turn it off", allows: |change| *change.to == Value::Switch(false) };

pub const ON: Rule = Rule { summary: "turn it on", allows: |change| *change.to == Value::Switch(true) };

pub const LOWER: Rule =
    Rule { summary: "lower it", allows: |change| *change.from == Value::Unset || change.to <= change.from };

pub const IF_UNSET: Rule =
    Rule { summary: "set it if you have not", allows: |change| *change.from == Value::Unset };

/// Unset, the limit is `medium` for text from a model, so `high` would raise it.
pub const LOWER_RISK: Rule = Rule {
    summary: "lower it",
    allows: |change| {
        Risk::from_value(change.to.clone())
            .is_some_and(|to| to <= change.own.max_risk.unwrap_or(Risk::Medium))
    },
};

pub const STRICTER: Rule = Rule {
    summary: "make it stricter",
    allows: |change| {
        let own = change.own.profile.unwrap_or(Profile::Runbook);
        Profile::from_value(change.to.clone()).is_some_and(|to| to as u8 >= own as u8)
    },
};

pub const ADD_SANDBOX: Rule = Rule {
    summary: "add a sandbox",
    allows: |change| change.own.sandbox_type.is_none() && change.own.ssh_destination.is_none(),
};

/// With a folder's key, the user's prompts would go to someone else's account.
pub const FIRST_KEY: Rule = Rule {
    summary: "set it if you have not, and your provider stays the same",
    allows: |change| (IF_UNSET.allows)(change) && (SAME_PROVIDER.allows)(change),
};

/// A key is enough to select its provider, so a folder's key could otherwise send prompts elsewhere.
pub const SAME_PROVIDER: Rule = Rule {
    summary: "set it if your provider stays the same",
    allows: |change| {
        let wanted = match (change.key.strip_suffix("_api_key"), change.to) {
            (Some(_), _) if change.own.llm_provider.is_some() => return true,
            (Some(provider), _) => provider,
            (None, Value::Text(name)) => name,
            (None, _) => return false,
        };
        provider_of(change.own).is_none_or(|own| own.eq_ignore_ascii_case(wanted))
    },
};

fn provider_of(own: &Settings) -> Option<&str> {
    let signs = [
        ("openrouter", [&own.openrouter_api_key, &own.openrouter_base_url]),
        ("openai", [&own.openai_api_key, &own.openai_base_url]),
        ("gemini", [&own.gemini_api_key, &own.gemini_base_url]),
        ("ollama", [&own.ollama_model, &own.ollama_base_url]),
    ];
    let detected = signs.into_iter().find(|(_, signs)| signs.iter().any(|sign| sign.is_some()));
    own.llm_provider.as_deref().or(detected.map(|(name, _)| name))
}
