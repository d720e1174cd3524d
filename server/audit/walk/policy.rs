//! What a profile, a command policy and the user's own rules add. They see every command, builtins and wrappers too.

use super::Walker;
use super::call::Call;
use super::default::is_dry_run;
use crate::audit::rules::{Arguments, Index};

impl Walker<'_> {
    /// `own` are the arguments of a wrapper itself, apart from the command that it runs.
    pub(super) fn check_policy(&mut self, call: &Call, own: Option<&Arguments>) {
        let policy = self.policy;
        // A folder can bring its own rules, so they add to the verdict and never stand in for it.
        let reports = self.reports;
        for (index, _) in self.policy_hits(&policy.blocked, call, own) {
            let command = &policy.additions.blocked_commands[index];
            self.report(
                "blocked-command",
                format!("{}. {}", command.shown(call.name), command.reason).trim_end(),
            );
        }
        if !is_dry_run(call) {
            for (index, subject) in self.policy_hits(&policy.own.patterns, call, own) {
                self.report(&policy.own.rules[index].name, subject.as_deref().unwrap_or(call.name));
            }
        }
        // The statement's own text is matched once it has been followed.
        if !policy.patterns.is_empty() && !call.program.starts_with('@') {
            let line = format!("{} {}", call.name, call.words.join(" "));
            let written = self.text.get(self.span.clone()).unwrap_or_default();
            if !policy.patterns.iter().any(|(regex, _)| regex.is_match(written)) {
                self.custom_patterns(&line);
            }
        }
        self.reports = reports;
    }

    pub(super) fn custom_patterns(&mut self, text: &str) {
        if let Some((_, description)) = self.policy.patterns.iter().find(|(regex, _)| regex.is_match(text)) {
            self.report("custom-pattern", description);
        }
    }

    pub(super) fn check_redirection_policy(&mut self, path: &str) {
        let policy = self.policy;
        let targets = &policy.additions.blocked_redirection_targets;
        if targets.is_empty() {
            return;
        }
        let is_sink = self.is_in("sink", path);
        let forms = [self.resolve(path), self.canonical(path), path.to_owned()].map(|form| form + "/");
        let is_hit = |prefix: &str| match is_sink {
            // `/dev/` is not meant to cover `/dev/null`.
            true => prefix == path,
            false => forms.iter().any(|form| form.starts_with(prefix)),
        };
        if let Some(target) = targets.iter().find(|target| is_hit(&target.prefix)) {
            self.report("blocked-redirection", format!("{path}. {}", target.reason).trim_end());
        }
    }

    fn policy_hits(
        &mut self,
        patterns: &Index<usize>,
        call: &Call,
        own: Option<&Arguments>,
    ) -> Vec<(usize, Option<String>)> {
        let names = [call.program, call.name];
        if !names.iter().any(|name| patterns.knows(name)) {
            return Vec::new();
        }
        let classify = self.classifier();
        let mut hits = Vec::new();
        for name in names {
            let direct = patterns.matches(name, own.unwrap_or(&call.arguments), &classify);
            // `sudo rm -r` names the wrapped command too, whereas `sudo -i` is not about `sudo sed -i`.
            let own_end = own.map(|own| own.operands.last().map_or(0, |operand| operand.index + 1));
            let through = patterns.matches(name, &call.arguments, &classify);
            let through = through.filter(|(_, found)| own_end.is_some_and(|end| found.end > end));
            hits.extend(
                direct.chain(through).map(|(&index, found)| (index, found.subject.map(str::to_owned))),
            );
        }
        hits
    }
}
