//! Offers as their heads summarise them.

use std::{fmt, str::FromStr, sync::Arc};

use foldhash::HashMap;
use seckill_domain::{BadValue, OfferId, SaleName, StreamId, Summary, Timestamp};
use sqlx::postgres::PgRow;

use crate::{
    Head, Result, Store, Until,
    db::Db,
    sql::{Columns, Time, array},
};

/// An offer and the database's clock, read together.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub summary: Arc<Summary>,
    pub head: Head,
    pub now: Timestamp,
}

macro_rules! select_offers {
    ($rest:literal) => {
        concat!(
            "SELECT summary, version, hash, date_trunc('milliseconds', clock_timestamp()) FROM streams ",
            $rest
        )
    };
}

fn snapshots(rows: &[PgRow]) -> Result<Vec<Snapshot>> {
    let snapshot = |row: &PgRow| {
        let summary: Arc<Summary> = row.json(0)?;
        Ok(Snapshot { head: row.head(1)?, now: row.time(3)?.max(summary.updated_at), summary })
    };
    rows.iter().map(snapshot).collect()
}

pub(crate) async fn read_many(db: Db, ids: Vec<OfferId>) -> Result<HashMap<OfferId, Snapshot>> {
    let query = sqlx::query(select_offers!("WHERE offer_id = ANY ($1)"));
    let rows = db.fetch(query.bind(array(&ids, OfferId::as_str))).await?;
    Ok(snapshots(&rows)?.into_iter().map(|offer| (offer.summary.id.clone(), offer)).collect())
}

/// A place in the list of offers, which is ordered by start and then by id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OfferCursor(Timestamp, OfferId);

impl OfferCursor {
    pub fn at(summary: &Summary) -> Self {
        Self(summary.terms.starts_at, summary.id.clone())
    }
}

impl fmt::Display for OfferCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0.micros(), self.1)
    }
}

pub(crate) const BAD_CURSOR: BadValue =
    BadValue("must be the `next` of an earlier page of this list");

impl FromStr for OfferCursor {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let parse = || {
            let (micros, id) = text.split_once('.')?;
            let micros = micros.parse().ok().filter(|micros| (0..1 << 58).contains(micros))?;
            Some(Self(Timestamp::from_micros(micros), id.parse().ok()?))
        };
        parse().ok_or(BAD_CURSOR)
    }
}

impl Store {
    /// Merged with other callers' reads.
    pub async fn offer(&self, id: &OfferId) -> Result<Option<Snapshot>> {
        self.merged.offers.look_up(id.clone()).await
    }

    pub async fn offers_of(&self, streams: &[StreamId]) -> Result<Vec<Snapshot>> {
        let query = sqlx::query(select_offers!("WHERE stream = ANY ($1)"));
        snapshots(&self.db.fetch(query.bind(array(streams, |stream| stream.0))).await?)
    }

    /// An offer as it stood at a version: from its head if that is still there, else by replay.
    pub async fn summary_at(&self, stream: StreamId, version: u64) -> Result<Option<Arc<Summary>>> {
        match self.offers_of(&[stream]).await?.pop() {
            Some(offer) if offer.head.version == version => Ok(Some(offer.summary)),
            _ => {
                let replica = self.replay(stream, Until::Version(version)).await?;
                Ok(replica.offer().map(|offer| Arc::new(offer.summary().clone())))
            }
        }
    }

    /// Up to `limit` offers before `cursor` that `wanted` accepts, latest start first.
    pub async fn find_offers(
        &self,
        sale: Option<&SaleName>,
        mut cursor: Option<OfferCursor>,
        limit: usize,
        wanted: impl Fn(&Snapshot) -> bool,
    ) -> Result<Vec<Snapshot>> {
        let sql = match sale {
            Some(_) => select_offers!(
                "WHERE (starts_at, offer_id) < ($1, $2) AND sale = $4
                 ORDER BY starts_at DESC, offer_id DESC LIMIT $3"
            ),
            None => select_offers!(
                "WHERE (starts_at, offer_id) < ($1, $2) AND $4 IS NULL
                 ORDER BY starts_at DESC, offer_id DESC LIMIT $3"
            ),
        };
        // One offer can take 200 KB, so few are fetched at a time.
        let (mut found, mut chunk) = (Vec::new(), limit.min(100));
        while found.len() < limit {
            let (starts_at, id) =
                cursor.as_ref().map_or((Timestamp::from_micros(1 << 58), ""), |at| (at.0, &at.1));
            let query = sqlx::query(sql).bind(Time(starts_at)).bind(id).bind(chunk as i64);
            let offers = snapshots(&self.db.fetch(query.bind(sale.map(SaleName::as_str))).await?)?;
            let exhausted = offers.len() < chunk;
            cursor = offers.last().map(|offer| OfferCursor::at(&offer.summary));
            found.extend(offers.into_iter().filter(&wanted));
            if exhausted {
                break;
            }
            chunk = 100;
        }
        found.truncate(limit);
        Ok(found)
    }
}
