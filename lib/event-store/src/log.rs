//! Reading a stream, and folding it into an offer.

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use seckill_domain::{StreamId, Timestamp};
use sqlx::postgres::PgRow;

use crate::{
    Error, Hash, Head, Record, Replica, Result, Run, Store,
    chain::SharedText,
    db::{Lease, Query},
    sql::Columns,
};

/// Events in one read. It bounds memory and the time that a connection is held.
const PAGE: u64 = 4096;

/// The start of a query whose rows [`records`] reads.
macro_rules! select_events {
    ($rest:literal) => {
        concat!(
            "SELECT version, hash, type, schema_version, at, actor, order_id, buyer_id, data FROM events ",
            $rest
        )
    };
}
pub(crate) use select_events;

pub(crate) fn records(rows: &[PgRow]) -> Result<Vec<Record>> {
    let mut texts = SharedText::default();
    let mut records = Vec::with_capacity(rows.len());
    for row in rows {
        records.push(Record {
            version: row.count(0)?,
            hash: Hash::from_stored(row.get_as(1)?),
            event_type: row.get_as::<&str>(2)?.into(),
            schema_version: row.get_as(3)?,
            at: row.time(4)?,
            actor: row.get_as::<&str>(5)?.into(),
            order: row.order(6)?,
            buyer: row.get_as::<Option<&str>>(7)?.map(Into::into),
            data: texts.get(row.get_as(8)?),
        });
    }
    Ok(records)
}

fn between(stream: StreamId, first: u64, last: u64) -> Query<'static> {
    let bound = |version| i64::try_from(version).unwrap_or(i64::MAX);
    sqlx::query(select_events!("WHERE stream = $1 AND version BETWEEN $2 AND $3 ORDER BY version"))
        .bind(stream.0)
        .bind(bound(first))
        .bind(bound(last))
}

/// What the log has after a cursor.
pub enum Sequel {
    /// The next page, checked against the chain. Empty at the end of the stream.
    Events(Run),
    /// The log does not have the cursor: it was restored, or a commit that was applied failed.
    Forked,
}

pub(crate) async fn read_sequel(
    lease: &mut Lease,
    stream: StreamId,
    cursor: Head,
) -> Result<Sequel> {
    let page = between(stream, cursor.version, cursor.version.saturating_add(PAGE));
    let mut records = records(&lease.fetch(page).await?)?;
    if cursor != Head::default() {
        if records.first().map(Record::head) != Some(cursor) {
            return Ok(Sequel::Forked);
        }
        records.remove(0);
    }
    let run = Run { stream, previous: cursor, records };
    run.ensure_chained().map(|()| Sequel::Events(run))
}

impl Run {
    /// Whether this was a whole page, so that more may follow.
    pub fn is_full_page(&self) -> bool {
        self.records.len() as u64 >= PAGE
    }

    fn ensure_chained(&self) -> Result<()> {
        self.first_break().map_or(Ok(()), |version| {
            let reason = "the hash chain breaks here; run `seckill audit verify`".to_owned();
            Err(Error::Damaged { stream: self.stream, version, reason })
        })
    }
}

/// Where to stop folding.
#[derive(Clone, Copy, Debug)]
pub enum Until {
    Version(u64),
    Time(Timestamp),
}

impl Store {
    pub async fn sequel(&self, stream: StreamId, cursor: Head) -> Result<Sequel> {
        read_sequel(&mut self.db.lease().await?, stream, cursor).await
    }

    /// Versions `first..=last` as they are stored, unchecked.
    pub async fn records(&self, stream: StreamId, first: u64, last: u64) -> Result<Vec<Record>> {
        records(&self.db.fetch(between(stream, first, last)).await?)
    }

    /// The place at `version`, if the stream has come that far.
    pub async fn place(&self, stream: StreamId, version: u64) -> Result<Option<Head>> {
        if version == 0 {
            return Ok(Some(Head::default()));
        }
        Ok(self.records(stream, version, version).await?.first().map(Record::head))
    }

    /// Versions `1..=last` in pages, unchecked. Pages are read ahead while the caller works.
    pub fn pages(
        &self,
        stream: StreamId,
        last: u64,
    ) -> impl Stream<Item = Result<Vec<Record>>> + use<> {
        let store = self.clone();
        let read = move |first: u64| {
            let (store, last) = (store.clone(), last.min(first + PAGE - 1));
            tokio::spawn(async move { store.records(stream, first, last).await })
        };
        let pages = stream::iter((1..=last).step_by(PAGE as usize)).map(read).buffered(3);
        pages.map(|page| page.map_err(|error| Error::Unexpected(error.to_string()))?)
    }

    /// Folds a stream from its start. The replica is empty if no event comes before `until`.
    pub async fn replay(&self, stream: StreamId, until: Until) -> Result<Replica> {
        let mut replica = Replica::new(stream);
        let head = self.head(stream).await?.map_or(0, |reading| reading.head.version);
        let last = match until {
            Until::Version(version) => version.min(head),
            Until::Time(_) => head,
        };
        let mut pages = self.pages(stream, last);
        while let Some(mut records) = pages.try_next().await? {
            let read = records.len();
            if let Until::Time(time) = until {
                records.truncate(records.partition_point(|record| record.at <= time));
            }
            let run = Run { stream, previous: replica.head(), records };
            run.ensure_chained()?;
            replica.extend(&run)?;
            if run.records.len() < read {
                return Ok(replica);
            }
            if run.records.is_empty() {
                break;
            }
        }
        if replica.head().version < last {
            let (version, reason) = (replica.head().version + 1, "it is missing".to_owned());
            return Err(Error::Damaged { stream, version, reason });
        }
        Ok(replica)
    }
}
