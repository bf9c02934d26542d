//! Order search over the log itself: there is no table of orders for the rush to keep up.
//!
//! Within an offer, a search pins the stream's version, walks the events of a few anchor types,
//! and lists each order at the last such event that it has. So every order appears once, as it
//! stood at the pin, and a page costs the same wherever it starts.

use std::{fmt, str::FromStr};

use seckill_domain::{
    BadValue, BuyerId, EventType, OfferId, Order, OrderId, OrderStatus, StreamId, Summary,
};

use crate::{
    Result, Store,
    offers::BAD_CURSOR,
    orders::{read_events, read_many},
    sql::{Columns, Uuid, array},
};

/// Events looked at for one page. Past it, the page comes back short, with a cursor.
const BUDGET: usize = 100_000;
const MAX_CHUNK: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct OrderFilter {
    pub offer: Option<OfferId>,
    pub buyer: Option<BuyerId>,
    pub status: Option<OrderStatus>,
    pub refund_due: Option<bool>,
    pub after_version: Option<u64>,
}

impl OrderFilter {
    fn matches(&self, order: &Order) -> bool {
        self.offer.as_ref().is_none_or(|offer| *offer == order.reservation.offer_id)
            && self.buyer.as_ref().is_none_or(|buyer| *buyer == order.buyer)
            && self.status.is_none_or(|status| status == order.status)
            && self.refund_due.is_none_or(|due| due == order.has_refund_due())
            && self.after_version.is_none_or(|version| order.version > version)
    }

    /// Rehearsals are listed only when asked for by name, so that no warehouse ships one.
    fn may_match(&self, summary: &Summary) -> bool {
        (self.offer.is_some() || !summary.terms.rehearsal)
            && !summary.orders.is_empty()
            && self.status.is_none_or(|status| summary.orders_with(status) > 0)
            && (self.refund_due != Some(true) || summary.refunds_due > 0)
    }

    /// Types of which every match has an event past `after_version`. `None` is all types.
    fn anchors(&self) -> Option<Vec<EventType>> {
        let ending = match self.status {
            Some(OrderStatus::Paid) => Some(EventType::OrderPaid),
            Some(OrderStatus::Refunded) => Some(EventType::OrderRefunded),
            Some(OrderStatus::Cancelled) => Some(EventType::OrderCancelled),
            Some(OrderStatus::Expired) => Some(EventType::OrderExpired),
            _ => None,
        };
        let afterwards = [
            EventType::PaymentRefundDue,
            EventType::PaymentRefunded,
            EventType::OrderDetailsChanged,
        ];
        match (self.after_version, self.refund_due) {
            (None, Some(true)) => Some(vec![EventType::PaymentRefundDue]),
            (None, _) => ending.map(|ending| vec![ending]),
            (Some(_), _) => ending.map(|ending| [&[ending][..], &afterwards].concat()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SearchCursor {
    /// In a buyer's orders, newest first.
    Before(OrderId),
    /// In an offer's stream, pinned at a version.
    Within { offer: OfferId, pin: u64, version: u64 },
}

impl fmt::Display for SearchCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Before(order) => order.fmt(f),
            Self::Within { offer, pin, version } => write!(f, "{offer}.{pin}.{version}"),
        }
    }
}

impl FromStr for SearchCursor {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let number = |text: &str| text.parse::<i64>().ok()?.try_into().ok();
        let parse = || match text.split('.').collect::<Vec<_>>()[..] {
            [order] => order.parse().ok().map(Self::Before),
            [offer, pin, version] => Some(Self::Within {
                offer: offer.parse().ok()?,
                pin: number(pin)?,
                version: number(version)?,
            }),
            _ => None,
        };
        parse().ok_or(BAD_CURSOR)
    }
}

#[derive(Debug, Default)]
pub struct OrderPage {
    pub orders: Vec<Order>,
    pub next: Option<SearchCursor>,
}

impl Store {
    pub async fn search(
        &self,
        filter: &OrderFilter,
        cursor: Option<SearchCursor>,
        limit: usize,
    ) -> Result<OrderPage> {
        // One more than asked for tells whether there is a next page.
        let mut walk =
            Walk { store: self, filter, wanted: limit + 1, budget: BUDGET, found: Vec::new() };
        let stopped_at = match &filter.buyer {
            Some(buyer) => walk.buyer(buyer, cursor).await?,
            None => walk.offers(cursor).await?,
        };
        let mut found = walk.found;
        let more = found.len() > limit;
        found.truncate(limit);
        let next = if more { found.last().map(|(_, place)| place.clone()) } else { stopped_at };
        Ok(OrderPage { orders: found.into_iter().map(|(order, _)| order).collect(), next })
    }
}

struct Walk<'a> {
    store: &'a Store,
    filter: &'a OrderFilter,
    wanted: usize,
    budget: usize,
    found: Vec<(Order, SearchCursor)>,
}

/// Each walk returns where it stopped, or `None` at the end of the list.
impl Walk<'_> {
    fn is_over(&self) -> bool {
        self.found.len() >= self.wanted || self.budget == 0
    }

    /// Small at first, since most searches match most of what they look at.
    fn next_chunk(&self, events_an_order: usize) -> usize {
        (events_an_order * self.wanted + BUDGET - self.budget).min(MAX_CHUNK)
    }

    async fn buyer(
        &mut self,
        buyer: &BuyerId,
        cursor: Option<SearchCursor>,
    ) -> Result<Option<SearchCursor>> {
        let sql = "WITH bought AS MATERIALIZED (
                       SELECT order_id FROM order_index WHERE hashtext(buyer_id) = hashtext($1) AND buyer_id = $1
                       UNION
                       SELECT order_id FROM unnest($4, $5) lead (stream, version), event_at(lead.stream, lead.version)
                       WHERE buyer_id = $1)
                   SELECT order_id FROM bought WHERE order_id < $2 ORDER BY order_id DESC LIMIT $3";
        let mut before = match cursor {
            Some(SearchCursor::Before(order)) => order,
            _ => OrderId::from_bytes([0xff; 16]),
        };
        let (streams, versions) = self.store.finder.buyer(buyer).await?;
        while !self.is_over() {
            let chunk = self.next_chunk(1);
            let query = sqlx::query(sql).bind(buyer.as_str()).bind(Uuid(before)).bind(chunk as i64);
            let rows = self.store.db.fetch(query.bind(&streams).bind(&versions)).await?;
            let ids = rows
                .iter()
                .filter_map(|row| row.order(0).transpose())
                .collect::<Result<Vec<_>>>()?;
            let mut orders = read_many(self.store.finder.clone(), ids.clone()).await?;
            let matches = ids
                .iter()
                .filter_map(|id| orders.remove(id))
                .filter(|order| self.filter.matches(order));
            self.found.extend(matches.map(|order| (order.clone(), SearchCursor::Before(order.id))));
            match ids.last() {
                Some(last) if ids.len() == chunk => before = *last,
                _ => return Ok(None),
            }
            self.budget = self.budget.saturating_sub(chunk);
        }
        Ok(Some(SearchCursor::Before(before)))
    }

    async fn offers(&mut self, cursor: Option<SearchCursor>) -> Result<Option<SearchCursor>> {
        let sql = "SELECT summary FROM streams
                   WHERE offer_id > $1 AND offer_id BETWEEN $2 AND $3 ORDER BY offer_id LIMIT 200";
        // "~" sorts after every character of an id.
        let (first, last) = self.filter.offer.as_deref().map_or(("", "~"), |only| (only, only));
        let mut after = String::new();
        if let Some(SearchCursor::Within { offer, pin, version }) = cursor {
            if let Some(found) = self.store.offer(&offer).await?
                && let Some(stop) = self.stream(&found.summary, pin, version).await?
            {
                return Ok(Some(stop));
            }
            after = offer.to_string();
        }
        loop {
            let query = sqlx::query(sql).bind(after.clone()).bind(first).bind(last);
            let rows = self.store.db.fetch(query).await?;
            for row in &rows {
                let summary: Summary = row.json(0)?;
                let from = self.filter.after_version.unwrap_or(0);
                if self.filter.may_match(&summary)
                    && let Some(stop) = self.stream(&summary, summary.version, from).await?
                {
                    return Ok(Some(stop));
                }
                after = summary.id.to_string();
            }
            if rows.len() < 200 {
                return Ok(None);
            }
        }
    }

    async fn stream(
        &mut self,
        offer: &Summary,
        pin: u64,
        mut after: u64,
    ) -> Result<Option<SearchCursor>> {
        let place = |version| SearchCursor::Within { offer: offer.id.clone(), pin, version };
        let anchors = self.filter.anchors();
        let is_anchor =
            |event_type| anchors.as_ref().is_none_or(|types| types.contains(&event_type));
        while after < pin.min(offer.version) {
            if self.is_over() {
                return Ok(Some(place(after)));
            }
            let chunk = self.next_chunk(if anchors.is_some() { 1 } else { 2 });
            let (candidates, through) =
                self.candidates(offer.stream, &anchors, after, pin, chunk).await?;
            let mut ids = array(&candidates, |(_, id)| *id);
            ids.sort_unstable();
            ids.dedup();
            let histories = read_events(&self.store.finder, &ids).await?;
            for (version, id) in &candidates {
                let events =
                    histories.get(id).into_iter().flatten().filter(|event| event.version <= pin);
                let anchor = events.clone().rfind(|event| is_anchor(event.change.event_type()));
                if anchor.is_some_and(|anchor| anchor.version == *version) {
                    let order = Order::fold(events).filter(|order| self.filter.matches(order));
                    self.found.extend(order.map(|order| (order, place(*version))));
                }
            }
            self.budget = self.budget.saturating_sub(candidates.len());
            after = through;
        }
        Ok(None)
    }

    /// Anchor events after a version, and the version through which that list is complete.
    async fn candidates(
        &self,
        stream: StreamId,
        anchors: &Option<Vec<EventType>>,
        after: u64,
        pin: u64,
        chunk: usize,
    ) -> Result<(Vec<(u64, OrderId)>, u64)> {
        let (sql, last) = match anchors {
            None => (
                "SELECT version, order_id FROM events_between($1, $2 + 1, $3) WHERE $5 IS NULL ORDER BY version LIMIT $4",
                pin.min(after + chunk as u64),
            ),
            Some(_) => (
                "SELECT e.* FROM unnest($5) AS wanted (type), LATERAL (
                    SELECT * FROM (
                        SELECT generate_series(version - cardinality(order_ids) + 1, version), unnest(order_ids)
                        FROM blocks WHERE stream = $1 AND type = wanted.type AND version > $2
                          AND type <> 'order_reserved' AND type <> 'order_created'
                        ORDER BY version) unpacked (version, order_id)
                    WHERE version > $2 LIMIT $4) e
                 WHERE version <= $3
                 ORDER BY version LIMIT $4",
                pin,
            ),
        };
        let query = sqlx::query(sql)
            .bind(stream.0)
            .bind(after.cast_signed())
            .bind(last.cast_signed())
            .bind(chunk as i64)
            .bind(anchors.as_ref().map(|types| array(types, |event_type| event_type.name())));
        let rows = self.store.db.fetch(query).await?;
        let through = match rows.last() {
            Some(row) if rows.len() == chunk => row.count(0)?,
            _ => last,
        };
        let mut candidates = Vec::with_capacity(rows.len());
        for row in &rows {
            candidates.extend(Some(row.count(0)?).zip(row.order(1)?));
        }
        Ok((candidates, through))
    }
}
