//! Verifying the database, and saying what was found.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use seckill_domain::OfferId;
use seckill_event_store::{Head, Problem, Store, Verdict};
use serde_json::json;

use super::checkpoint::Checkpoint;
use crate::terminal::{self, count};

/// Checks the streams that the database has, and those that the checkpoint says it should have.
pub async fn database(
    store: &Store,
    only: Option<&OfferId>,
    checkpoint: Option<&Checkpoint>,
) -> Result<Vec<Verdict>> {
    let (mut streams, mut events) = (BTreeMap::<_, Option<(OfferId, Head)>>::new(), 0);
    for (stream, offer, version) in store.log.all_streams().await? {
        if only.is_none_or(|only| offer.as_deref() == Some(only)) {
            streams.insert(stream, None);
            events += version;
        }
    }
    for entry in checkpoint.iter().flat_map(|checkpoint| &checkpoint.streams) {
        if only.is_none_or(|only| *only == entry.offer_id) {
            streams.insert(entry.stream, Some((entry.offer_id.clone(), entry.head())));
        }
    }
    if let Some(only) = only {
        ensure!(!streams.is_empty(), "there is no offer {only}");
    }

    let bar = &terminal::progress(events, "events");
    let checks = stream::iter(streams).map(|(stream, kept)| async move {
        let (offer, head) = kept.unzip();
        let verdict = store.log.verify(stream, head, |events| bar.inc(events)).await?;
        anyhow::Ok(Verdict { offer: verdict.offer.or(offer), ..verdict })
    });
    let mut verdicts: Vec<Verdict> = checks.buffer_unordered(2).try_collect().await?;
    verdicts.sort_by(|one, other| one.offer.cmp(&other.offer));
    Ok(verdicts)
}

/// Returns whether everything is sound.
pub fn report(
    verdicts: &[Verdict],
    checkpoint: Option<&Checkpoint>,
    is_one_offer: bool,
    json: bool,
) -> Result<bool> {
    let unsound = verdicts.iter().filter(|verdict| !verdict.problems.is_empty()).count();
    let events: u64 = verdicts.iter().map(|verdict| verdict.head.version).sum();
    let caveat = caveat(verdicts, checkpoint, is_one_offer);
    if json {
        let stream = |Verdict { offer, stream, head, problems }: &Verdict| {
            json!({ "offer_id": offer, "stream": stream, "ok": problems.is_empty(),
                    "version": head.version, "hash": head.hash, "problems": problems })
        };
        let streams: Vec<_> = verdicts.iter().map(stream).collect();
        terminal::print_json(
            &json!({ "ok": unsound == 0, "events": events, "streams": streams, "not_ruled_out": caveat }),
        )?;
        return Ok(unsound == 0);
    }
    for verdict in verdicts {
        let name = verdict
            .offer
            .as_ref()
            .map_or(format!("stream {}", verdict.stream), |offer| format!("offer {offer}"));
        for Problem { version, message } in &verdict.problems {
            println!("{name}, event {version}: {message}");
        }
    }
    let offers = count(verdicts.len(), "offer");
    match unsound {
        0 => println!("Sound: {offers}, {}. The chain and the rules hold.", count(events, "event")),
        _ => println!("NOT SOUND: {unsound} of {offers}."),
    }
    if let Some(caveat) = caveat {
        println!("Not ruled out: {caveat}.");
    }
    Ok(unsound == 0)
}

fn caveat(
    verdicts: &[Verdict],
    checkpoint: Option<&Checkpoint>,
    is_one_offer: bool,
) -> Option<String> {
    let Some(checkpoint) = checkpoint else {
        let unseen = "a legal history with a recomputed chain, a cut tail, or a vanished stream";
        return Some(format!("{unseen}. Only an earlier checkpoint (--checkpoint) can show those"));
    };
    let kept = |verdict: &Verdict| Some(checkpoint.entry(verdict.offer.as_ref()?)?.head().version);
    let newer: u64 = verdicts
        .iter()
        .map(|verdict| verdict.head.version.saturating_sub(kept(verdict).unwrap_or(0)))
        .sum();
    let checked = verdicts.iter().filter(|verdict| kept(verdict).is_some()).count();
    let absent = if is_one_offer { 0 } else { checkpoint.streams.len().saturating_sub(checked) };
    let (events, offers, taken_at) =
        (count(newer, "event"), count(absent, "offer"), checkpoint.taken_at);
    let doubts = [
        (newer > 0).then(|| format!("a legal rewriting of the {events} that the checkpoint of {taken_at} does not cover")),
        (absent > 0).then(|| format!("any change to, or loss of, the {offers} that the checkpoint has and the file does not")),
    ];
    doubts.into_iter().flatten().reduce(|one, other| format!("{one}; {other}"))
}
