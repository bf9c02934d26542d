//! Decide in memory, commit in groups.
//!
//! Each offer in use has a bounded queue. A batch takes what waits for many offers, locks their
//! streams, decides, and commits once. No answer leaves before the database has confirmed what it
//! rests on: a change by its commit, and a refusal or a repeat by a head that was read under the
//! lock after the request arrived. There is no leader; any instance may write any offer.
//!
//! `commit.rs` is the protocol, and `simulation/` tests it against a log that misbehaves.

mod commit;
mod dispatch;
mod expiry;
mod job;
mod last_batch;
mod load;
mod log;
mod queues;
#[cfg(test)]
mod simulation;
mod turn;
mod voiding;

use std::{sync::Arc, time::Duration};

pub use expiry::EXPIRY_GRACE;
pub use job::{DetailsChange, Done, Request};
use seckill_domain::{
    Actor, BuyerId, Command, Creation, Failure, Offer, OfferId, Order, OrderId, Permit, Refusal,
    Screening, StreamId, Summary,
};
use seckill_event_store::{Commit, CreateOutcome, Log, Snapshot, Store};
use tokio::{runtime::Handle, task::JoinHandle, time::sleep};

pub use voiding::Voids;

use crate::{
    dispatch::Committer,
    job::{Answer, Caller, Price},
};

/// An offer is loaded this long before it opens or has a deadline, so that neither the first buyers
/// nor a payment in the last second has to wait for that.
const LOAD_AHEAD: Duration = Duration::from_secs(30);

/// Picks a limit's value. Tests use the small one, so that the simulation can reach the limit.
const fn limit(real: usize, simulated: usize) -> usize {
    if cfg!(test) { simulated } else { real }
}

#[derive(Clone)]
pub struct Writer {
    store: Store,
    runtime: Handle,
    committer: Arc<Committer<Log>>,
}

impl Writer {
    /// Commits run on `runtime`, which is kept for them and in which `store` was opened. A commit
    /// is a chain of round trips, and among the callers' tasks each would wait for hundreds of
    /// requests.
    ///
    /// `on_commit` is given the events that each batch wrote or caught up with, before its commands
    /// are answered, and must not block. The task that is returned ends only if it panics.
    pub fn start(
        runtime: Handle,
        store: Store,
        memory_budget: usize,
        on_commit: impl Fn(Vec<Commit>) + Send + Sync + 'static,
    ) -> (Self, JoinHandle<()>) {
        let committer = Committer::new(store.log.clone(), memory_budget, on_commit);
        let writer = Self { store, runtime, committer };
        let running = writer.clone();
        let task = writer.runtime.spawn(async move {
            tokio::join!(running.committer.run(), running.load_ahead());
        });
        (writer, task)
    }

    async fn load_ahead(&self) {
        loop {
            for stream in self.store.offers.needed_within(LOAD_AHEAD).await.unwrap_or_default() {
                self.committer.request_load(stream);
            }
            sleep(Duration::from_secs(2)).await;
        }
    }

    /// Stores a draft. Sending the same creation again changes nothing.
    pub async fn create(&self, actor: Actor, creation: Creation) -> Answer<Summary> {
        let storing = self.runtime.spawn(self.clone().store_draft(actor, creation));
        storing.await.unwrap_or(Err(Failure::OutcomeUnknown))
    }

    async fn store_draft(self, actor: Actor, creation: Creation) -> Answer<Summary> {
        let Store { log, offers, .. } = &self.store;
        loop {
            let (stream, now) = (StreamId(rand::random_range(1..=i32::MAX)), log.now().await?);
            let (offer, created) = Offer::create(stream, creation.clone(), actor.clone(), now)?;
            if let CreateOutcome::Stored(run) = log.create(&offer, &created).await? {
                (self.committer.on_commit)(vec![Commit::new(&offer, run)]);
                return Ok(Done { value: offer.summary().clone(), changed: true, now });
            }
            // If the id is free, it was the random number that was taken.
            if let Some(Snapshot { summary, now, .. }) = offers.get(&creation.offer_id).await? {
                if summary.discarded {
                    let reason =
                        "An offer with this id was discarded. Give the new one another id.";
                    return Err(Refusal::InvalidState(reason.to_owned()).into());
                }
                if *summary.terms != creation.terms && !self.began_with(&summary, &creation).await?
                {
                    return Err(Refusal::AlreadyExists.into());
                }
                log.make_durable(summary.stream).await?;
                return Ok(Done { value: Summary::clone(&summary), changed: false, now });
            }
        }
    }

    async fn began_with(&self, offer: &Summary, creation: &Creation) -> Result<bool, Failure> {
        let first = self.store.log.creation(offer.stream).await?;
        Ok(first.is_some_and(|first| creation.repeats(&first)))
    }

    /// Any command on an offer itself.
    pub async fn offer(&self, id: &OfferId, actor: Actor, command: Command) -> Answer<Summary> {
        let request = Request::new(actor, command);
        if let Some(answer) = self.submit_if_loaded(id, &request, Caller::offer).await {
            return answer;
        }
        let stream = self.store.log.stream_of(id).await?.ok_or(Refusal::NoSuchOffer)?;
        self.committer.submit(stream, request, Caller::offer).await
    }

    /// Checks that the buyer may have an order code now, and returns the code's contents.
    pub async fn permit(
        &self,
        id: &OfferId,
        buyer: &BuyerId,
        screening: Screening,
    ) -> Result<Permit, Failure> {
        let request = Request::new(Actor::Buyer(buyer.clone()), Command::IssueCode(buyer.clone()));
        let request = Request { screening: Some(screening.clone()), ..request };
        let (price, now) = match self.submit_if_loaded(id, &request, Caller::Code).await {
            Some(answer) => answer.map(|done| (done.value, done.now))?,
            // The offer is not in memory, and its head is enough to decide. It is loaded only if
            // the code is granted, so requests for a closed offer never load its orders.
            None => {
                let Snapshot { summary, now, .. } =
                    self.store.offers.get(id).await?.ok_or(Refusal::NoSuchOffer)?;
                screening.check_buyer(&summary, buyer)?;
                summary.ensure_open_to(buyer, now)?;
                self.committer.request_load(summary.stream);
                (Price::of(&summary), now)
            }
        };
        let order = OrderId::new(now, price.stream, rand::random());
        Ok(Permit { order, price_revision: price.revision })
    }

    /// Any command on one order.
    pub async fn order(&self, request: Request) -> Answer<Order> {
        let id = request.command.order().ok_or(Refusal::NoSuchOrder)?;
        // A new order's id comes from a signed code. Any other id may be made up, so it is looked
        // up first, and an unknown one cannot make the writer load an offer.
        if !request.command.opens_order() && !self.committer.has_queue(id.stream()) {
            let order = Box::pin(self.store.orders.get(id)).await?;
            order
                .filter(|order| order.is_visible_to(&request.actor))
                .ok_or(Refusal::NoSuchOrder)?;
        }
        self.committer.submit(id.stream(), request, |reply| Caller::Order(id, reply)).await
    }

    /// Has the offer's due work done in its next batch.
    pub fn run_due_work(&self, stream: StreamId) {
        self.committer.request_due_work(stream);
    }

    /// Whether another commit is likely soon: the last batch had events, and there is more work.
    pub fn expects_events(&self) -> bool {
        self.committer.expects_events()
    }

    async fn submit_if_loaded<T>(
        &self,
        id: &OfferId,
        request: &Request,
        caller: fn(job::Reply<T>) -> Caller,
    ) -> Option<Answer<T>> {
        let stream = self.committer.queues.lock().stream_of(id)?;
        let answer = self.committer.submit(stream, request.clone(), caller);
        // After a restore the id may belong to a new stream.
        Some(answer.await)
            .filter(|answer| !matches!(answer, Err(Failure::Refused(Refusal::NoSuchOffer))))
    }
}
