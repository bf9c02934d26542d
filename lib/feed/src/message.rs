//! A run of events as a JetStream message. `docs/integration.md` describes it for outsiders.
//!
//! Events in a rush differ only in who bought, so neighbours that share their type, time and data
//! form a group that states those once. With only the run's last hash sent, an order takes a
//! quarter of the bytes that it has in an export, and bytes are what NATS spends its time on.

use std::{borrow::Cow, sync::Arc};

use seckill_domain::{OfferId, OrderId, StreamId, Timestamp};
use seckill_event_store::{Hash, Head, Record, Run};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Besides its first event, a message has at most this: well under the 1 MiB that NATS allows.
const MESSAGE_BYTES: usize = 512 * 1024;

#[derive(Serialize, Deserialize)]
struct Message<'a> {
    offer_id: Cow<'a, OfferId>,
    stream: StreamId,
    previous: Head,
    head: Head,
    #[serde(borrow)]
    groups: Vec<Group<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Group<'a> {
    #[serde(rename = "type")]
    event_type: &'a str,
    schema_version: i16,
    at: Timestamp,
    data: &'a RawValue,
    events: Vec<Event<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Event<'a> {
    version: u64,
    #[serde(borrow)]
    actor: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order_id: Option<OrderId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    buyer_id: Option<Cow<'a, str>>,
}

fn are_alike(one: &Record, other: &Record) -> bool {
    (one.at, one.schema_version, &one.event_type)
        == (other.at, other.schema_version, &other.event_type)
        && one.data == other.data
}

/// The records in stretches that each fit a message, however their text is escaped.
pub(crate) fn stretches(records: &[Record]) -> impl Iterator<Item = &[Record]> {
    let mut bytes = 0;
    records.chunk_by(move |before, record| {
        bytes += 96
            + 4 * record.actor.len()
            + if are_alike(before, record) { 0 } else { 128 + record.data.len() };
        let fits = bytes < MESSAGE_BYTES;
        bytes = if fits { bytes } else { 0 };
        fits
    })
}

pub(crate) fn encode(
    offer: &OfferId,
    stream: StreamId,
    previous: Head,
    records: &[Record],
) -> serde_json::Result<Vec<u8>> {
    let groups = records.chunk_by(are_alike).map(|alike| {
        let Record { event_type, schema_version, at, data, .. } = &alike[0];
        let events = alike.iter().map(|record| Event {
            version: record.version,
            actor: record.actor.as_str().into(),
            order_id: record.order,
            buyer_id: record.buyer.as_deref().map(Cow::from),
        });
        let data = serde_json::from_str(data)?;
        Ok(Group {
            event_type,
            schema_version: *schema_version,
            at: *at,
            data,
            events: events.collect(),
        })
    });
    let (head, groups) =
        (records.last().map_or(previous, Record::head), groups.collect::<serde_json::Result<_>>()?);
    let mut bytes = Vec::with_capacity(1024 + 112 * records.len());
    serde_json::to_writer(
        &mut bytes,
        &Message { offer_id: Cow::Borrowed(offer), stream, previous, head, groups },
    )?;
    Ok(bytes)
}

/// `None` unless the events chain from the message's `previous` to its `head`.
pub(crate) fn decode(bytes: &[u8]) -> Option<Run> {
    let Message { stream, previous, head, groups, .. } = serde_json::from_slice(bytes).ok()?;
    let mut run = Run { stream, previous, records: Vec::new() };
    for Group { event_type, schema_version, at, data, events } in groups {
        let data: Arc<str> = data.get().into();
        for Event { version, actor, order_id: order, buyer_id } in events {
            let (event_type, actor, buyer) =
                (event_type.into(), actor.into(), buyer_id.map(Into::into));
            let (data, hash) = (Arc::clone(&data), Hash::default());
            run.push(Record {
                version,
                event_type,
                schema_version,
                at,
                actor,
                order,
                buyer,
                data,
                hash,
            });
        }
    }
    Some(run).filter(|run| run.head() == head)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(events: u64, data: impl Fn(u64) -> String) -> Run {
        let mut run = Run { stream: StreamId(7), previous: Head::default(), records: Vec::new() };
        for version in 1..=events {
            let buyer = "\"".repeat(255);
            run.push(Record {
                version,
                event_type: "order_reserved".into(),
                schema_version: 1,
                at: Timestamp::default(),
                actor: format!("buyer:{buyer}").into(),
                order: Some(OrderId::new(Timestamp::default(), run.stream, version)),
                buyer: Some(buyer.into()),
                data: data(version).into(),
                hash: Hash::default(),
            });
        }
        run
    }

    #[test]
    fn the_largest_events_come_back_whole_from_messages_that_nats_takes() {
        let large =
            |version| format!(r#"{{"n": {version}, "text": "{}"}}"#, "x".repeat(256 * 1024));
        for run in [run(5000, |_| "{}".to_owned()), run(8, large)] {
            let mut received = Run { records: Vec::new(), ..run.clone() };
            for records in stretches(&run.records) {
                let bytes = encode(&"phone".parse().unwrap(), run.stream, received.head(), records)
                    .unwrap();
                assert!(bytes.len() < 1000 * 1000, "{}", bytes.len());
                received.records.extend(decode(&bytes).unwrap().records);
            }
            assert_eq!(received.records, run.records);
        }
    }

    #[test]
    fn an_altered_message_is_not_believed() {
        let run = run(2, |_| r#"{"unit_price":1999}"#.to_owned());
        let bytes =
            encode(&"phone".parse().unwrap(), run.stream, run.previous, &run.records).unwrap();
        assert!(
            decode(String::from_utf8(bytes).unwrap().replace("1999}", "1}").as_bytes()).is_none()
        );
    }
}
