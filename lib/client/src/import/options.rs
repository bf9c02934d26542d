//! What a file cannot say about itself.

use std::str::FromStr;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;
use seckill_domain::BadValue;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The zone of times that have no offset.
    pub time_zone: Option<TimeZone>,
    /// The encoding of a CSV file that has no byte-order mark. UTF-8 by default.
    pub encoding: Option<&'static Encoding>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
}

/// How to read `01/02/2027`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    Dmy,
    Mdy,
}

/// How to read `1.234` and `1,234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl FromStr for DateOrder {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        match text.to_ascii_lowercase().as_str() {
            "dmy" => Ok(Self::Dmy),
            "mdy" => Ok(Self::Mdy),
            _ => Err(BadValue("must be dmy or mdy")),
        }
    }
}

impl FromStr for DecimalMark {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        match text.to_ascii_lowercase().as_str() {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(BadValue("must be point or comma")),
        }
    }
}
