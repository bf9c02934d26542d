use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use seckill_domain::{OfferId, StreamId, Timestamp};
use seckill_event_store::{Hash, Head, StreamHead};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

/// Streams' heads at one moment. One JSON document, so that a cut file does not parse.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    format: u32,
    pub taken_at: Timestamp,
    /// Ordered by offer.
    pub streams: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub offer_id: OfferId,
    pub stream: StreamId,
    version: u64,
    hash: Hash,
}

impl Entry {
    pub fn head(&self) -> Head {
        Head { version: self.version, hash: self.hash }
    }
}

impl Checkpoint {
    pub fn of(heads: Vec<StreamHead>, taken_at: Timestamp) -> Self {
        let streams = heads.into_iter().map(|it| Entry {
            offer_id: it.offer,
            stream: it.stream,
            version: it.head.version,
            hash: it.head.hash,
        });
        Self { format: FORMAT, streams: streams.collect(), taken_at }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path)
            .with_context(|| format!("--checkpoint: cannot read {}", path.display()))?;
        let mut checkpoint: Self = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
            .with_context(|| {
                format!("--checkpoint: {} is damaged, or is not a checkpoint", path.display())
            })?;
        ensure!(
            checkpoint.format == FORMAT,
            "--checkpoint: format {} needs a newer release",
            checkpoint.format
        );
        checkpoint.streams.sort_by(|one, other| one.offer_id.cmp(&other.offer_id));
        Ok(checkpoint)
    }

    pub fn entry(&self, offer: &OfferId) -> Option<&Entry> {
        self.streams
            .binary_search_by(|entry| entry.offer_id.cmp(offer))
            .ok()
            .map(|index| &self.streams[index])
    }
}
