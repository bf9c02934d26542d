use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use ulid::Ulid;

use crate::{BadValue, Timestamp, text::deserialize_parsed};

/// An offer's own random number: the key of its stream, and part of each of its order ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StreamId(pub i32);

impl fmt::Display for StreamId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A ULID of 48 bits of time, the offer's 32-bit [`StreamId`] and 48 random bits.
///
/// It is drawn when the order code is issued and travels inside the code. So a retry names the
/// same order, and "a code buys once" needs no table of used codes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OrderId([u8; 16]);

impl OrderId {
    const RANDOM_BITS: u32 = 48;

    pub fn new(issued_at: Timestamp, stream: StreamId, random: u64) -> Self {
        let stream = u128::from(stream.0.cast_unsigned()) << Self::RANDOM_BITS;
        let random = u128::from(random) & ((1 << Self::RANDOM_BITS) - 1);
        Self(Ulid::from_parts(issued_at.millis().unsigned_abs(), stream | random).to_bytes())
    }

    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    pub const fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }

    pub fn stream(self) -> StreamId {
        StreamId((self.ulid().0 >> Self::RANDOM_BITS) as i32)
    }

    /// When the order's code was issued.
    pub fn issued_at(self) -> Timestamp {
        Timestamp::from_millis(self.ulid().timestamp_ms().cast_signed())
    }

    /// The 26 characters of the id, written into `buffer`.
    pub fn encode(self, buffer: &mut [u8; 26]) -> &str {
        self.ulid().array_to_str(buffer)
    }

    fn ulid(self) -> Ulid {
        Ulid::from_bytes(self.0)
    }
}

impl fmt::Display for OrderId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.encode(&mut [0; 26]))
    }
}

impl fmt::Debug for OrderId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for OrderId {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        // 26 characters hold 130 bits; the decoder drops the top two instead of refusing them.
        Ulid::from_string(text)
            .ok()
            .filter(|_| text.as_bytes()[0] <= b'7')
            .map(|ulid| Self(ulid.to_bytes()))
            .ok_or(BadValue("must be an order id: a ULID of 26 characters"))
    }
}

impl Serialize for OrderId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_str(self.encode(&mut [0; 26]))
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for OrderId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserialize_parsed(deserializer)
        } else {
            Deserialize::deserialize(deserializer).map(Self)
        }
    }
}
