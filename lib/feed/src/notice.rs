use std::sync::Arc;

use bytes::Bytes;
use seckill_domain::StreamId;
use seckill_event_store::{Commit, Head, Record, Run};

use crate::message;

/// Says that a run of one stream's events was committed.
pub struct Notice {
    pub stream: StreamId,
    pub previous: Head,
    pub head: Head,
    pub(crate) body: Body,
}

pub(crate) enum Body {
    /// Committed or read by this process.
    Local(Arc<Commit>),
    /// From JetStream: parsed only if a reader has not seen its events.
    Stored(Bytes),
    /// From JetStream, of a commit that this process has already announced.
    Echo,
}

impl Notice {
    pub(crate) fn local(commit: Arc<Commit>) -> Self {
        let (stream, previous, head) = (commit.run.stream, commit.run.previous, commit.run.head());
        Self { stream, previous, head, body: Body::Local(commit) }
    }

    /// Whether this process hears of these events for the first time.
    pub fn is_news(&self) -> bool {
        !matches!(self.body, Body::Echo)
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.body, Body::Local(_))
    }

    /// Adds the events after `run`'s head to it, if they chain from there.
    pub(crate) fn extend(&self, run: &mut Run) -> bool {
        let mut append = |from: &Run| {
            let records: Option<&[Record]> = from.after(run.head());
            records.map(|records| run.records.extend_from_slice(records)).is_some()
        };
        match &self.body {
            Body::Local(commit) => append(&commit.run),
            Body::Stored(bytes) => message::decode(bytes).is_some_and(|parsed| append(&parsed)),
            Body::Echo => false,
        }
    }
}
