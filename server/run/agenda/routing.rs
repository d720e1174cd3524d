//! Settles a run's route: its system, the choices that nothing decides, and what the user changes about it.

use super::Drawing;
use super::overview::Overview;
use crate::document::{ChoiceKind, Decision, Document, Question, Route, Step, System, Verdict, Wishes};
use crate::error::{Error, Result};
use crate::front::{self, Detail};
use crate::store::corrections::Corrections;
use crate::target;
use crate::text::Span;

/// All that the route follows from, apart from the guide.
#[derive(Clone)]
pub struct Routing {
    pub system: System,
    pub wishes: Wishes,
}

#[derive(Clone, Copy)]
enum Action {
    Start,
    Change,
    Toggle,
    Forget,
    Quit,
}

pub struct Router<'a> {
    drawing: &'a Drawing<'a>,
    document: &'a Document,
    /// Whether a step is within what was asked for.
    is_selected: &'a (dyn Fn(usize) -> bool + Sync),
    routing: Routing,
    remembered: Corrections,
}

impl Routing {
    pub fn route(&self, document: &Document) -> Route {
        document.route(&self.system, &self.wishes)
    }
}

impl<'a> Router<'a> {
    pub async fn new(
        drawing: &'a Drawing<'a>,
        within: Option<Span>,
        taken_before: Vec<String>,
        is_selected: &'a (dyn Fn(usize) -> bool + Sync),
    ) -> Result<Self> {
        let (document, options) = (&*drawing.request.document, &drawing.request.options);
        check_tabs(document, &options.tabs)?;
        let mut remembered = drawing.request.subject.file.as_deref().map(Corrections::of).unwrap_or_default();
        // They were made for another system.
        remembered.picks.retain(|_| options.system.is_none());
        let picks = [&options.tabs[..], drawing.past.map_or(&[], |past| &past.tabs)].concat();
        let mut routing = Routing {
            system: system(drawing).await?,
            wishes: Wishes { within, ..remembered.wishes(&picks) },
        };
        // A run that is resumed keeps its route.
        routing.wishes.corrections.extend(taken_before.into_iter().map(|id| (id, true)));
        Ok(Self { drawing, document, is_selected, routing, remembered })
    }

    pub async fn settle(mut self) -> Result<(Routing, Route)> {
        let Drawing { request, front, is_attended, past, .. } = *self.drawing;
        let mut overview = Overview::new(self.drawing, self.is_selected);
        let mut has_changed = false;
        loop {
            let route = self.routing.route(self.document);
            let mut selected =
                route.verdicts.iter().enumerate().filter(|(index, _)| (self.is_selected)(*index));
            let open = selected.find_map(|(index, verdict)| match verdict {
                Verdict::Ask(Question::Host(_)) | Verdict::Run | Verdict::Leave(_) => None,
                Verdict::Ask(question) => Some((index, question.clone())),
            });
            if let Some((index, question)) = open.filter(|_| !request.options.dry_run) {
                let screen = if front.attended() {
                    overview.text(&route, &self.routing.system).await
                } else {
                    String::new()
                };
                self.answer(index, &question, &route, screen).await?;
                continue;
            }
            let is_first = past.is_none() && !request.options.is_later_round;
            let is_shown = is_attended && !request.options.dry_run && is_first;
            if !is_shown || !(has_changed || overview.has_news(&route, &self.remembered).await) {
                for decision in route.decisions.iter().filter(|_| past.is_none()) {
                    let line = self.document.line(self.document.choices[decision.choice].span.start);
                    front.info(&format!(
                        "Choice at line {line}, {}.",
                        self.document.account_of(decision, &self.routing.system)
                    ));
                }
                return Ok((self.routing, route));
            }
            let screen = overview.text(&route, &self.routing.system).await;
            match self.offer(&route, screen).await? {
                Action::Start => return Ok((self.routing, route)),
                Action::Change => self.change(&route.decisions).await,
                Action::Toggle => self.toggle(&route).await,
                Action::Forget => self.forget(),
                Action::Quit => return Err(Error::interrupted()),
            }
            has_changed = true;
        }
    }

    async fn answer(
        &mut self,
        step: usize,
        question: &Question,
        route: &Route,
        screen: String,
    ) -> Result<()> {
        let (document, front) = (self.document, self.drawing.front);
        match question {
            Question::Choice(index) => {
                let choice = &document.choices[*index];
                let line = document.line(choice.span.start);
                let candidates = route
                    .decisions
                    .iter()
                    .find(|decision| decision.choice == *index)
                    .map(|decision| &decision.candidates);
                let labels = choice
                    .labels
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| candidates.is_none_or(|open| open.contains(at)));
                let labels: Vec<&str> = labels.map(|(_, label)| label.as_str()).collect();
                let what =
                    if choice.kind == ChoiceKind::Ways { "alternatives" } else { "separate procedures" };
                if !front.attended() {
                    return Err(Error::bad_input(format!(
                        "Line {line} starts {what}. Choose one with --tab: {}.",
                        labels.join(", ")
                    )));
                }
                let title = format!("Line {line} starts {what}. Which one applies?");
                let mut asking = front::Question::among(&title, Detail::Text(screen), &labels);
                asking.holds_for_every_round = true;
                let answer = front.put(&asking).await.ok_or_else(Error::interrupted)?;
                self.routing.wishes.picks.push(labels[answer].to_owned());
            }
            Question::System { names, id } => {
                let step = &document.steps[step];
                let (line, own) = (document.line(step.span.start), self.routing.system.id());
                let fact = format!("The step at line {line} is for {names}, and this system is {own}.");
                if !front.attended() {
                    let remedy = format!(
                        "Pass --system {id} to run it here, or --skip {} to leave it out.",
                        step.number
                    );
                    return Err(Error::bad_input(format!("{fact} {remedy}")));
                }
                let options =
                    [("Run such steps anyway", Some(true)), ("Leave them out", Some(false)), ("Quit", None)];
                let is_taken = front
                    .pick(&fact, Detail::Text(screen), &options)
                    .await
                    .flatten()
                    .ok_or_else(Error::interrupted)?;
                self.routing.wishes.foreign.insert(id, is_taken);
            }
            Question::Host(_) => {}
        }
        Ok(())
    }

    async fn offer(&self, route: &Route, screen: String) -> Result<Action> {
        let options = [
            (true, "Start", Action::Start),
            (!route.decisions.is_empty(), "Change a choice", Action::Change),
            (true, "Take a step on or off", Action::Toggle),
            (self.remembered != Corrections::default(), "Forget my changes", Action::Forget),
            (true, "Quit", Action::Quit),
        ];
        let options: Vec<_> =
            options.into_iter().filter(|row| row.0).map(|(_, label, action)| (label, action)).collect();
        self.drawing
            .front
            .pick("This is the route. Follow it?", Detail::Text(screen), &options)
            .await
            .ok_or_else(Error::interrupted)
    }

    async fn change(&mut self, decisions: &[Decision]) {
        let accounts: Vec<String> =
            decisions.iter().map(|each| self.document.account_of(each, &self.routing.system)).collect();
        let options: Vec<&str> = accounts.iter().map(String::as_str).collect();
        let which = if options.len() > 1 {
            self.drawing.front.choose("Which choice?", Detail::None, &options).await
        } else {
            Some(0)
        };
        let Some(decision) = which.and_then(|which| decisions.get(which)) else { return };
        let labels = &self.document.choices[decision.choice].labels;
        let options: Vec<&str> = labels.iter().map(String::as_str).collect();
        let Some(answer) = self.drawing.front.choose("Which one applies?", Detail::None, &options).await
        else {
            return;
        };
        for picks in [&mut self.routing.wishes.picks, &mut self.remembered.picks] {
            picks.retain(|pick| !labels.contains(pick));
            picks.insert(0, labels[answer].clone());
        }
        self.remember();
    }

    async fn toggle(&mut self, route: &Route) {
        let steps = self
            .document
            .steps
            .iter()
            .zip(&route.verdicts)
            .filter(|(step, _)| (self.is_selected)(step.number - 1));
        let option = |(step, verdict): (&'a Step, &Verdict)| {
            let is_off = verdict.off().is_some();
            (
                format!(
                    "Take {} step {}: {}",
                    if is_off { "on" } else { "off" },
                    step.number,
                    step.summary()
                ),
                (&step.id, is_off),
            )
        };
        let options: Vec<_> = steps.map(option).collect();
        let options: Vec<_> = options.iter().map(|(label, change)| (label.as_str(), *change)).collect();
        let Some((id, is_taken)) = self.drawing.front.pick("Which step?", Detail::None, &options).await
        else {
            return;
        };
        // To change it back is to have no opinion.
        if self.remembered.steps.remove(id).is_none() {
            self.remembered.steps.insert(id.clone(), is_taken);
        }
        self.routing.wishes.corrections.clone_from(&self.remembered.steps);
        self.remember();
    }

    fn forget(&mut self) {
        let Corrections { picks, .. } = std::mem::take(&mut self.remembered);
        self.routing.wishes.picks.retain(|pick| !picks.contains(pick));
        self.routing.wishes.corrections.clear();
        self.remember();
    }

    fn remember(&self) {
        if let Some(Err(error)) =
            self.drawing.request.subject.file.as_deref().map(|file| self.remembered.save(file))
        {
            self.drawing
                .front
                .warn(&format!("The change holds for this run only, as it cannot be saved: {error}."));
        }
    }
}

/// A target is asked only if the guide tells systems apart.
async fn system(drawing: &Drawing<'_>) -> Result<System> {
    let request = drawing.request;
    if let Some(id) = &request.options.system {
        return target::named_system(id);
    }
    if !request.document.names_systems() {
        return Ok(System::new("linux"));
    }
    if let Some(system) = drawing.target.route_system().await? {
        return Ok(system);
    }
    let unknown =
        format!("The guide differs by system, and {} cannot be asked for its own.", drawing.target.label());
    let answer = drawing.front.line(&format!("{unknown} Which is it (such as debian)?"), None, false).await;
    System::named(answer.ok_or_else(|| Error::bad_input(format!("{unknown} Name it with --system.")))?.trim())
}

fn check_tabs(document: &Document, tabs: &[String]) -> Result<()> {
    let is_known = |tab: &&String| document.choices.iter().any(|choice| choice.find(tab).is_some());
    let Some(tab) = tabs.iter().find(|tab| !is_known(tab)) else { return Ok(()) };
    let labels: Vec<_> = document.choices.iter().flat_map(|choice| choice.labels.clone()).collect();
    let known =
        if labels.is_empty() { "it has none".to_owned() } else { format!("it has {}", labels.join(", ")) };
    Err(Error::bad_input(format!("--tab {tab} matches none of the guide's alternatives: {known}.")))
}
