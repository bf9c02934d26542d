//! Each event type's `schema_version`, and the one place where old shapes become the current ones.

use std::{borrow::Cow, collections::BTreeMap};

use seckill_domain::EventType;
use serde_json::value::RawValue;

use super::to_json;

/// The version in which events of a type are written.
pub(super) const fn current_version(event_type: EventType) -> i16 {
    match event_type {
        EventType::OfferCreated | EventType::OfferEdited => 2,
        _ => 1,
    }
}

/// `data` in the current shape of its type, or `None` if this release does not know `version`.
/// The stored bytes, and so the hash, stay as they are.
pub(super) fn upcast(
    event_type: EventType,
    version: i16,
    data: &str,
) -> Option<Result<Cow<'_, str>, String>> {
    let upcast = match (event_type, version) {
        _ if version == current_version(event_type) => return Some(Ok(data.into())),
        (EventType::OfferCreated, 1) => creation_from_version_1(data),
        (EventType::OfferEdited, 1) => terms_from_version_1(data),
        _ => return None,
    };
    Some(upcast.map(Cow::Owned))
}

fn creation_from_version_1(data: &str) -> Result<String, String> {
    let mut creation = Object::parse(data)?;
    if let Some(terms) = creation.0.remove("terms") {
        creation.add("terms", &terms_from_version_1(terms.get())?)?;
    }
    creation.add("rules", "1")?;
    Ok(to_json(&creation.0))
}

fn terms_from_version_1(data: &str) -> Result<String, String> {
    let mut terms = Object::parse(data)?;
    for name in ["max_lapsed_orders", "draw", "audience", "note"] {
        terms.add(name, "null")?;
    }
    terms.add("payment_grace_seconds", "0")?;
    terms.add("waiting_list", "false")?;
    Ok(to_json(&terms.0))
}

/// A JSON object whose values keep their text, so that no number in metadata loses a digit.
struct Object(BTreeMap<String, Box<RawValue>>);

impl Object {
    fn parse(text: &str) -> Result<Self, String> {
        serde_json::from_str(text).map(Self).map_err(|error| error.to_string())
    }

    fn add(&mut self, name: &str, json: &str) -> Result<(), String> {
        let value = RawValue::from_string(json.to_owned()).map_err(|error| error.to_string())?;
        match self.0.insert(name.to_owned(), value) {
            Some(_) => Err(format!("this schema version has no field `{name}`")),
            None => Ok(()),
        }
    }
}
