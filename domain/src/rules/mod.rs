//! The decisions, by subject. Each reads state and returns a change; none changes anything.
//!
//! A rule that changes keeps its old form behind a check of [`Rules`], because the audit judges
//! each event by the rules that its stream ran under at the time.

mod buying;
mod drawing;
mod due;
mod entering;
mod lifecycle;
mod ordering;
mod paying;
mod refunding;

use serde::{Deserialize, Serialize};

use crate::BadValue;

/// A version of the rules. `docs/audit.md` lists what each one changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum Rules {
    V1 = 1,
    V2 = 2,
}

impl Rules {
    /// The rules by which every new command is decided.
    pub const CURRENT: Self = Self::V2;
}

impl From<Rules> for u8 {
    fn from(rules: Rules) -> Self {
        rules as Self
    }
}

impl TryFrom<u8> for Rules {
    type Error = BadValue;

    fn try_from(number: u8) -> Result<Self, BadValue> {
        match number {
            1 => Ok(Self::V1),
            2 => Ok(Self::V2),
            _ => Err(BadValue("unknown rules; they may be those of a newer release")),
        }
    }
}
