//! One hash for each offer: a field for every order, and the cursor that they reflect.

use redis::Pipeline;
use seckill_domain::{Order, OrderId, StreamId};
use seckill_event_store::{Hash, Head};

use crate::{
    Result, Views,
    link::eval,
    stored::{decode_order, encode_order},
};

const CURSOR: &str = "cursor";

/// An offer's live view, or one that is being built to replace it.
#[derive(Clone)]
pub struct OrderView {
    views: Views,
    stream: StreamId,
    /// `None` for the live view.
    staging: Option<u64>,
}

fn encode_cursor(cursor: Head) -> Vec<u8> {
    match cursor.version {
        0 => Vec::new(),
        version => [&version.to_be_bytes()[..], &cursor.hash.0].concat(),
    }
}

/// An unreadable cursor becomes one that matches no event, so that its view is rebuilt.
fn decode_cursor(bytes: &[u8]) -> Head {
    let cursor = bytes.split_first_chunk().and_then(|(version, hash)| {
        Some(Head { version: u64::from_be_bytes(*version), hash: Hash(hash.try_into().ok()?) })
    });
    cursor.unwrap_or(Head { version: u64::MAX, hash: Hash::default() })
}

/// The braces keep an offer's keys on one node of a cluster.
pub(crate) fn orders_key(prefix: &str, stream: i32) -> String {
    format!("{prefix}:orders:{{{stream}}}")
}

impl Views {
    pub fn orders(&self, stream: StreamId) -> OrderView {
        OrderView { views: self.clone(), stream, staging: None }
    }

    /// The cursors of many views, in the same order. `None` where there is no view.
    pub async fn cursors(&self, streams: &[StreamId]) -> Result<Vec<Option<Head>>> {
        let (prefix, mut cursors) = (self.prefix(), Vec::with_capacity(streams.len()));
        for chunk in streams.chunks(500) {
            let mut reads = Pipeline::with_capacity(chunk.len());
            for stream in chunk {
                reads.cmd("HGET").arg(orders_key(&prefix, stream.0)).arg(CURSOR);
            }
            let stored: Vec<Option<Vec<u8>>> = self.link.call_each(&reads).await?;
            cursors.extend(stored.iter().map(|bytes| bytes.as_deref().map(decode_cursor)));
        }
        Ok(cursors)
    }

    /// The streams that have a view, so that views of streams that are gone can be found.
    pub async fn registered(&self) -> Result<Vec<StreamId>> {
        let streams: Vec<i32> =
            self.link.call(redis::cmd("SMEMBERS").arg(self.key("views"))).await?;
        Ok(streams.into_iter().map(StreamId).collect())
    }

    pub async fn register(&self, stream: StreamId) -> Result<()> {
        self.link.call(redis::cmd("SADD").arg(self.key("views")).arg(stream.0)).await
    }

    pub async fn unregister(&self, stream: StreamId) -> Result<()> {
        self.orders(stream).delete().await?;
        self.link.call(redis::cmd("SREM").arg(self.key("views")).arg(stream.0)).await
    }
}

impl OrderView {
    /// An empty view beside this one, which readers do not see. Left alone, it expires.
    pub fn staging(&self, unique: u64) -> Self {
        Self { staging: Some(unique), ..self.clone() }
    }

    pub fn stream(&self) -> StreamId {
        self.stream
    }

    fn key(&self) -> String {
        let live = orders_key(&self.views.prefix(), self.stream.0);
        match self.staging {
            Some(unique) => format!("{live}:{unique:x}"),
            None => live,
        }
    }

    fn hold_key(&self) -> String {
        format!("{}:hold", self.key())
    }

    /// `None` if there is no view.
    pub async fn cursor(&self) -> Result<Option<Head>> {
        let bytes: Option<Vec<u8>> =
            self.views.link.call(redis::cmd("HGET").arg(self.key()).arg(CURSOR)).await?;
        Ok(bytes.as_deref().map(decode_cursor))
    }

    pub async fn read(&self, ids: &[OrderId]) -> Result<Vec<Option<Order>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = redis::Cmd::with_capacity(ids.len() + 2, ids.len() * 16 + 64);
        command.arg("HMGET").arg(self.key());
        for id in ids {
            command.arg(&id.as_bytes()[..]);
        }
        let values: Vec<Option<Vec<u8>>> = self.views.link.call(&command).await?;
        Ok(ids.iter().zip(values).map(|(id, value)| decode_order(*id, &value?)).collect())
    }

    /// One step through every field but the cursor; start at 0, and stop when 0 comes back.
    pub async fn scan(&self, position: u64) -> Result<(u64, Vec<Vec<u8>>)> {
        let mut command = redis::cmd("HSCAN");
        command.arg(self.key()).arg(position).arg("COUNT").arg(2000);
        let (next, fields): (u64, Vec<Vec<u8>>) = self.views.link.call(&command).await?;
        Ok((
            next,
            fields.into_iter().step_by(2).filter(|field| field != CURSOR.as_bytes()).collect(),
        ))
    }

    /// Stores orders and moves the cursor, if it is still at `from`. False if it was not: Redis
    /// lost data, or another projector was faster.
    pub async fn write(&self, from: Head, to: Head, orders: &[Order]) -> Result<bool> {
        // Passing the orders through a Lua script would cost more than storing them, so a plain
        // HSET runs between two scripts in one transaction. If the cursor is at `from`, the first
        // script renames the view to a scratch key and marks it. HSET writes to the scratch key.
        // The second script renames that back if it is marked, and otherwise deletes it.
        let lend = "
            redis.call('UNLINK', KEYS[2])
            local cursor = redis.call('HGET', KEYS[1], 'cursor')
            if (cursor or '') == ARGV[1] and redis.call('EXISTS', KEYS[3]) == 0 then
                if cursor then redis.call('RENAME', KEYS[1], KEYS[2]) end
                redis.call('HSET', KEYS[2], 'lent', 1)
            end";
        let take_back = "
            if redis.call('HDEL', KEYS[2], 'lent') == 0 then
                redis.call('UNLINK', KEYS[2])
                return 0
            end
            redis.call('RENAME', KEYS[2], KEYS[1])
            if ARGV[1] == '' then
                redis.call('EXPIRE', KEYS[1], 120)
            elseif ARGV[2] ~= '' then
                redis.pcall('PUBLISH', ARGV[1], ARGV[2])
            end
            return 1";
        let (channel, changed) = match self.staging {
            None => (
                self.views.changes_channel(),
                orders.iter().flat_map(|order| *order.id.as_bytes()).collect(),
            ),
            Some(_) => (String::new(), Vec::new()),
        };
        let keys = [self.key(), format!("{}:lent", self.key()), self.hold_key()];
        let mut store = redis::Cmd::with_capacity(2 * orders.len() + 4, 160 * (orders.len() + 1));
        store.arg("HSET").arg(&keys[1]).arg(CURSOR).arg(encode_cursor(to));
        let mut value = Vec::new();
        for order in orders {
            value.clear();
            encode_order(order, &mut value);
            store.arg(&order.id.as_bytes()[..]).arg(&value[..]);
        }
        let mut steps = redis::pipe();
        steps.atomic().add_command(eval(lend, &keys)).arg(encode_cursor(from)).ignore();
        steps.add_command(store).ignore();
        steps.add_command(eval(take_back, &keys[..2])).arg(channel).arg(changed);
        self.views.link.transact(&steps).await.map(|(written,)| written)
    }

    /// Stops writes to this view for two seconds, so that its replacement can catch up with it.
    pub async fn hold(&self) -> Result<()> {
        self.views
            .link
            .call(redis::cmd("SET").arg(self.hold_key()).arg(1).arg("PX").arg(2000))
            .await
    }

    /// Puts `staged` in this view's place in one step, if both cursors are as expected.
    pub async fn replace(
        &self,
        expected: Option<Head>,
        staged: &Self,
        staged_cursor: Head,
    ) -> Result<bool> {
        let script = "
            local live = redis.call('HGET', KEYS[1], 'cursor') or ''
            if (live ~= ARGV[1] and #live == 40) or redis.call('HGET', KEYS[2], 'cursor') ~= ARGV[2] then
                return 0
            end
            redis.call('UNLINK', KEYS[1], KEYS[3])
            redis.call('RENAME', KEYS[2], KEYS[1])
            redis.call('PERSIST', KEYS[1])
            return 1";
        let mut command = eval(script, &[self.key(), staged.key(), self.hold_key()]);
        command.arg(encode_cursor(expected.unwrap_or_default())).arg(encode_cursor(staged_cursor));
        self.views.link.call(&command).await
    }

    pub async fn delete(&self) -> Result<()> {
        self.views.link.call(redis::cmd("UNLINK").arg(self.key())).await
    }
}
