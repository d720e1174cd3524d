//! The commands that steer a runbook's shell, prompts and views.

use std::fmt::Write;

use super::{Call, notice};
use crate::app::{PickedTarget, Work};
use crate::error::{Error, Result};
use crate::front::{Detail, Front};
use crate::lsp::job::{Job, Reply};
use crate::lsp::language::hover;
use crate::lsp::types::MessageType;
use crate::session::Request;
use crate::target::{Engine, Target};
use crate::text::sha256;

const NOTHING_RUNS: &str = "No step is running, so there is no program to type into.";

pub fn interrupt(call: &Call) -> Result<()> {
    if call.runbook.board(|board| board.running().is_none()) {
        call.runbook.jobs.cancel_all();
    }
    call.runbook.attachment.send(Request::Interrupt);
    Ok(())
}

pub fn cancel(call: &Call) -> Result<()> {
    call.runbook.jobs.cancel_all();
    call.runbook.attachment.send(Request::Cancel);
    Ok(())
}

pub fn reset(call: &Call) -> Result<()> {
    call.order("", Work::Reset)
}

pub fn stop_background(call: &Call) -> Result<()> {
    let mut ids = call.runbook.background_steps();
    if call.names_a_step() {
        let step = call.find_step()?;
        let ran_as = call.runbook.state_of(&call.snapshot, step).ran_as;
        ids.retain(|id| *id == ran_as);
    }
    if ids.is_empty() {
        return Err(notice("That is not running in the background."));
    }
    call.runbook.attachment.send(Request::StopBackground(ids));
    Ok(())
}

pub fn send_block(call: &Call) -> Result<()> {
    let block = call
        .snapshot
        .block_at(call.span()?.start)
        .ok_or_else(|| notice("There is no block at the cursor."))?;
    call.check(&sha256(&block.text))?;
    if call.runbook.board(|board| board.running().is_none()) {
        return Err(Error::bad_input("No program is waiting for input. Run the step that starts it first."));
    }
    call.runbook
        .attachment
        .send(Request::SendBlock { text: block.text.clone(), setup: Box::new(call.runbook.setup()) });
    Ok(())
}

pub fn send_input(call: &Call) -> Result<()> {
    let (step, hidden) =
        call.runbook.board(|board| (board.running().map(|step| step.id.clone()), board.waiting()));
    if step.is_none() && hidden.is_none() {
        return Err(notice(NOTHING_RUNS));
    }
    let is_secret = hidden == Some(true);
    if let Some(text) = call.argument.text.clone() {
        call.runbook.attachment.send(Request::Line { text, step, is_secret });
        return Ok(());
    }
    call.start("Type a line", "", |job| async move {
        let text = (&*job as &dyn Front).line("Type a line for the program", None, is_secret).await;
        job.runbook.attachment.send(Request::Line {
            text: text.ok_or_else(Error::interrupted)?,
            step,
            is_secret,
        });
        Ok(())
    })
}

pub fn choose_target(call: &Call) -> Result<()> {
    const OPTIONS: [&str; 5] = ["As the settings say", "Docker", "Podman", "bubblewrap", "An SSH host"];
    call.start("Choose a target", "", |job| async move {
        let front: &dyn Front = &*job;
        let choice = front.choose("Where should this runbook run?", Detail::None, &OPTIONS).await;
        let picked = match choice.ok_or_else(Error::interrupted)? {
            0 => None,
            1 => Some(sandbox(&job, Engine::Docker).await?),
            2 => Some(sandbox(&job, Engine::Podman).await?),
            3 => Some(sandbox(&job, Engine::Bwrap).await?),
            _ => Some(PickedTarget::Ssh(
                super::given_or_asked(front, None, "SSH host, such as user@host").await?,
            )),
        };
        if let Some(PickedTarget::Ssh(destination)) = &picked {
            Target::ssh(destination)?;
        }
        job.runbook.attachment.send(Request::Pick(picked.clone()));
        *job.runbook.picked_target.lock() = picked;
        job.runbook.reconfigure();
        let target = job.runbook.setup().target(&job.snapshot.document.front_matter)?;
        job.say(&format!("The next run is on {}.", target.label()));
        Ok(())
    })
}

pub fn trust(call: &Call) -> Result<()> {
    call.start("Trust", "", |job| async move {
        let (front, folder): (&dyn Front, _) = (&*job, &job.runbook.folder);
        let title = format!("Trust the settings files in {}?", folder.display());
        let effect =
            "Until they change, they may approve steps, lower risks, leave a sandbox and redirect an API.";
        if front.choose(&title, Detail::Text(effect.to_owned()), &["Do not trust", "Trust"]).await == Some(1)
        {
            let files = crate::config::trust(folder)?;
            job.say(&format!("Trusted {} settings files in {}.", files.len(), folder.display()));
            job.runbook.workspace.runbooks().iter().for_each(|runbook| runbook.reconfigure());
        }
        Ok(())
    })
}

pub fn show_output(call: &Call) -> Result<()> {
    let ran_as = call.find_step().ok().map(|step| call.runbook.state_of(&call.snapshot, step).ran_as);
    call.runbook
        .show_output(ran_as.filter(|id| !id.is_empty()).and_then(|id| call.runbook.output.line_of(&id)))
}

pub fn show_risk(call: &Call) -> Result<()> {
    let step = call.find_step()?;
    let risk = call.snapshot.risk(step);
    let mut message = format!("The risk of step {} is {risk}. {}", step.number, hover::meaning(risk));
    for finding in hover::reasons(&call.snapshot, step) {
        let _ = write!(message, "\n{}: {} ({})", finding.risk, finding.message, finding.rule);
    }
    call.runbook.workspace.peer.show(MessageType::Info, &message);
    Ok(())
}

pub fn answer(call: &Call) -> Result<()> {
    let argument = &call.argument;
    let was_open = argument.answer.zip(argument.hash.as_ref()).is_some_and(|((id, option), hash)| {
        call.runbook.prompts.answer(id, hash, Reply { option, text: argument.text.clone() })
    });
    if was_open { Ok(()) } else { Err(notice("That prompt is no longer open, so nothing was done.")) }
}

async fn sandbox(job: &Job, engine: Engine) -> Result<PickedTarget> {
    let front: &dyn Front = job;
    front.working("Checking the sandbox", engine.probe()).await?;
    Ok(PickedTarget::Sandbox(engine))
}
