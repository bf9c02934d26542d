//! What a file cannot say about itself.

use std::{collections::BTreeMap, str::FromStr};

use encoding_rs::Encoding;
use jiff::tz::TimeZone;
use seckill_domain::{BadValue, Fault};
use seckill_wire::ImportOptions;

use crate::{
    columns,
    faults::quoted,
    sheet::{Cell, Kind},
};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The zone of times that have no offset.
    pub time_zone: Option<TimeZone>,
    /// The encoding of a CSV file that has no byte-order mark. UTF-8 by default.
    pub encoding: Option<&'static Encoding>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// Whether offers that exist are edited.
    pub update: bool,
    /// The header under which the file has a column. An empty one says that it has none.
    pub headers: BTreeMap<&'static str, String>,
    /// Values for columns that the file lacks.
    pub set: BTreeMap<&'static str, Cell>,
}

impl Options {
    pub fn parse(given: &ImportOptions) -> Result<Self, Fault> {
        fn parsed<T>(
            name: &str,
            text: &Option<String>,
            parse: fn(&str) -> Result<T, BadValue>,
        ) -> Result<Option<T>, Fault> {
            text.as_deref().map(parse).transpose().map_err(|rule| Fault::new(name, rule.0))
        }
        let set = pairs("set", given.set.as_deref())?.into_iter().map(|(name, value)| {
            let cell = Cell::new(&value, Kind::Text);
            Ok((name, cell.ok_or_else(|| Fault::new("set", format!("gives {name} no value")))?))
        });
        Ok(Self {
            time_zone: parsed("time_zone", &given.time_zone, time_zone)?,
            encoding: parsed("encoding", &given.encoding, encoding)?,
            date_order: parsed("date_order", &given.date_order, str::parse)?,
            decimal_mark: parsed("decimal_mark", &given.decimal_mark, str::parse)?,
            update: given.update.unwrap_or(false),
            headers: pairs("column", given.column.as_deref())?,
            set: set.collect::<Result<_, Fault>>()?,
        })
    }

    /// The column that a header names.
    pub(crate) fn column(&self, header: &Cell) -> Option<&'static str> {
        let key = columns::key(&header.text);
        let mut chosen = self.headers.iter().filter(|(_, header)| !header.is_empty());
        let chosen = chosen.find(|(_, header)| columns::key(header) == key).map(|(name, _)| *name);
        chosen.or_else(|| columns::named(&key).filter(|name| !self.headers.contains_key(name)))
    }
}

/// Lines of `name=text`, by the column that each names.
fn pairs(option: &str, lines: Option<&str>) -> Result<BTreeMap<&'static str, String>, Fault> {
    let mut pairs = BTreeMap::new();
    for line in lines.unwrap_or_default().lines().filter(|line| !line.trim().is_empty()) {
        let refused = |problem: &str| Fault::new(option, format!("{} {problem}", quoted(line)));
        let (name, text) =
            line.split_once(['=', '＝']).ok_or_else(|| refused("needs = after a column's name"))?;
        let name = columns::named(&columns::key(name)).ok_or_else(|| {
            refused(&format!(
                "must start with one of {}",
                Vec::from_iter(columns::all()).join(", ")
            ))
        })?;
        if pairs.insert(name, text.trim().to_owned()).is_some() {
            return Err(refused("names its column a second time"));
        }
    }
    Ok(pairs)
}

pub fn time_zone(name: &str) -> Result<TimeZone, BadValue> {
    let zone = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name);
    zone.map_err(|_| BadValue("must be a zone such as Asia/Shanghai, or an offset such as +08:00"))
}

pub fn encoding(label: &str) -> Result<&'static Encoding, BadValue> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or(BadValue("is not an encoding; try gb18030, big5 or windows-1252"))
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
