//! The stream and its subjects.
//!
//! Only what nats-server 2.9 has is used. The stream republishes each message once it is stored,
//! and seckill's own readers subscribe to that: they keep cursors of their own, so there is no
//! consumer to lose or to recreate.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use async_nats::{
    Client, HeaderMap, Message,
    connection::State,
    jetstream::{self, context::PublishAckFuture},
};
use futures_util::{StreamExt, future::try_join_all};
use parking_lot::Mutex;
use seckill_domain::{OfferId, StreamId};
use seckill_event_store::{Commit, Head, Identity, Run};
use tokio::{
    sync::{Notify, Semaphore, mpsc, watch},
    time::{sleep, timeout},
};

use crate::{
    NatsError, NatsSettings, Notice,
    connection::log_failures,
    deployment::{Deployment, answer_roll_calls},
    message,
    notice::Body,
    pacing::Pacer,
    rounds::{Heard, Round},
    stream_name::ensure_stream,
};

const DEADLINE: Duration = Duration::from_secs(2);
/// The costs that pace publishing, in units of one write to a view. A round has a cost of its own,
/// because it wakes NATS and every process that listens.
const COST_OF_ROUND: usize = 1;
const COST_OF_MESSAGE: usize = 2;

/// `<stream> <previous version> <previous hash> <last version> <last hash> <running database>`, so
/// that a message that is not needed is never parsed.
const RUN_HEADER: &str = "Seckill-Run";
/// The process that published the events. The relay leaves it out.
const ORIGIN_HEADER: &str = "Seckill-Origin";

pub(crate) struct JetStream {
    client: Client,
    context: jetstream::Context,
    settings: NatsSettings,
    identity: Identity,
    /// What the stream's name and subjects start with, once that is known.
    prefix: watch::Sender<Option<String>>,
    /// Tells this process's messages from others' when they come back.
    origin: String,
    /// What other processes and the relay have published since the last round. `None` while there
    /// are no rounds.
    heard: Mutex<Option<Heard>>,
    publishing_failed: Notify,
    /// NATS does not let this user manage streams, so the operator's stream is used as it is.
    is_restricted: Arc<AtomicBool>,
}

pub(crate) fn failed(error: impl ToString) -> NatsError {
    NatsError(error.to_string())
}

impl JetStream {
    pub async fn connect(settings: &NatsSettings, identity: Identity) -> Result<Self, NatsError> {
        let is_restricted = Arc::new(AtomicBool::new(false));
        let denied = Arc::clone(&is_restricted);
        let options = (settings.options()?)
            .event_callback(move |event| {
                let text = event.to_string().to_lowercase();
                let is_denial =
                    text.contains("permissions violation") && text.contains("$js.api.stream.");
                denied.fetch_or(is_denial, Relaxed);
                std::future::ready(())
            })
            .retry_on_initial_connect()
            // A connection that has gone silent is replaced at the third ping.
            .ping_interval(Duration::from_millis(750))
            .subscription_capacity(2048)
            .reconnect_delay_callback(|attempts| {
                Duration::from_millis(100 * attempts.min(10) as u64)
            });
        let client = options.connect(settings.servers()?).await.map_err(failed)?;

        let context = jetstream::ContextBuilder::new()
            .timeout(DEADLINE)
            .ack_timeout(DEADLINE)
            .build(client.clone());
        let origin = client.new_inbox();
        let (settings, prefix, publishing_failed) =
            (settings.clone(), watch::Sender::new(None), Notify::new());
        Ok(Self {
            client,
            context,
            settings,
            identity,
            prefix,
            origin,
            heard: Mutex::default(),
            publishing_failed,
            is_restricted,
        })
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// Publishes commits in rounds, without waiting for one's acknowledgements before the next.
    /// Whatever fails here, the relay publishes later.
    pub async fn publish_commits(
        self: Arc<Self>,
        mut inbox: mpsc::Receiver<Vec<Arc<Commit>>>,
        pacer: &Pacer,
    ) {
        let _ =
            timeout(DEADLINE, self.prefix.subscribe().wait_for(Option::is_some)).await.map(drop);
        let (in_flight, mut batches) = (Arc::new(Semaphore::new(64)), Vec::new());
        loop {
            if batches.is_empty() && inbox.is_empty() {
                *self.heard.lock() = None;
                let Some(batch) = inbox.recv().await else { return };
                batches.push(batch);
            }
            batches.extend(std::iter::from_fn(|| inbox.try_recv().ok()));
            let slot = Arc::clone(&in_flight).acquire_owned().await;
            let heard = self.heard.lock().replace(Heard::default()).unwrap_or_default();
            let Round { now, later } = Round::plan(batches.drain(..).flatten().collect(), &heard);
            let (jetstream, acks) = (Arc::clone(&self), self.send_round(&now).await);
            let cost = COST_OF_ROUND + COST_OF_MESSAGE * (acks.len() + later.len());
            tokio::spawn(async move { (jetstream.confirm(acks).await, slot) });
            batches = later;
            pacer.pause_for(cost).await;
        }
    }

    async fn send_round(&self, offers: &[Vec<Arc<Commit>>]) -> Vec<PublishAckFuture> {
        let mut acks = Vec::new();
        for commits in offers {
            let messages = message::pack(&commits[0].offer, commits.iter().map(|one| &one.run));
            match self.send(messages, Some(&self.origin)).await {
                Ok(sent) => acks.extend(sent),
                Err(_) => break,
            }
        }
        acks
    }

    /// Returns once JetStream has stored the run.
    pub async fn publish(&self, offer: &OfferId, run: &Run) -> Result<(), NatsError> {
        self.confirm(self.send(message::pack(offer, [run]), None).await?).await
    }

    async fn send(
        &self,
        messages: Vec<message::Message<'_>>,
        origin: Option<&str>,
    ) -> Result<Vec<PublishAckFuture>, NatsError> {
        let prefix = self.prefix.borrow().clone().filter(|_| self.is_connected());
        let prefix =
            prefix.ok_or_else(|| failed("not connected, or the stream is not set up yet"))?;
        let (mut acks, database) = (Vec::new(), self.identity.running_id());
        for message in messages {
            let message::Message { offer_id, stream, previous, head, .. } = &message;
            let payload = serde_json::to_vec(&message).map_err(failed)?;
            let mut headers = HeaderMap::new();
            // JetStream drops a message whose id it has seen. The id includes the hash, because a
            // restored database reuses versions for different events.
            headers.insert(
                async_nats::header::NATS_MESSAGE_ID,
                format!("{}-{}", previous.version + 1, head.hash),
            );
            let span = format!(
                "{stream} {} {} {} {} {database}",
                previous.version, previous.hash, head.version, head.hash
            );
            headers.insert(RUN_HEADER, span);
            if let Some(origin) = origin {
                headers.insert(ORIGIN_HEADER, origin);
            }
            let subject = format!("{prefix}.events.{offer_id}");
            let sending = self.context.publish_with_headers(subject, headers, payload.into());
            acks.push(timeout(DEADLINE, sending).await.map_err(failed)?.map_err(failed)?);
        }
        Ok(acks)
    }

    async fn confirm(&self, acks: Vec<PublishAckFuture>) -> Result<(), NatsError> {
        let stored = try_join_all(acks.into_iter().map(IntoFuture::into_future)).await;
        if stored.is_err() {
            self.publishing_failed.notify_one();
        }
        stored.map(drop).map_err(failed)
    }

    /// Creates the stream whenever it is missing, and checks that it is still this deployment's.
    pub async fn keep_stream(self: Arc<Self>) {
        let keeping = async {
            let (mut deployment, mut was_failing) = (None, false);
            loop {
                let kept = self.ensure_stream(&mut deployment).await;
                let is_failing = kept.is_err() && self.is_connected();
                if let Err(error) = &kept
                    && is_failing
                    && !was_failing
                {
                    tracing::warn!(%error, "cannot set up the JetStream stream");
                }
                was_failing = is_failing;
                sleep(Duration::from_millis(250)).await;
                if kept.is_ok() {
                    let _ =
                        timeout(Duration::from_secs(10), self.publishing_failed.notified()).await;
                }
            }
        };
        tokio::join!(
            keeping,
            log_failures(&self.client, &self.settings),
            answer_roll_calls(&self.client, &self.settings.namespace, &self.identity)
        );
    }

    async fn ensure_stream(&self, known: &mut Option<Deployment>) -> Result<(), NatsError> {
        if !self.is_connected() {
            return Err(failed("not connected"));
        }
        let Self { client, context, settings, identity, .. } = self;
        let deployment =
            match known.take().filter(|known| known.running_id == identity.running_id()) {
                Some(deployment) => deployment,
                None => Deployment::register(client, &settings.namespace, identity)
                    .await
                    .map_err(failed)?,
            };
        let (deployment, current) = (&known.insert(deployment).id, self.prefix.borrow().clone());
        let prefix = if self.is_restricted.load(Relaxed) {
            current.clone().unwrap_or_else(|| settings.namespace.clone())
        } else {
            let ensuring = ensure_stream(context, settings, deployment, current.as_deref());
            timeout(DEADLINE * 3, ensuring).await.map_err(failed)??
        };
        if current.as_ref() != Some(&prefix) {
            self.prefix.send_replace(Some(prefix));
        }
        Ok(())
    }

    pub async fn listen(&self, heard: impl Fn(Vec<Arc<Notice>>)) {
        let mut prefix = self.prefix.subscribe();
        loop {
            let subject =
                prefix.borrow_and_update().as_ref().map(|name| format!("{name}.stored.>"));
            let listening = async {
                // The client renews a subscription by itself after a reconnection.
                if let Some(subject) = subject
                    && let Ok(messages) = self.client.subscribe(subject).await
                {
                    let mut rounds = messages.ready_chunks(256);
                    while let Some(round) = rounds.next().await {
                        let notices = round.into_iter().filter_map(|message| self.notice(message));
                        heard(notices.map(Arc::new).collect());
                    }
                }
                sleep(Duration::from_secs(1)).await;
            };
            tokio::select! {
                () = listening => {}
                _ = prefix.changed() => {}
            }
        }
    }

    fn notice(&self, message: Message) -> Option<Notice> {
        let headers = message.headers.as_ref()?;
        let mut span = headers.get(RUN_HEADER)?.as_str().split(' ');
        let stream = StreamId(span.next()?.parse().ok()?);
        let mut place =
            || Some(Head { version: span.next()?.parse().ok()?, hash: span.next()?.parse().ok()? });
        let (previous, head) = (place()?, place()?);
        // Ignore messages from another database. A copy shares this one's history, so its events
        // would pass the check of the hash chain.
        if span.next()? != &*self.identity.running_id() {
            return None;
        }
        let is_echo =
            headers.get(ORIGIN_HEADER).is_some_and(|origin| origin.as_str() == self.origin);
        if !is_echo && let Some(heard) = &mut *self.heard.lock() {
            heard
                .entry(stream)
                .or_default()
                .push(previous.version.saturating_add(1)..=head.version);
        }
        let body = if is_echo { Body::Echo } else { Body::Stored(message.payload) };
        Some(Notice { stream, previous, head, body })
    }
}
