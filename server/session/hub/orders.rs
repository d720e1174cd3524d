//! Takes an order into the queue, keeps it in the session's place, and tells everyone how it ended.

use std::sync::Arc;

use super::Hub;
use crate::app::{self, Done, Order, PickedTarget, Work};
use crate::error::{Error, Exit, Result};
use crate::front::RunSummary;
use crate::gate::Site;
use crate::run::{Selection, Turn};
use crate::session::{Notice, backlog};

impl Hub {
    /// Replies to an order, after the status that shows it under way.
    pub(super) fn take(&self, seat: u64, started: Result<()>) {
        let mut room = self.audience.room();
        self.refresh_in(&mut room);
        room.tell_one(seat, &Notice::Taken { refusal: started.err() });
    }

    pub(super) fn start(
        self: &Arc<Self>,
        seat: u64,
        mut order: Order,
        key: Option<String>,
        restores_first: bool,
    ) -> Result<()> {
        if matches!(&order.work, Work::Run(Selection::Step(id)) if self.runner.engine().will_run(id)) {
            return Err(Error::new(
                Exit::Interrupted,
                "That step is already running, or about to. Interrupt it to start again.",
            ));
        }
        self.steer(seat, &mut order, restores_first);
        let turn = self.runner.enqueue(&order, key)?;
        self.memory.lock().orders += 1;
        let hub = Arc::clone(self);
        tokio::spawn(async move {
            let is_reset = matches!(order.work, Work::Reset);
            let outcome = app::panics::contain_async(hub.perform(turn, order, restores_first)).await;
            let failed = "mdstep failed unexpectedly. Reset the shell, and please report it as a bug.";
            hub.conclude(outcome.unwrap_or_else(|| Err(Error::unavailable(failed))), is_reset);
        });
        Ok(())
    }

    pub(super) fn go_on(self: &Arc<Self>, seat: u64) -> Result<()> {
        let last = self.memory.lock().last_order.clone();
        let mut order = last.ok_or_else(|| Error::bad_input("Nothing has run in this session."))?;
        order.guide.document = self.runner.current_text(&order.guide);
        (order.work, order.options.resume, order.options.yes) = (Work::Run(Selection::all()), true, false);
        self.start(seat, order, None, false)
    }

    /// A run that began on another host stays there, whichever client goes on with it and whatever that was told.
    fn steer(&self, seat: u64, order: &mut Order, restores_first: bool) {
        let mut memory = self.memory.lock();
        memory.picked = order.setup.picked().cloned().or(memory.picked.take());
        order.setup.follow(memory.last_order.as_ref().map(|last| &last.setup), memory.picked.clone());
        let settings = order.setup.settings().unwrap_or_default();
        memory.idle_limit = Some(settings.session_idle);
        let site_of = |order: &Order| {
            order.setup.target(&order.guide.document.front_matter).ok().map(|target| target.site())
        };
        let resumes =
            restores_first || order.options.resume || matches!(order.work, Work::Run(Selection::Restore));
        let is_newcomer = std::mem::replace(&mut memory.last_orderer, seat) != seat;
        let earlier = match resumes {
            true => {
                app::last_run(&settings, &order.guide.provenance, &order.guide.document).map(|past| past.site)
            }
            false => memory.last_order.as_ref().filter(|_| is_newcomer).and_then(site_of),
        };
        if let Some(site) = earlier.filter(|site| *site != Site::Local && site_of(order) == Some(Site::Local))
        {
            memory.picked = Some(PickedTarget::Earlier(site));
            order.setup.follow(None, memory.picked.clone());
        }
        memory.last_order = Some(order.clone());
    }

    async fn perform(&self, mut turn: Turn, order: Order, restores_first: bool) -> Result<Done> {
        if restores_first {
            let restoring = Order { work: Work::Run(Selection::Restore), ..order.clone() };
            let restored = self.runner.perform(turn, restoring, self.audience.clone()).await?;
            if restored.summary.exit_code != 0 || restored.summary.stopped.is_some() {
                return Ok(restored);
            }
            turn = self.runner.enqueue(&order, None)?;
        }
        self.runner.perform(turn, order, self.audience.clone()).await
    }

    fn conclude(&self, outcome: Result<Done>, is_reset: bool) {
        let mut room = self.audience.room();
        let (author, is_shared) = {
            let mut memory = self.memory.lock();
            memory.orders -= 1;
            (memory.author, memory.is_shared)
        };
        let outcome: Result<RunSummary> = outcome.map(|Done { mut summary, revision }| {
            if let Some((author, revision)) = author.zip(revision) {
                room.tell_one(author, &Notice::Revision(revision));
            }
            backlog::without_outputs(&mut summary);
            summary
        });
        if is_reset {
            room.course.reset();
        }
        self.audience.share_board(&room);
        self.refresh_in(&mut room);
        room.conclude(&Notice::Done(Box::new(outcome)), !is_shared);
        self.audience.stirred.notify_one();
    }
}
