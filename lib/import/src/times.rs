//! Dates and times as people and spreadsheets write them.

use std::sync::LazyLock;

use jiff::{
    SignedDuration,
    civil::{Date, DateTime, Time},
    tz::{AmbiguousOffset, Offset, TimeZone},
};
use regex_lite::{Captures, Regex};
use seckill_domain::{BadValue, Timestamp};

use crate::{DateOrder, Options, sheet::Cell};

static SPELLING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)^
        (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s)?
        (?<first>\d{1,4}|[a-z]{3,9}) (?:st|nd|rd|th)? (?<mark>[-/.年\s]+)
        (?<second>\d{1,2}|[a-z]{3,9}) (?:st|nd|rd|th)? [-/.,月\s]+
        (?<third>\d{1,4})
        (?: \s?[日号]?\.? | (?:\s?[日号]\s?|\.?,?\s(?:at\s)?|t)
            (?<half>上午|下午|晚上)? \s?
            (?<hour>\d{1,2})
            (?<clock>[时点] | [:.h时点] (?<minute>\d\d) 分?
                (?:[:.分] (?<seconds>\d\d) (?:[.,](?<fraction>\d{1,9}))? 秒?)?)?
            (?:\s?(?<meridiem>[ap])\.?m\.?)?
            \s? (?<utc>z|utc|gmt)?
            (?:(?<sign>[-+]) (?<offset_hours>[01]?\d) (?::?(?<offset_minutes>[0-5]\d))?)?
        )$";
    Regex::new(pattern).expect("the pattern is valid")
});

const UNREADABLE: &str = "is not a date and time; write it like 2027-01-02 10:00";

/// Which end of an offer's window a time is.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    Start,
    End,
}

pub fn instant(cell: &Cell, edge: Edge, options: &Options) -> Result<Timestamp, String> {
    let text = cell.plain();
    let parts = SPELLING.captures(&text).ok_or_else(|| match text.parse::<f64>() {
        Ok(_) => {
            "is a number; format the cell as a date and time, or write it like 2027-01-02 10:00"
        }
        Err(_) => UNREADABLE,
    })?;
    let date = date(&parts, options.date_order)?;
    let local = match (parts.name("hour"), edge) {
        (Some(_), _) => {
            at_clock(date, &parts).ok_or("has no such time of day; use 0:00 to 24:00")?
        }
        (None, Edge::Start) => date.at(0, 0, 0, 0),
        (None, Edge::End) => {
            return Err("could mean the start or the end of that day; add 00:00 or 24:00".into());
        }
    };
    let offset = match written_offset(&parts) {
        Some(offset) => offset,
        None => offset_in(options.time_zone.as_ref(), local)?,
    };
    let instant = offset.to_timestamp(local).map_err(|_| UNREADABLE)?;
    instant.to_string().parse().map_err(|rule: BadValue| rule.to_string())
}

fn number<T: std::str::FromStr + Default>(parts: &Captures, name: &str) -> T {
    parts.name(name).and_then(|digits| digits.as_str().parse().ok()).unwrap_or_default()
}

fn date(parts: &Captures, order: Option<DateOrder>) -> Result<Date, &'static str> {
    let (first, second, third) = (&parts["first"], &parts["second"], &parts["third"]);
    let date = match (first.len(), third.len(), order) {
        (4, ..=2, _) if month(first).is_none() => calendar(first, second, third),
        (_, 4, _) | (_, 2, Some(_)) => {
            let year = format!("{}{third}", if third.len() == 2 { "20" } else { "" });
            let (dmy, mdy) = (calendar(&year, second, first), calendar(&year, first, second));
            let named = first.parse::<u16>().is_err() || second.parse::<u16>().is_err();
            match order {
                // 27年1月2日 puts the year first, whatever the option says.
                _ if parts["mark"].contains('年') => return Err(UNREADABLE),
                _ if named => dmy.or(mdy),
                Some(DateOrder::Dmy) => dmy,
                Some(DateOrder::Mdy) => mdy,
                // Wherever dates are written with dots, the day comes first.
                None if parts["mark"].starts_with('.') => dmy,
                None if dmy.is_some() && mdy.is_some() && dmy != mdy => {
                    return Err("is ambiguous; pass --date-order dmy or --date-order mdy");
                }
                None => dmy.or(mdy),
            }
        }
        (_, 2, None) => {
            return Err("is ambiguous; write the year in full, or pass --date-order dmy or mdy");
        }
        _ => return Err(UNREADABLE),
    };
    date.ok_or(match order {
        Some(_) => "is not a day in the calendar, or does not fit the given --date-order",
        None => "is not a day in the calendar",
    })
}

fn calendar(year: &str, month_text: &str, day: &str) -> Option<Date> {
    Date::new(year.parse().ok()?, month(month_text)?, day.parse().ok()?).ok()
}

/// A number, or an English name of three letters or more.
fn month(text: &str) -> Option<i8> {
    let names = "january february march april may june july august september october november \
                 december";
    let named = (1..).zip(names.split(' ')).find(|(_, name)| name.starts_with(text));
    named.map(|(number, _)| number).or(text.parse().ok())
}

fn at_clock(date: Date, parts: &Captures) -> Option<DateTime> {
    let half = parts.name("meridiem").or(parts.name("half")).map(|half| half.as_str());
    let hour = match (half, number(parts, "hour")) {
        (None, hour) => parts.name("clock").map(|_| hour)?,
        // 上午12点 and 晚上12点 are noon to some writers and either midnight to others.
        (Some("a"), hour @ 1..=12) | (Some("上午"), hour @ 0..=11) => hour % 12,
        (Some("p" | "下午"), hour @ 1..=12) | (Some("晚上"), hour @ 5..=11) => hour % 12 + 12,
        _ => return None,
    };
    let fraction = parts.name("fraction").map_or("", |digits| digits.as_str());
    let nanoseconds = format!("{fraction:0<9}").parse().ok()?;
    match (hour, number(parts, "minute"), number(parts, "seconds"), nanoseconds) {
        (24, 0, 0, 0) => date.at(0, 0, 0, 0).checked_add(SignedDuration::from_hours(24)).ok(),
        (hour, minute, second, nanoseconds) => {
            Some(date.to_datetime(Time::new(hour, minute, second, nanoseconds).ok()?))
        }
    }
}

fn written_offset(parts: &Captures) -> Option<Offset> {
    let sign = parts.name("sign").or(parts.name("utc"))?;
    let minutes =
        number::<i32>(parts, "offset_hours") * 60 + number::<i32>(parts, "offset_minutes");
    Offset::from_seconds(minutes * if sign.as_str() == "-" { -60 } else { 60 }).ok()
}

fn offset_in(zone: Option<&TimeZone>, local: DateTime) -> Result<Offset, String> {
    let zone = zone.ok_or("has no offset; pass --time-zone, such as --time-zone Asia/Shanghai")?;
    match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } => Ok(offset),
        AmbiguousOffset::Gap { .. } => {
            Err("is skipped when the clocks go forward; choose another time".into())
        }
        AmbiguousOffset::Fold { before, after } => Err(format!(
            "happens twice when the clocks go back; add the offset {before} or {after}"
        )),
    }
}
