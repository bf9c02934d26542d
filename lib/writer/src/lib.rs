//! Decide in memory, commit in groups.
//!
//! Each offer in use has a lane: a bounded queue, and a task that owns the offer's state. No
//! answer leaves a lane before the database has confirmed what it rests on: a change by its
//! commit, a refusal or a repeat by a read of the head made after the request arrived. There is
//! no leader; any instance may write any offer.

mod commit;
mod job;
mod lane;
mod queue;
mod turn;

use std::{sync::Arc, time::Duration};

use foldhash::HashMap;
pub use job::{DetailsChange, Done};
use parking_lot::RwLock;
use seckill_domain::{
    Actor, BuyerId, Change, Command, Creation, Failure, Offer, OfferId, Order, OrderId, Permit,
    Refusal, StreamId, Summary,
};
use seckill_event_store::{Batcher, Commit, CreateOutcome, Decoder, Snapshot, Store};
use tokio::{runtime::Handle, sync::Semaphore};

use crate::{
    commit::Committer,
    job::{Answer, Job, Subject},
    queue::Queue,
    turn::Turn,
};

#[derive(Clone)]
pub struct Writer(Arc<Shared>);

struct Shared {
    store: Store,
    /// Where lanes run.
    own: Handle,
    committer: Arc<Committer>,
    lanes: RwLock<Lanes>,
    /// Small turns of many offers share one transaction.
    joint: Batcher<Turn, Turn>,
    /// Long loads from the start of a stream run a few at a time.
    loads: Semaphore,
}

#[derive(Default)]
struct Lanes {
    by_stream: HashMap<StreamId, Arc<Queue>>,
    by_id: HashMap<OfferId, StreamId>,
}

impl Writer {
    /// `on_commit` is given every commit before its commands are answered, and must not block.
    ///
    /// A process that is also a worker creates each order in its reservation's commit. That
    /// halves the commits of a rush, and the writes to the views.
    ///
    /// Lanes run on `own`, a runtime kept for them, in which `store` was opened. A commit under
    /// the lock is a chain of round trips, and among the callers' tasks each link would wait for
    /// hundreds of requests.
    pub fn start(
        own: Handle,
        store: Store,
        is_worker: bool,
        on_commit: impl Fn(Commit) + Send + Sync + 'static,
    ) -> Self {
        let callers = Handle::current();
        let _in_own = own.enter();
        let committer = Arc::new(Committer {
            store: store.clone(),
            callers,
            is_worker,
            outbox: Box::new(on_commit),
        });
        let joint = Batcher::new(256, {
            let committer = Arc::clone(&committer);
            move |mut turns: Vec<Turn>| {
                let committer = Arc::clone(&committer);
                async move {
                    committer.commit_if_current(&mut turns).await;
                    turns
                }
            }
        });
        let (lanes, loads) = (RwLock::default(), Semaphore::new(2));
        Self(Arc::new(Shared { store, own: own.clone(), committer, lanes, joint, loads }))
    }

    /// Stores a draft. Sending the same creation again changes nothing.
    pub async fn create(&self, actor: Actor, creation: Creation) -> Result<Done<Summary>, Failure> {
        self.0
            .own
            .spawn(self.clone().store_draft(actor, creation))
            .await
            .unwrap_or(Err(Failure::OutcomeUnknown))
    }

    async fn store_draft(self, actor: Actor, creation: Creation) -> Result<Done<Summary>, Failure> {
        let store = &self.0.store;
        loop {
            let (stream, now) = (StreamId(rand::random_range(1..=i32::MAX)), store.now().await?);
            let (offer, created) = Offer::create(stream, creation.clone(), actor.clone(), now)?;
            if let CreateOutcome::Stored(run) = store.create(&offer, &created).await? {
                (self.0.committer.outbox)(Commit::new(&offer, run));
                return Ok(Done { value: offer.summary().clone(), changed: true, now });
            }
            // If the id is free, it was the random number that was taken.
            if let Some(found) = store.offer(&creation.offer_id).await? {
                let summary = Summary::clone(&found.summary);
                if summary.terms != creation.terms
                    && !self.began_with(&summary, created.change).await?
                {
                    return Err(Refusal::AlreadyExists.into());
                }
                return Ok(Done { value: summary, changed: false, now: found.now });
            }
        }
    }

    async fn began_with(&self, offer: &Summary, change: Change) -> Result<bool, Failure> {
        let records = self.0.store.records(offer.stream, 1, 1).await?;
        let first = records.first().map(|record| Decoder::default().decode(offer.stream, record));
        Ok(first.transpose()?.is_some_and(|event| event.change == change))
    }

    /// Approve, pause, resume, close or edit.
    pub async fn offer(
        &self,
        id: &OfferId,
        actor: Actor,
        command: Command,
    ) -> Result<Done<Summary>, Failure> {
        let answer = match self.submit_if_loaded(id, &actor, &command).await {
            Some(answer) => answer,
            None => {
                let stream = self.0.store.stream_of(id).await?.ok_or(Refusal::NoSuchOffer)?;
                self.submit(stream, actor, command, None).await
            }
        };
        answer?.take(|subject| match subject {
            Subject::Offer(summary) => Some(*summary),
            _ => None,
        })
    }

    /// What an order code issued now must say.
    pub async fn permit(&self, id: &OfferId, buyer: BuyerId) -> Result<Permit, Failure> {
        let (actor, command) = (Actor::Buyer(buyer.clone()), Command::IssueCode(buyer.clone()));
        let (stream, price_revision, now) = match self.submit_if_loaded(id, &actor, &command).await
        {
            Some(done) => {
                let Done { value: (stream, price_revision), now, .. } =
                    done?.take(|subject| match subject {
                        Subject::Price { stream, price_revision } => Some((stream, price_revision)),
                        _ => None,
                    })?;
                (stream, price_revision, now)
            }
            // The head knows enough, so asking for a closed offer never loads its orders.
            None => {
                let Snapshot { summary, now, .. } =
                    self.0.store.offer(id).await?.ok_or(Refusal::NoSuchOffer)?;
                summary.ensure_open_to(&buyer, now)?;
                self.with_queue(summary.stream, Queue::request_load);
                (summary.stream, summary.price_revision, now)
            }
        };
        Ok(Permit { order: OrderId::new(now, stream, rand::random()), price_revision })
    }

    /// Any command on one order. `details` are stored only if the command changes the order.
    pub async fn order(
        &self,
        actor: Actor,
        command: Command,
        details: Option<Box<DetailsChange>>,
    ) -> Result<Done<Order>, Failure> {
        let stream = command.order().ok_or(Refusal::NoSuchOrder)?.stream();
        let known = self.0.lanes.read().by_stream.contains_key(&stream);
        // A made-up id costs a share of one merged query, and no lane.
        if !known && self.0.store.head(stream).await?.is_none() {
            return Err(Refusal::NoSuchOrder.into());
        }
        self.submit(stream, actor, command, details).await?.take(|subject| match subject {
            Subject::Order(order) => Some(order),
            _ => None,
        })
    }

    /// Has the offer's due work done, in its next turn.
    pub fn run_due_work(&self, stream: StreamId) {
        self.with_queue(stream, Queue::request_due_work);
    }

    /// Loads offers shortly before they open, so that the first buyers do not wait for it, and
    /// reports the depth of the queues. Runs until it is dropped.
    pub async fn look_ahead(self, store: Store) {
        for second in (0..10).cycle() {
            if second == 0 {
                for stream in store.opening_soon().await.unwrap_or_default() {
                    self.with_queue(stream, Queue::request_load);
                }
            }
            let (offers, depth) = {
                let lanes = &self.0.lanes.read().by_stream;
                (lanes.len(), lanes.values().map(|queue| queue.len()).sum::<usize>())
            };
            metrics::gauge!("seckill_loaded_offers").set(offers as f64);
            metrics::gauge!("seckill_queue_depth").set(depth as f64);
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn submit_if_loaded(
        &self,
        id: &OfferId,
        actor: &Actor,
        command: &Command,
    ) -> Option<Answer> {
        let stream = self.0.lanes.read().by_id.get(id).copied()?;
        let answer = self.submit(stream, actor.clone(), command.clone(), None).await;
        // After a restore the id may belong to a new stream.
        Some(answer).filter(|answer| !matches!(answer, Err(Failure::Refused(Refusal::NoSuchOffer))))
    }

    async fn submit(
        &self,
        stream: StreamId,
        actor: Actor,
        command: Command,
        details: Option<Box<DetailsChange>>,
    ) -> Result<Done<Subject>, Failure> {
        let (job, answer) = Job::new(actor, command, details);
        self.with_queue(stream, |queue| queue.push(job))?;
        answer.await.unwrap_or(Err(Failure::OutcomeUnknown))
    }

    /// The map stays locked during `act`, so a lane cannot retire between being found and used.
    fn with_queue<T>(&self, stream: StreamId, act: impl FnOnce(&Queue) -> T) -> T {
        if let Some(queue) = self.0.lanes.read().by_stream.get(&stream) {
            return act(queue);
        }
        let mut lanes = self.0.lanes.write();
        act(lanes
            .by_stream
            .entry(stream)
            .or_insert_with(|| lane::spawn(Arc::clone(&self.0), stream)))
    }
}
