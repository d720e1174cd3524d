//! The one screen before an attended run: its steps, its choices, what it leaves, and what it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Drawing;
use crate::audit::{Auditor, Risk};
use crate::document::{Document, Ground, OffKind, Question, Route, Step, System, Verdict};
use crate::front::StepRef;
use crate::store::corrections::Corrections;
use crate::syntax;
use crate::text::{is_name_char, tally};

/// The prompts of a route this short say all there is about its risks and needs soon enough.
const STEPS_AT_A_GLANCE: usize = 3;
/// Lines of one list, after which only its count is given.
const MAX_LINES: usize = 40;
const MAX_PROGRAMS: usize = 200;

pub struct Overview<'a> {
    drawing: &'a Drawing<'a>,
    document: &'a Document,
    is_selected: &'a (dyn Fn(usize) -> bool + Sync),
    risks: Option<Vec<Risk>>,
    /// Whether the target lacks each program that it has been asked about.
    lacks: BTreeMap<String, bool>,
}

impl<'a> Overview<'a> {
    pub fn new(drawing: &'a Drawing<'a>, is_selected: &'a (dyn Fn(usize) -> bool + Sync)) -> Self {
        Self {
            drawing,
            document: &drawing.request.document,
            is_selected,
            risks: None,
            lacks: BTreeMap::new(),
        }
    }

    /// Whether it says anything that the user has not just said, or is about to be asked.
    pub async fn has_news(&mut self, route: &Route, remembered: &Corrections) -> bool {
        let is_decided = route.decisions.iter().any(|decision| {
            decision.picked.is_some_and(|(at, ground)| {
                ground != Ground::User
                    || remembered.picks.contains(&self.document.choices[decision.choice].labels[at])
            })
        });
        let is_inferred = |kind| matches!(kind, OffKind::System | OffKind::Purpose(_));
        if is_decided
            || !remembered.steps.is_empty()
            || self.selected(route).any(|(_, verdict)| verdict.off().is_some_and(|off| is_inferred(off.kind)))
        {
            return true;
        }
        let steps = self.on_route(route);
        steps.len() > STEPS_AT_A_GLANCE
            && (!self.inputs(&steps).is_empty()
                || self.risks(&steps).iter().any(|risk| *risk >= Risk::High)
                || !self.missing(&steps).await.is_empty())
    }

    pub async fn text(&mut self, route: &Route, system: &System) -> String {
        let (document, steps) = (self.document, self.on_route(route));
        let row = |(step, risk): (&&Step, Risk)| {
            let risk = (risk >= Risk::High).then(|| risk.to_string());
            let notes = risk
                .into_iter()
                .chain(step.host.clone())
                .chain(step.context.optional().map(|_| "optional".to_owned()));
            let notes: Vec<String> = notes.collect();
            let notes = if notes.is_empty() { String::new() } else { format!("  [{}]", notes.join(", ")) };
            let title = StepRef { hint: Some(step.summary()), ..StepRef::of(step, document) }.title();
            format!("{title}{notes}")
        };
        let choice = |decision| document.account_of(decision, system);
        let mut off: Vec<(usize, &str)> = self
            .selected(route)
            .filter_map(|(step, verdict)| Some((step.number, verdict.off()?.reason.as_str())))
            .collect();
        off.dedup_by_key(|(_, reason)| *reason);
        let lists = [
            ("Steps", steps.iter().zip(self.risks(&steps)).map(row).collect()),
            ("Choices", route.decisions.iter().map(choice).collect()),
            (
                "Off the route",
                off.into_iter().map(|(number, reason)| format!("from step {number}: {reason}")).collect(),
            ),
            ("Inputs", self.inputs(&steps)),
            ("Programs that the target lacks", self.missing(&steps).await),
        ];
        let section = |(title, mut lines): (&str, Vec<String>)| {
            let more = tally(&[(lines.len().saturating_sub(MAX_LINES), "more")]);
            lines.truncate(MAX_LINES);
            lines.extend(more);
            (!lines.is_empty()).then(|| format!("{title}\n  {}", lines.join("\n  ")))
        };
        self.drawing.masker.mask(&lists.into_iter().filter_map(section).collect::<Vec<_>>().join("\n"))
    }

    fn selected<'r>(&self, route: &'r Route) -> impl Iterator<Item = (&'a Step, &'r Verdict)> + use<'a, 'r> {
        let is_selected = self.is_selected;
        self.document.steps.iter().zip(&route.verdicts).filter(move |(step, _)| is_selected(step.number - 1))
    }

    fn on_route(&self, route: &Route) -> Vec<&'a Step> {
        let is_settled =
            |verdict: &Verdict| matches!(verdict, Verdict::Run | Verdict::Ask(Question::Host(_)));
        self.selected(route).filter(|(_, verdict)| is_settled(verdict)).map(|(step, _)| step).collect()
    }

    fn risks(&mut self, steps: &[&Step]) -> Vec<Risk> {
        let audit = || Auditor::new(Arc::clone(&self.drawing.request.policy)).audit(self.document);
        let risks = self.risks.get_or_insert_with(|| audit().steps.iter().map(|audit| audit.risk).collect());
        steps.iter().map(|step| risks[step.number - 1]).collect()
    }

    fn inputs(&self, steps: &[&Step]) -> Vec<String> {
        let needed: BTreeSet<&String> = steps.iter().flat_map(|step| &step.inputs).collect();
        let given = &self.drawing.request.options.variables;
        let open =
            self.document.inputs.iter().filter(|input| {
                needed.contains(&input.name) && !given.keys().any(|name| input.answers_to(name))
            });
        open.map(|input| {
            input.description.as_ref().map_or(input.name.clone(), |what| format!("{}: {what}", input.name))
        })
        .collect()
    }

    /// A program that the route names before it runs it is taken to be installed or defined there.
    async fn missing(&mut self, steps: &[&Step]) -> Vec<String> {
        let (mut named, mut needed) = (BTreeSet::new(), BTreeSet::new());
        for step in steps.iter().filter(|step| {
            step.role.is_code()
                && step.host.is_none()
                && step.attributes.interpreter.is_none()
                && step.attributes.ssh.is_none()
        }) {
            let script = step.parseable_script();
            let is_word = |c: char| is_name_char(c) || c == '-';
            let is_own = |name: &String| {
                [format!("/{name}"), format!("{name}()"), format!("install {name}")]
                    .iter()
                    .any(|sign| script.contains(sign))
            };
            let programs = syntax::parse(&script)
                .programs()
                .into_iter()
                .filter(|name| !name.is_empty() && name.chars().all(is_word));
            needed.extend(programs.filter(|name| !named.contains(name.as_str()) && !is_own(name)));
            named.extend(step.script.split(|c| !is_word(c)));
        }
        let unknown: Vec<String> = needed
            .iter()
            .filter(|name| !self.lacks.contains_key(*name))
            .take(MAX_PROGRAMS)
            .cloned()
            .collect();
        if !unknown.is_empty() {
            let lacking = self.drawing.target.lacks(&unknown).await;
            self.lacks.extend(unknown.into_iter().map(|name| (name.clone(), lacking.contains(&name))));
        }
        needed.into_iter().filter(|name| self.lacks.get(name) == Some(&true)).collect()
    }
}
