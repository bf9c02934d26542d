//! The goods list: one hash with a summary for each listed offer, and the marks that say which
//! head each summary is from.

use std::{collections::BTreeMap, sync::Arc};

use seckill_domain::{StreamId, Summary};
use seckill_event_store::{Head, Snapshot};

use crate::{Result, Views, link::eval};

const MARKS: &str = "marks";

/// For each listed offer, the start of its head's hash.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks(BTreeMap<StreamId, [u8; 8]>);

impl Marks {
    pub fn insert(&mut self, stream: StreamId, head: Head) {
        self.0.insert(stream, std::array::from_fn(|index| head.hash.0[index]));
    }

    pub fn remove(&mut self, stream: StreamId) {
        self.0.remove(&stream);
    }

    pub fn streams(&self) -> impl Iterator<Item = StreamId> {
        self.0.keys().copied()
    }

    pub fn contains(&self, stream: StreamId) -> bool {
        self.0.contains_key(&stream)
    }

    /// The streams that are new or different since `older`.
    pub fn changed_since(&self, older: &Self) -> Vec<StreamId> {
        self.streams().filter(|stream| self.0.get(stream) != older.0.get(stream)).collect()
    }

    fn encode(&self) -> Vec<u8> {
        let entries = self
            .0
            .iter()
            .flat_map(|(stream, mark)| stream.0.to_be_bytes().into_iter().chain(*mark));
        // The leading byte tells an empty list from a missing one.
        [b'm'].into_iter().chain(entries).collect()
    }

    fn decode(bytes: &[u8]) -> Self {
        let entry = |&[a, b, c, d, ref mark @ ..]: &[u8; 12]| {
            (StreamId(i32::from_be_bytes([a, b, c, d])), *mark)
        };
        Self(bytes.get(1..).unwrap_or_default().as_chunks().0.iter().map(entry).collect())
    }
}

impl FromIterator<(StreamId, Head)> for Marks {
    fn from_iter<I: IntoIterator<Item = (StreamId, Head)>>(heads: I) -> Self {
        let mut marks = Self::default();
        heads.into_iter().for_each(|(stream, head)| marks.insert(stream, head));
        marks
    }
}

impl Views {
    /// `None` if there is no goods list.
    pub async fn marks(&self) -> Result<Option<Marks>> {
        let bytes: Option<Vec<u8>> =
            self.link.call(redis::cmd("HGET").arg(self.key("goods")).arg(MARKS)).await?;
        Ok(bytes.as_deref().map(Marks::decode))
    }

    pub async fn summaries(&self, streams: &[StreamId]) -> Result<Vec<Option<Arc<Summary>>>> {
        if streams.is_empty() {
            return Ok(Vec::new());
        }
        let fields: Vec<_> = streams.iter().map(|stream| stream.0).collect();
        let values: Vec<Option<Vec<u8>>> =
            self.link.call(redis::cmd("HMGET").arg(self.key("goods")).arg(fields)).await?;
        Ok(values.iter().map(|value| serde_json::from_slice(value.as_deref()?).ok()).collect())
    }

    /// Takes the goods list from `old` to `new` in one step, unless it has moved or been lost
    /// meanwhile. Marks that are unreadable never block their own repair.
    pub async fn write_goods(
        &self,
        old: Option<&Marks>,
        new: &Marks,
        changed: &[Snapshot],
    ) -> Result<bool> {
        let script = "
            local marks = redis.call('HGET', KEYS[1], 'marks') or ''
            if marks ~= ARGV[1] and (marks == '' or #marks % 12 == 1) then
                return 0
            end
            for i = 2, #ARGV, 2 do
                if ARGV[i + 1] == '' then
                    redis.call('HDEL', KEYS[1], ARGV[i])
                else
                    redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1])
                end
            end
            return 1";
        let mut command = eval(script, &[self.key("goods")]);
        command.arg(old.map(Marks::encode).unwrap_or_default());
        for offer in changed {
            let summary =
                serde_json::to_vec(&offer.summary).expect("a summary has only string keys");
            command.arg(offer.summary.stream.0).arg(summary);
        }
        for gone in old.into_iter().flat_map(Marks::streams).filter(|stream| !new.contains(*stream))
        {
            command.arg(gone.0).arg("");
        }
        self.link.call(command.arg(MARKS).arg(new.encode())).await
    }
}
