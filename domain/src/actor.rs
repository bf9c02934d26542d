use std::{fmt, str::FromStr};

use compact_str::CompactString;

use crate::{BadValue, BuyerId, KeyName};

/// Who gave a command. Written as `buyer:<id>`, `worker`, or an API key's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    Buyer(BuyerId),
    Staff(KeyName),
    Worker,
}

impl Actor {
    pub const BUYER_PREFIX: &str = "buyer:";
    pub const WORKER: &str = "worker";

    pub fn to_text(&self) -> CompactString {
        match self {
            Self::Buyer(id) => CompactString::const_new(Self::BUYER_PREFIX) + id,
            Self::Staff(name) => name.as_str().into(),
            Self::Worker => CompactString::const_new(Self::WORKER),
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text())
    }
}

impl FromStr for Actor {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        match text.strip_prefix(Self::BUYER_PREFIX) {
            Some(id) => id.parse().map(Self::Buyer),
            None if text == Self::WORKER => Ok(Self::Worker),
            None => text.parse().map(Self::Staff),
        }
    }
}
