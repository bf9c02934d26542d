use std::{
    fmt,
    str::FromStr,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{BadValue, text::deserialize_parsed};

/// An instant, in microseconds since the Unix epoch: the precision of Postgres.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The start of the year 9000. Windows added to an accepted time still print as RFC 3339.
    const END: Self = Self(221_845_392_000_000_000);

    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1000))
    }

    pub const fn micros(self) -> i64 {
        self.0
    }

    pub const fn millis(self) -> i64 {
        self.0.div_euclid(1000)
    }

    pub const fn plus_seconds(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(seconds.saturating_mul(1_000_000)))
    }

    pub const fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_micros() as i64))
    }

    /// Whether it can be written, and read back.
    pub fn is_in_range(self) -> bool {
        (Self(0)..Self::END).contains(&self)
    }

    /// How long it is from this instant to `later`; zero if that has passed.
    pub fn until(self, later: Self) -> Duration {
        Duration::from_micros(later.0.saturating_sub(self.0).max(0).unsigned_abs())
    }
}

/// Whole milliseconds, as the API reports time.
impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let elapsed = time.duration_since(SystemTime::UNIX_EPOCH);
        Self::from_millis(elapsed.unwrap_or_default().as_millis() as i64)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match jiff::Timestamp::from_microsecond(self.0) {
            Ok(time) => time.fmt(f),
            Err(_) => f.write_str("out of range"),
        }
    }
}

impl FromStr for Timestamp {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let time: jiff::Timestamp = text.parse().map_err(|_| {
            BadValue("must be an RFC 3339 time with an offset, such as 2027-01-02T10:00:00+08:00")
        })?;
        Some(Self(time.as_microsecond()))
            .filter(|time| time.is_in_range())
            .ok_or(BadValue("must be between the years 1970 and 8999"))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_i64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserialize_parsed(deserializer)
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}
