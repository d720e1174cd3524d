//! Asks a shell which paths exist already, so that the audit calls only new ones the guide's own.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::Run;
use crate::audit::{Context, Policy, Risk};
use crate::gate::{Approver, Audited, Consent, Placement, Proposal};
use crate::run::task::Task;
use crate::shell::{Observer, ShellEvent};
use crate::text::shell_quote;

const PATIENCE: Duration = Duration::from_secs(30);
const MARK: &str = "mdstep-absent-";

impl Run<'_> {
    /// As [`Run::audit_live`], knowing which of the things that the task makes are new.
    pub(super) async fn audit_with_ownership(&mut self, task: &Task) -> (Audited, Context) {
        let (audited, context) = self.audit_live(task);
        let (document, policy) = (&self.guide.document, &self.request.policy);
        let paths = &audited.audit().new_paths;
        if paths.is_empty()
            || !self.shells.on(&task.target).is_ok_and(|live| live.removes_own(document, policy))
        {
            return (audited, context);
        }
        let absent = self.absent(task, paths).await.unwrap_or_default();
        self.shells.audit(task, &self.guide.document, &self.request.policy, absent)
    }

    /// `None` if the shell could not say.
    async fn absent(&mut self, task: &Task, paths: &[String]) -> Option<Vec<String>> {
        let paths: Vec<&String> =
            paths.iter().filter(|path| path.starts_with(['/', '~']) && !path.contains("${")).collect();
        let placement = Placement { folder: None, interpreter: None, ..task.proposal().placement };
        let approved = Proposal { script: question(&paths), placement, ..Proposal::default() }
            .audit(&Policy::default(), &mut Context::default())
            .approve(Consent::Standing { by: Approver::Request, max_risk: Risk::Low })
            .ok()?;
        let printed = Arc::new(Mutex::new(Some(Vec::new())));
        // What a background job prints afterwards is shown as usual.
        let (answer, usual) = (Arc::clone(&printed), self.listener("").observer());
        let observer: Observer =
            Arc::new(move |event: ShellEvent<'_>| match (answer.lock().as_mut(), event) {
                (Some(printed), ShellEvent::Output(bytes)) => printed.extend_from_slice(bytes),
                (_, event) => usual(event),
            });
        let end = self.shells.on(&task.target).ok()?.shell.run(&approved, Some(PATIENCE), observer).await;
        let printed = printed.lock().take().filter(|_| end.is_ok())?;
        let printed = String::from_utf8_lossy(&printed);
        let numbers =
            printed.lines().filter_map(|line| line.trim().strip_prefix(MARK)?.parse::<usize>().ok());
        Some(numbers.filter_map(|number| Some((*paths.get(number)?).clone())).collect())
    }
}

/// A path is absent only if the nearest folder above it can be searched.
fn question(paths: &[&String]) -> String {
    let word = |path: &&String| match path.strip_prefix("~/") {
        Some(rest) => format!("~/{}", shell_quote(rest)),
        None => shell_quote(path).to_string(),
    };
    let words: Vec<String> = paths.iter().map(word).collect();
    format!(
        r#"(
number=0
for wanted in {}; do
  found=$wanted
  while [ -n "$found" ] && [ ! -e "$found" ] && [ ! -L "$found" ] && [ "$found" != "${{found%/*}}" ]; do found=${{found%/*}}; done
  if [ "$found" != "$wanted" ] && [ -x "$found/" ]; then printf '\n%s\n' "{MARK}$number"; fi
  number=$((number + 1))
done
)"#,
        words.join(" ")
    )
}
