//! An audience's claims in one cell: `tier = gold, silver; human = true; zone = "007"`.

use std::{collections::BTreeMap, sync::LazyLock};

use regex_lite::Regex;
use seckill_domain::{BadValue, ClaimName, ClaimValue};
use serde_json::json;

type Claims = BTreeMap<ClaimName, Vec<ClaimValue>>;

const FORM: &str = "must be claims like tier = gold, silver; human = true";
const MARKS: &str = "=,;|\"\n＝，；、“”";

/// A word or a quoted text, and the mark after it.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r#"^\s*("(?:[^"\\]|\\.)*"|[^{MARKS}]+) *([=,;|\n＝，；、]|$)"#);
    Regex::new(&pattern).expect("the pattern is valid")
});

pub fn read(mut text: &str) -> Result<Claims, String> {
    let (mut claims, mut open) = (Claims::new(), None::<ClaimName>);
    while !text.is_empty() {
        let part = PART.captures(text).ok_or(FORM)?;
        let (word, mark) = (part[1].trim(), &part[2]);
        text = &text[part[0].len()..];
        match (open.take(), matches!(mark, "=" | "＝")) {
            (None, true) => {
                let name: ClaimName = unquoted(word)?;
                if claims.contains_key(&name) {
                    return Err(format!("names {name} twice; put commas between its values"));
                }
                open = Some(name);
            }
            (Some(name), false) => {
                claims.entry(name.clone()).or_default().push(value(word)?);
                open = matches!(mark, "," | "|" | "，" | "、").then_some(name);
            }
            _ => return Err(FORM.into()),
        }
    }
    if open.is_some() { Err(FORM.into()) } else { Ok(claims) }
}

fn value(word: &str) -> Result<ClaimValue, String> {
    match (word.to_ascii_lowercase().parse(), word.parse::<i64>()) {
        (Ok(flag), _) => Ok(ClaimValue::Flag(flag)),
        (_, Ok(number)) if number.to_string() == word => Ok(ClaimValue::Number(number)),
        _ => unquoted(word).map(ClaimValue::Text),
    }
}

fn unquoted<T: std::str::FromStr<Err = BadValue>>(word: &str) -> Result<T, String> {
    let text = match word.starts_with('"') {
        true => serde_json::from_str(word).map_err(|_| FORM)?,
        false => word.to_owned(),
    };
    text.parse().map_err(|rule| format!("has a name or value that {rule}"))
}

pub fn write(claims: &Claims) -> String {
    let word = |text: &str| {
        let is_bare = text.trim() == text
            && !text.contains(|c| MARKS.contains(c))
            && matches!(value(text), Ok(ClaimValue::Text(_)));
        if is_bare { text.to_owned() } else { json!(text).to_string() }
    };
    let spelled = |value: &ClaimValue| match value {
        ClaimValue::Text(text) => word(text),
        other => json!(other).to_string(),
    };
    let claims = claims.iter().map(|(name, values)| {
        format!("{} = {}", word(name), Vec::from_iter(values.iter().map(spelled)).join(", "))
    });
    Vec::from_iter(claims).join("; ")
}
