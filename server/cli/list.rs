//! `mdstep list`: a guide's steps, and the blocks that are not steps although they look like work.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::flags::{self, Globals, PolicyFlags};
use super::input::folder_of;
use super::output::{self, Format};
use crate::app::read_guide;
use crate::audit::{Auditor, Profile, Risk};
use crate::document::{Block, Document, Role, Route, Severity, Step, System, Verdict};
use crate::error::Result;
use crate::store::corrections::Corrections;
use crate::target;
use crate::text::one_line;

const JSON_VERSION: u32 = 1;
const NAME_COLUMNS: usize = 36;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The Markdown guide
    file: PathBuf,
    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The system to show the route for: macos, windows, or an ID of os-release; the default is this machine's
    #[arg(long, value_name = "ID")]
    system: Option<String>,
    /// Choose among alternatives or separate procedures; may be repeated
    #[arg(long, value_name = "LABEL")]
    tab: Vec<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    let document = Document::parse(read_guide(&args.file, globals.encoding)?.text);
    let settings = globals.settings(&folder_of(&args.file), args.policy.overrides())?;
    let policy = Arc::new(flags::policy(&settings, Profile::Runbook)?);
    let risks: Vec<Risk> =
        Auditor::new(policy).audit(&document).steps.iter().map(|audit| audit.risk).collect();
    let system =
        args.system.as_deref().map_or_else(|| Ok(target::this_system().clone()), target::named_system)?;
    let mut corrections = Corrections::of(&args.file);
    corrections.picks.retain(|_| args.system.is_none());
    let route = document.route(&system, &corrections.wishes(&args.tab));
    match args.format {
        Format::Json => output::print_json(&as_json(&document, &route, &risks))?,
        Format::Text => output::print(&as_text(&document, (&route, &system), &risks))?,
    }
    let file = args.file.display();
    for problem in &document.problems {
        let message = format!("{file}:{}: {}", document.line(problem.span.start), problem.message);
        match problem.severity {
            Severity::Error => output::error(&message),
            Severity::Warning => output::warning(&message),
            Severity::Hint => {}
        }
    }
    if document.steps.is_empty() {
        output::note(&format!("{file} has no steps. Put its commands in a fence tagged `sh`."));
    }
    Ok(0)
}

fn as_json(document: &Document, route: &Route, risks: &[Risk]) -> Value {
    let step = |((step, risk), verdict): ((&Step, &Risk), &Verdict)| {
        let mut listed = json!({
            "id": step.id,
            "number": step.number,
            "name": step.name,
            "line": document.line(step.span.start),
            "language": step.language,
            "script": step.script,
            "runAll": verdict.off().is_none(),
            "skipReason": verdict.off().map(|off| &off.reason),
            "risk": risk,
            "inputs": step.inputs,
            "host": step.host,
            "tabs": tabs(step),
            "tags": step.tags,
            "role": step.role.name(),
            "route": verdict.name(),
            "reason": document.reason(verdict),
            "evidence": document.evidence(step),
        });
        if let Role::File(file) = &step.role {
            listed["file"] =
                json!({ "path": file.path, "mode": if file.append { "append" } else { "write" } });
        }
        listed
    };
    let block = |(block, reason): (&Block, &str)| json!({ "line": document.line(block.span.start), "language": block.language, "reason": reason });
    json!({
        "version": JSON_VERSION,
        "steps": document.steps.iter().zip(risks).zip(&route.verdicts).map(step).collect::<Value>(),
        "leftOut": left_out(document).map(block).collect::<Value>(),
    })
}

fn as_text(document: &Document, (route, system): (&Route, &System), risks: &[Risk]) -> String {
    let names: Vec<String> = document.steps.iter().map(|step| fit(&step.name, NAME_COLUMNS)).collect();
    let width = names.iter().map(|name| name.width()).max().unwrap_or(0).max("Name".len());
    let row = |number: &str, line: &str, risk: &str, name: &str, command: &str| {
        format!("{number:>4}  {line:>5}  {risk:<7}  {name}{}  {command}\n", " ".repeat(width - name.width()))
    };
    let mut text =
        if names.is_empty() { String::new() } else { row("Step", "Line", "Risk", "Name", "Command") };
    for ((step, risk), name) in document.steps.iter().zip(risks).zip(&names) {
        let line = document.line(step.span.start).to_string();
        text += &row(&step.number.to_string(), &line, &risk.to_string(), name, &step.summary());
        text.extend(
            notes(document, step, &route.verdicts[step.number - 1])
                .map(|note| format!("{:24}{}\n", "", one_line(&note))),
        );
    }
    for (index, decision) in route.decisions.iter().enumerate() {
        let line = document.line(document.choices[decision.choice].span.start);
        text += if index == 0 { "\nChoices:\n" } else { "" };
        text += &format!("  line {line}, {}\n", one_line(&document.account_of(decision, system)));
    }
    for (index, (block, reason)) in left_out(document).enumerate() {
        text += if index == 0 { "\nNot steps:\n" } else { "" };
        text += &format!("  line {}: {reason}\n", document.line(block.span.start));
    }
    text
}

fn notes(document: &Document, step: &Step, verdict: &Verdict) -> impl Iterator<Item = String> + use<> {
    let listed = |label: &str, items: String| (!items.is_empty()).then(|| format!("{label}: {items}"));
    let notes = [
        listed(
            if verdict.off().is_some() { "off the route" } else { "asks first" },
            document.reason(verdict).unwrap_or_default(),
        ),
        listed("role", if step.role == Role::Command { "" } else { step.role.name() }.to_owned()),
        listed("tab", if verdict.off().is_some() { String::new() } else { tabs(step).join(" > ") }),
        listed("host", step.host.clone().or_else(|| step.attributes.ssh.clone()).unwrap_or_default()),
        listed("needs", step.attributes.needs.join(", ")),
        listed("inputs", step.inputs.join(", ")),
    ];
    notes.into_iter().flatten()
}

fn tabs(step: &Step) -> Vec<&str> {
    step.context.alternatives.iter().map(|(_, label)| label.as_str()).collect()
}

fn left_out(document: &Document) -> impl Iterator<Item = (&Block, &str)> {
    document.blocks.iter().filter_map(|block| {
        let hidden = (block.hidden && block.holds_shell()).then_some("it is hidden in a comment");
        Some((block, block.left_out.as_deref().or(hidden)?))
    })
}

fn fit(text: &str, columns: usize) -> String {
    let mut text = one_line(&text[..text.floor_char_boundary(columns * 8)]);
    if text.width() > columns {
        while text.width() >= columns {
            text.pop();
        }
        text.push('…');
    }
    text
}
