//! The offers in memory, what waits for each, and which of them go into the next batch.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use foldhash::fast::FixedState;
use seckill_domain::{Actor, Failure, OfferId, StreamId};
use tokio::time::Instant;

use crate::{
    job::{Job, Work},
    last_batch::LastBatch,
    limit,
    turn::{OfferState, Turn},
};

/// Buyers and staff each have this much room, so a million losers cannot crowd out a payment.
const ROOM: usize = limit(8192, 4);
/// A batch is worth its commit at this many commands, and `FULL_FOR_AN_OFFER` more for each offer.
const FULL_BATCH: usize = limit(256, 2);
const FULL_FOR_AN_OFFER: usize = limit(8, 1);
const MAX_BUYERS_IN_BATCH: usize = limit(2048, 3);
/// Each takes a place in Postgres' table of locks.
const MAX_OFFERS_IN_BATCH: usize = limit(192, 2);
/// An offer that nobody has asked for in this long leaves memory.
const IDLE: Duration = Duration::from_secs(120);
/// An offer used within this time stays even over the budget, or each batch would load it again.
const IN_USE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Queues {
    /// A fixed hasher makes a simulation repeatable. Callers cannot choose the keys.
    offers: HashMap<StreamId, Queue, FixedState>,
    by_id: foldhash::HashMap<OfferId, StreamId>,
    /// Offers that have work and are not in a batch, longest waiting first.
    ready: VecDeque<StreamId>,
    /// How many commands those have.
    ready_jobs: usize,
    /// Offers whose lock someone else keeps. They are tried apart, and so hold up no others.
    stuck: VecDeque<StreamId>,
    pub last_batch: LastBatch,
}

struct Queue {
    work: Work,
    place: Place,
    /// `None` while a batch or a load has it.
    state: Option<Box<OfferState>>,
    id: Option<OfferId>,
    bytes: usize,
    last_used: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Idle,
    Ready,
    /// Stuck, in a batch, or being loaded.
    Elsewhere,
}

impl Queues {
    pub fn stream_of(&self, id: &OfferId) -> Option<StreamId> {
        self.by_id.get(id).copied()
    }

    pub fn contains(&self, stream: StreamId) -> bool {
        self.offers.contains_key(&stream)
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// Whether the last batch had events, and some offer waits for a batch, is in one, or is being
    /// loaded for one.
    pub fn expects_events(&self) -> bool {
        self.last_batch.had_events
            && (self.has_ready() || self.offers.values().any(|queue| queue.place != Place::Idle))
    }

    pub fn has_stuck(&self) -> bool {
        !self.stuck.is_empty()
    }

    pub fn ready_jobs(&self) -> usize {
        self.ready_jobs
    }

    /// Whether enough waits to start a batch at once. After a rest, that may be fewer commands.
    pub fn is_batch_full(&self) -> bool {
        self.ready.len() >= MAX_OFFERS_IN_BATCH
            || self.ready_jobs >= FULL_BATCH + FULL_FOR_AN_OFFER * self.ready.len()
            || self.last_batch.rest.is_some_and(|rest| self.ready_jobs >= rest.enough_commands)
    }

    pub fn push(&mut self, stream: StreamId, job: Job) -> Result<(), Failure> {
        self.add_work(stream, |work| {
            let jobs = match job.request.actor {
                Actor::Buyer(_) => &mut work.buyers,
                _ => &mut work.staff,
            };
            (jobs.len() < ROOM).then(|| jobs.push_back(job)).ok_or(Failure::Overloaded)
        })
    }

    pub fn add_work<T>(&mut self, stream: StreamId, add: impl FnOnce(&mut Work) -> T) -> T {
        let queue = self.offers.entry(stream).or_insert_with(|| Queue {
            work: Work::default(),
            place: Place::Idle,
            state: Some(Box::new(OfferState::new(stream))),
            id: None,
            bytes: 0,
            last_used: Instant::now(),
        });
        let before = queue.work.job_count();
        let added = add(&mut queue.work);
        if queue.place == Place::Idle {
            queue.place = Place::Elsewhere;
            self.schedule(stream);
        } else if queue.place == Place::Ready {
            self.ready_jobs = self.ready_jobs + queue.work.job_count() - before;
        }
        added
    }

    /// Finds the place of an offer that is in no list and has its state.
    fn schedule(&mut self, stream: StreamId) {
        let Some(queue) = self.offers.get_mut(&stream) else { return };
        if queue.work.is_empty() {
            queue.place = Place::Idle;
        } else if queue.state.as_ref().is_some_and(|state| state.is_stuck) {
            self.stuck.push_back(stream);
        } else {
            queue.place = Place::Ready;
            self.ready_jobs += queue.work.job_count();
            self.ready.push_back(stream);
        }
    }

    /// In the order of their streams, so that two batches never wait for each other's locks.
    pub fn take_batch(&mut self) -> Vec<Turn> {
        self.last_batch.rest = None;
        let (mut turns, mut room) = (Vec::new(), MAX_BUYERS_IN_BATCH);
        while turns.len() < MAX_OFFERS_IN_BATCH
            && room > 0
            && let Some(stream) = self.ready.pop_front()
            && let Some(queue) = self.offers.get_mut(&stream)
        {
            self.ready_jobs -= queue.work.job_count();
            turns.extend(queue.take_turn(&mut room));
        }
        turns.sort_unstable_by_key(Turn::stream);
        turns
    }

    /// Only the first lock that is not free gets waited for, so the offers take turns at being first.
    pub fn take_stuck_batch(&mut self) -> Vec<Turn> {
        self.stuck.rotate_left(self.stuck.len().min(1));
        let (mut turns, mut room) = (Vec::new(), MAX_BUYERS_IN_BATCH);
        for stream in self.stuck.drain(..self.stuck.len().min(MAX_OFFERS_IN_BATCH)) {
            turns.extend(self.offers.get_mut(&stream).and_then(|queue| queue.take_turn(&mut room)));
        }
        turns
    }

    /// Adds to turns the commands that arrived by `instant`. Buyers are added only where another
    /// instance is writing too, since they would otherwise wait for its turn as well.
    pub fn top_up(&mut self, turns: &mut [&mut Turn], instant: Instant) {
        let taken: usize = turns.iter().map(|turn| turn.work.buyers.len()).sum();
        let mut room = MAX_BUYERS_IN_BATCH.saturating_sub(taken);
        for turn in turns {
            let Some(Queue { work, .. }) = self.offers.get_mut(&turn.stream()) else { continue };
            let arrived =
                |jobs: &VecDeque<Job>| jobs.iter().take_while(|job| job.arrived <= instant).count();
            turn.work.staff.extend(work.staff.drain(..arrived(&work.staff)));
            if !turn.missed.is_empty() {
                let buyers = arrived(&work.buyers).min(room);
                room -= buyers;
                turn.work.buyers.extend(work.buyers.drain(..buyers));
            }
        }
    }

    /// Returns work that a batch did not do to the front of its queue.
    pub fn put_back_work(&mut self, stream: StreamId, work: Work) {
        self.add_work(stream, |waiting| waiting.put_back(work));
    }

    pub fn put_back_state(&mut self, state: Box<OfferState>) {
        let stream = state.replica.stream();
        let Some(queue) = self.offers.get_mut(&stream) else { return };
        let offer = state.replica.offer();
        queue.bytes = offer.map_or(0, |offer| offer.approximate_bytes());
        if let Some(offer) = offer.filter(|_| queue.id.is_none()) {
            self.by_id.insert(queue.id.insert(offer.summary().id.clone()).clone(), stream);
        }
        (queue.state, queue.last_used) = (Some(state), Instant::now());
        self.schedule(stream);
    }

    /// Refuses the commands whose time is up, and takes out the offers that are idle or, least
    /// recently used first, over `budget` bytes. Freeing them is slow, and is left to the caller.
    pub fn sweep(&mut self, budget: usize) -> impl Send + use<> {
        let (now, mut idle) = (Instant::now(), Vec::new());
        let (mut bytes, mut depth) = (0, 0);
        for (stream, queue) in &mut self.offers {
            let before = queue.work.job_count();
            queue.work.refuse_overdue(now);
            match queue.place {
                Place::Idle => idle.push((queue.last_used, *stream)),
                Place::Ready => self.ready_jobs -= before - queue.work.job_count(),
                Place::Elsewhere => {}
            }
            (bytes, depth) = (bytes + queue.bytes, depth + queue.work.job_count());
        }
        idle.sort_unstable();
        let mut evicted = Vec::new();
        for (last_used, stream) in idle {
            if now - last_used < if bytes > budget { IN_USE } else { IDLE } {
                break;
            }
            let Some(queue) = self.offers.remove(&stream) else { continue };
            if let Some(id) = queue.id.filter(|id| self.stream_of(id) == Some(stream)) {
                self.by_id.remove(&id);
            }
            bytes -= queue.bytes;
            evicted.push(queue.state);
        }
        metrics::gauge!("seckill_loaded_offers").set(self.offers.len() as f64);
        metrics::gauge!("seckill_loaded_offer_bytes").set(bytes as f64);
        metrics::gauge!("seckill_queue_depth").set(depth as f64);
        evicted
    }
}

impl Queue {
    /// Takes all of the staff's commands, so that no payment is left behind its order's expiry.
    /// Of many buyers it takes half, so that some are being answered while Postgres works.
    fn take_turn(&mut self, room: &mut usize) -> Option<Turn> {
        self.place = Place::Elsewhere;
        let waiting = self.work.buyers.len();
        let buyers = (waiting / 2).max(FULL_BATCH).min(waiting).min(*room);
        *room -= buyers;
        let work = Work {
            staff: std::mem::take(&mut self.work.staff),
            due_work: std::mem::take(&mut self.work.due_work),
            buyers: self.work.buyers.drain(..buyers).collect(),
            load: std::mem::take(&mut self.work.load),
        };
        if self.work.buyers.is_empty() {
            self.work.buyers.shrink_to(32);
        }
        Some(Turn::new(self.state.take()?, work))
    }
}
