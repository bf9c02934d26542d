//! What a receiver's answer asks of the sender, as Standard Webhooks has it.

use std::time::Duration;

use reqwest::StatusCode;

/// A mistaken `Retry-After` must not silence a shop for days.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
const PAUSE_BY_DEFAULT: Duration = Duration::from_secs(1);

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Wishes {
    /// Send nothing more to this URL.
    pub is_gone: bool,
    /// Send nothing at all for this long.
    pub pause: Option<Duration>,
    /// Do not send this webhook again before then.
    pub retry_after: Option<Duration>,
}

impl Wishes {
    pub fn of(status: StatusCode, retry_after: Option<&str>, now: jiff::Timestamp) -> Self {
        let retry_after = retry_after.and_then(|text| {
            let until_date = || {
                let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
                Some(now.duration_until(date).try_into().unwrap_or_default())
            };
            text.trim().parse().ok().map(Duration::from_secs).or_else(until_date)
        });
        let retry_after = retry_after.map(|wait| wait.min(LONGEST_PAUSE));
        let pause = match status.as_u16() {
            429 | 502 | 504 => retry_after.or(Some(PAUSE_BY_DEFAULT)),
            503 => retry_after,
            _ => None,
        };
        Self { is_gone: status == StatusCode::GONE, pause, retry_after }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_only_overload_pauses_everything() {
        let now = "2027-01-02T10:00:00Z".parse().unwrap();
        let seconds = |status, header| {
            let wishes = Wishes::of(StatusCode::from_u16(status).unwrap(), header, now);
            [wishes.pause, wishes.retry_after].map(|wait| wait.map(|wait| wait.as_secs()))
        };
        assert_eq!(seconds(429, Some("7")), [Some(7); 2]);
        assert_eq!(seconds(503, Some("Sat, 02 Jan 2027 10:01:30 GMT")), [Some(90); 2]);
        assert_eq!(seconds(503, Some("Sat, 02 Jan 2027 09:00:00 GMT")), [Some(0); 2]);
        assert_eq!(seconds(429, Some("999999999")), [Some(3600); 2]);
        assert_eq!(seconds(429, Some("soon")), [Some(1), None]);
        assert_eq!(seconds(500, Some("7")), [None, Some(7)]);
    }
}
