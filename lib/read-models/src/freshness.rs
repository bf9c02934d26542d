//! How projectors vouch for the views. Both keys expire, so a projector that cannot write to Redis
//! vouches for nothing.

use std::collections::BTreeSet;

use seckill_domain::StreamId;
use serde::{Deserialize, Serialize};

use crate::{Result, Views, link::eval};

/// Readers use Redis only after this many heartbeats in a row, which take at least 750 ms.
const BEATS_BEFORE_BELIEF: u64 = 5;

/// The views that have fallen too far behind the log to be believed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stale {
    pub goods: bool,
    pub orders: BTreeSet<StreamId>,
}

impl Views {
    /// Records a projector's heartbeat, and returns how many there have been in a row. If the count
    /// did not grow, Redis has lost data.
    ///
    /// It also announces an empty change, by which readers know that announcements reach them.
    pub async fn heartbeat(&self) -> Result<u64> {
        let script = "local beats = redis.call('INCR', KEYS[1])
                      redis.call('PEXPIRE', KEYS[1], 2000)
                      redis.pcall('PUBLISH', ARGV[1], '')
                      return beats";
        self.link.call(eval(script, &[self.key("heartbeat")]).arg(self.changes_channel())).await
    }

    /// Whether a projector has been at work for long enough to have found what is stale.
    pub(crate) async fn are_kept_up(&self) -> Result<bool> {
        let beats: Option<u64> =
            self.link.call(redis::cmd("GET").arg(self.key("heartbeat"))).await?;
        Ok(beats.is_some_and(|beats| beats >= BEATS_BEFORE_BELIEF))
    }

    /// Says that the views have just been compared with the log, and all but these are current.
    pub async fn report(&self, stale: &Stale) -> Result<()> {
        let stale = serde_json::to_vec(stale).expect("it has only string keys");
        self.link
            .call(redis::cmd("SET").arg(self.key("stale")).arg(stale).arg("PX").arg(1500))
            .await
    }

    /// `None` if no projector has compared the views with the log lately.
    pub(crate) async fn latest_report(&self) -> Result<Option<Stale>> {
        let bytes: Option<Vec<u8>> =
            self.link.call(redis::cmd("GET").arg(self.key("stale"))).await?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }
}
