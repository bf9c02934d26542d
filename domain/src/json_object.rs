use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Value, value::RawValue};

use crate::BadValue;

/// The shop's own JSON object, kept as it was sent so that no number loses a digit.
#[derive(Clone, Debug, Serialize)]
pub struct JsonObject(Box<RawValue>);

impl JsonObject {
    pub const MAX_BYTES: usize = 4096;
    pub const MAX_DEPTH: usize = 16;

    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    fn value(&self) -> Option<Value> {
        serde_json::from_str(self.as_str()).ok()
    }
}

fn check(value: &Value, depth: usize) -> Result<(), BadValue> {
    let text = |text: &str| match text.contains('\0') {
        true => Err(BadValue("must not contain a NUL character")),
        false => Ok(()),
    };
    match value {
        Value::String(value) => text(value),
        Value::Array(_) | Value::Object(_) if depth > JsonObject::MAX_DEPTH => {
            Err(BadValue("must be nested at most 16 levels deep"))
        }
        Value::Array(items) => items.iter().try_for_each(|item| check(item, depth + 1)),
        Value::Object(fields) => fields
            .iter()
            .try_for_each(|(key, value)| text(key).and_then(|()| check(value, depth + 1))),
        _ => Ok(()),
    }
}

impl FromStr for JsonObject {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        const NOT_AN_OBJECT: BadValue = BadValue("must be a JSON object of valid Unicode text");
        if text.len() > Self::MAX_BYTES {
            return Err(BadValue("must be at most 4096 bytes of JSON"));
        }
        match serde_json::from_str(text) {
            Ok(object @ Value::Object(_)) => check(&object, 1)?,
            _ => return Err(NOT_AN_OBJECT),
        }
        // In valid JSON a line break is only ever spacing, and exports keep an event on one line.
        RawValue::from_string(text.replace(['\n', '\r'], " ")).map(Self).map_err(|_| NOT_AN_OBJECT)
    }
}

impl<'de> Deserialize<'de> for JsonObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        raw.get().parse().map_err(de::Error::custom)
    }
}

/// Spacing and the order of keys do not matter.
impl PartialEq for JsonObject {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str() || self.value() == other.value()
    }
}
