use std::{collections::VecDeque, time::Instant};

use parking_lot::Mutex;
use seckill_domain::{Actor, Failure};
use tokio::sync::Notify;

use crate::job::Job;

/// Buyers and staff each have this much room, so a million losers cannot crowd out a payment.
const ROOM: usize = 8192;
/// A batch of this size has spread the cost of a commit well enough. Of a longer queue a turn takes
/// half, so that one half is being answered while Postgres works on the other.
pub(crate) const FULL_BATCH: usize = 96;
const MAX_BATCH: usize = 2048;

/// What waits for one offer's lane.
#[derive(Default)]
pub(crate) struct Queue {
    waiting: Mutex<Waiting>,
    wake: Notify,
}

#[derive(Default)]
struct Waiting {
    staff: VecDeque<Job>,
    buyers: VecDeque<Job>,
    due_work: bool,
}

/// What one turn is to do. Staff go first, then due work, then buyers.
#[derive(Default)]
pub(crate) struct Batch {
    pub staff: VecDeque<Job>,
    pub due_work: bool,
    pub buyers: VecDeque<Job>,
}

impl Waiting {
    /// Each line, and the part of `batch` that it feeds.
    fn lines_into<'a>(
        &'a mut self,
        batch: &'a mut Batch,
    ) -> [(&'a mut VecDeque<Job>, &'a mut VecDeque<Job>); 2] {
        [(&mut self.staff, &mut batch.staff), (&mut self.buyers, &mut batch.buyers)]
    }
}

impl Queue {
    pub fn push(&self, job: Job) -> Result<(), Failure> {
        let mut waiting = self.waiting.lock();
        let line = match job.actor {
            Actor::Buyer(_) => &mut waiting.buyers,
            _ => &mut waiting.staff,
        };
        if line.len() >= ROOM {
            return Err(Failure::Overloaded);
        }
        line.push_back(job);
        let is_news = matches!(line.len(), 1 | FULL_BATCH);
        drop(waiting);
        if is_news {
            self.wake.notify_one();
        }
        Ok(())
    }

    pub fn request_due_work(&self) {
        self.waiting.lock().due_work = true;
        self.wake.notify_one();
    }

    pub fn request_load(&self) {
        self.wake.notify_one();
    }

    pub fn len(&self) -> usize {
        let waiting = self.waiting.lock();
        waiting.staff.len() + waiting.buyers.len()
    }

    pub fn is_idle(&self) -> bool {
        self.len() == 0 && !self.waiting.lock().due_work
    }

    /// Refuses the commands whose time is up, here and in the batch already sealed.
    pub fn refuse_overdue(&self, batch: &mut Batch) {
        let (waiting, now) = (&mut *self.waiting.lock(), Instant::now());
        for line in [&mut batch.staff, &mut batch.buyers, &mut waiting.staff, &mut waiting.buyers] {
            while let Some(job) = line.pop_front_if(|job| job.is_overdue(now)) {
                job.answer(Err(Failure::Overloaded));
            }
        }
    }

    pub async fn woken(&self) {
        self.wake.notified().await;
    }

    pub fn seal(&self, batch: &mut Batch) {
        let waiting = &mut *self.waiting.lock();
        for (line, sealed) in waiting.lines_into(batch) {
            let share = (line.len() / 2).clamp(FULL_BATCH, MAX_BATCH);
            sealed.extend(line.drain(..share.min(line.len())));
        }
        batch.due_work = std::mem::take(&mut waiting.due_work);
    }

    /// Adds to a sealed batch the commands that arrived by `instant`.
    pub fn top_up(&self, batch: &mut Batch, instant: Instant) {
        let waiting = &mut *self.waiting.lock();
        for (line, sealed) in waiting.lines_into(batch) {
            while sealed.len() < MAX_BATCH
                && let Some(job) = line.pop_front_if(|job| job.arrived <= instant)
            {
                sealed.push_back(job);
            }
        }
    }
}

impl Batch {
    pub fn len(&self) -> usize {
        self.staff.len() + self.buyers.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0 && !self.due_work
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.staff.iter().chain(&self.buyers)
    }

    /// Empties the batch, in the order of [`Batch::jobs`].
    pub fn drain(&mut self) -> impl Iterator<Item = Job> {
        self.due_work = false;
        self.staff.drain(..).chain(self.buyers.drain(..))
    }
}
