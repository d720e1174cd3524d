//! The commands that steer a runbook's shell, prompts and views.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use super::{Call, notice};
use crate::audit::Profile;
use crate::error::{Error, Result};
use crate::lsp::job::{Job, Reply};
use crate::lsp::language::hover;
use crate::lsp::runbook::PickedTarget;
use crate::lsp::types::MessageType;
use crate::run::{Detail, Front};
use crate::target::{Engine, Target};
use crate::text::sha256;

const INTERRUPT_RETRY: Duration = Duration::from_millis(5);
const NOTHING_RUNS: &str = "No step is running, so there is no program to type into.";

pub fn interrupt(call: &Call) -> Result<()> {
    let runbook = Arc::clone(&call.runbook);
    let Some(step) = runbook.states.lock().running.clone() else { return cancel(call) };
    runbook.jobs.cancel_waiting();
    tokio::spawn(async move {
        // A step shows as running a moment before its shell listens for keys.
        let controls = runbook.session().controls();
        while runbook.states.lock().running.as_ref() == Some(&step) {
            if controls.type_keys(b"") {
                return controls.interrupt();
            }
            tokio::time::sleep(INTERRUPT_RETRY).await;
        }
    });
    Ok(())
}

pub fn cancel(call: &Call) -> Result<()> {
    call.runbook.jobs.cancel_all();
    Ok(())
}

/// It takes a turn like a run, so that a run asked for straight after it gets the new shell.
pub fn reset(call: &Call) -> Result<()> {
    call.runbook.jobs.cancel_runs();
    Job::start(&call.runbook, call.work("Reset the shell", "", true), |job| async move {
        let runbook = &job.runbook;
        job.in_session(runbook.session().reset()).await;
        runbook.states.lock().forget_steps();
        runbook.output.note("The shell was reset. The next step starts a new one.");
        Ok(())
    })
}

pub fn stop_background(call: &Call) -> Result<()> {
    let mut ids = call.runbook.background_steps();
    if call.names_a_step() {
        let step = call.find_step()?;
        let ran_as = call.runbook.states.lock().of(&call.snapshot, step).ran_as;
        ids.retain(|id| *id == ran_as);
    }
    if ids.is_empty() {
        return Err(notice("That is not running in the background."));
    }
    ids.iter().for_each(|id| call.runbook.session().stop_background(id));
    call.runbook.states_changed();
    Ok(())
}

pub fn send_block(call: &Call) -> Result<()> {
    let block = call
        .snapshot
        .block_at(call.span()?.start)
        .ok_or_else(|| notice("There is no block at the cursor."))?;
    let (text, hash) = (block.text.clone(), sha256(&block.text));
    call.check(&hash)?;
    call.start("Send a block", &hash, |job| async move {
        let runbook = &job.runbook;
        let policy = runbook.load_policy(&runbook.load_settings()?, Profile::Runbook)?;
        runbook.session().send_to_program(&text, &policy, job.clone()).await
    })
}

pub fn send_input(call: &Call) -> Result<()> {
    let (step, hidden) = {
        let states = call.runbook.states.lock();
        (states.running.clone(), states.waiting)
    };
    if step.is_none() && hidden.is_none() {
        return Err(notice(NOTHING_RUNS));
    }
    if let Some(text) = &call.argument.text {
        return if call.runbook.type_keys(&format!("{text}\r")) { Ok(()) } else { Err(notice(NOTHING_RUNS)) };
    }
    call.start("Type a line", "", |job| async move {
        let (front, runbook): (&dyn Front, _) = (&*job, &job.runbook);
        let is_secret = hidden == Some(true);
        let line = front
            .line("Type a line for the program", None, is_secret)
            .await
            .ok_or_else(Error::interrupted)?;
        if is_secret {
            runbook.session().masker().add(&line);
        }
        // A password must not reach whichever step runs by now.
        let is_same_step = runbook.states.lock().running == step;
        if !is_same_step || !runbook.type_keys(&format!("{line}\r")) {
            job.say("The step had ended, so nothing was typed.");
        }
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
        *job.runbook.picked_target.lock() = picked;
        job.runbook.reconfigure();
        let target = super::assisting::target(&job, &job.runbook.load_settings()?)?;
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
    let ran_as = call.find_step().ok().map(|step| call.runbook.states.lock().of(&call.snapshot, step).ran_as);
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
