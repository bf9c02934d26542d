//! Brings the randomness for draws whose entries have closed.
//!
//! A draw with a beacon has one round, and waits for it for as long as its offer lasts.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use foldhash::HashSet;
use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
use seckill_domain::{Actor, Chain, Command, DrawSeed, OfferId, StreamId};
use seckill_event_store::{Heads, Store};
use seckill_feed::Feed;
use seckill_writer::Writer;
use tokio::time::sleep;

use crate::Relays;

const RETRY: Duration = Duration::from_millis(500);
/// A round reaches the relays a moment after its time, so an earlier failure is not worth a warning.
const USUAL_DELAY: Duration = Duration::from_secs(5);

/// The draws that one fetch of randomness serves.
#[derive(Default)]
struct Group {
    offers: Vec<(StreamId, OfferId)>,
    round: Option<(Arc<Chain>, u64)>,
    overdue: Duration,
}

pub(crate) async fn run(store: &Store, writer: &Writer, feed: &Feed, relays: &Relays) {
    let (mut scans, mut under_way) = (feed.scans(), FuturesUnordered::new());
    let mut busy = HashSet::default();
    loop {
        tokio::select! {
            Some(Group { offers, .. }) = under_way.next() => {
                offers.iter().for_each(|(stream, _)| _ = busy.remove(stream));
            }
            Ok(()) = scans.changed() => {
                let Some(heads) = scans.borrow_and_update().clone() else { continue };
                for group in due_groups(store, &heads, &busy).await {
                    busy.extend(group.offers.iter().map(|(stream, _)| *stream));
                    under_way.push(make(writer, relays, group));
                }
                metrics::gauge!("seckill_draws_awaiting_randomness").set(busy.len() as f64);
            }
            else => return,
        }
    }
}

async fn due_groups(store: &Store, heads: &Heads, busy: &HashSet<StreamId>) -> Vec<Group> {
    let due = heads.streams.iter().filter(|head| {
        let is_due = head.due_at.is_some_and(|due_at| due_at <= heads.now);
        head.awaits_randomness && is_due && !busy.contains(&head.stream)
    });
    let (due, mut groups) =
        (Vec::from_iter(due.map(|head| head.stream)), BTreeMap::<_, Group>::new());
    if due.is_empty() {
        return Vec::new();
    }
    // A failure only puts this off until the next scan.
    for offer in store.offers.of_streams(&due).await.unwrap_or_default() {
        let summary = &offer.summary;
        let due_at = summary.awaits_randomness_at().filter(|_| !summary.has_ended(offer.now));
        let Some((draw, due_at)) = summary.terms.draw.as_ref().zip(due_at) else { continue };
        let round = draw.chain.clone().map(|chain| (Arc::clone(&chain), chain.round_for(draw.at)));
        let group =
            groups.entry(round.as_ref().map(|(chain, round)| (chain.hash(), *round))).or_default();
        group.offers.push((summary.stream, summary.id.clone()));
        (group.round, group.overdue) = (round, due_at.until(offer.now));
    }
    groups.into_values().collect()
}

async fn make(writer: &Writer, relays: &Relays, group: Group) -> Group {
    let mut signature = None;
    if let Some((chain, round)) = &group.round {
        match relays.fetch(chain, *round).await {
            Ok(fetched) => signature = Some(fetched),
            Err(_) if group.overdue < USUAL_DELAY => return pause(RETRY, group).await,
            Err(error) => {
                let offers = Vec::from_iter(group.offers.iter().map(|(_, id)| id.as_str()));
                tracing::warn!(
                    ?offers,
                    round,
                    error,
                    "a draw waits for its drand round, which an admin can also hand in"
                );
                return pause(USUAL_DELAY, group).await;
            }
        }
    }
    let draws = group.offers.iter().map(async |(_, offer)| {
        let seed = signature.map_or_else(|| DrawSeed::local(rand::random()), DrawSeed::from_beacon);
        if let Err(error) =
            writer.offer(offer, Actor::Worker, Command::MakeDraw(Box::new(seed))).await
        {
            tracing::warn!(%offer, %error, "cannot make a draw yet");
        }
    });
    join_all(Vec::from_iter(draws)).await;
    // Until the next scan, the heads still say that these draws wait.
    pause(RETRY, group).await
}

async fn pause(span: Duration, group: Group) -> Group {
    sleep(span).await;
    group
}
