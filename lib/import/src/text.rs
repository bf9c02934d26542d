//! Text that must stay text, although a spreadsheet would take it for a number or a formula.

use std::{str::FromStr, sync::LazyLock};

use regex_lite::Regex;
use seckill_domain::BadValue;

use crate::sheet::{Cell, ERRORS, Kind};

pub const MANGLED: &str =
    "looks changed by a spreadsheet; format the column as text and type it again";

/// Whether this is how a spreadsheet shows a long number, or a code that it took for a date.
fn is_rewritten(text: &str) -> bool {
    static REWRITTEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x)^(?: \d(?:[.,]\d+)?[Ee]\+\d+ | \d\d?月\d\d?日
            | \d\d?-(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) )$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    text.contains(['+', '-', '月']) && REWRITTEN.is_match(text)
}

fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let is_numeric = text.starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || " .,:/-+%eE".contains(c));
    is_numeric || text.trim_start().starts_with(['=', '+', '-', '@']) || is_misread(text)
}

fn is_misread(text: &str) -> bool {
    ERRORS.contains(&text) || is_rewritten(text)
}

/// With the apostrophe that keeps it text, where it needs one. A workbook's cell is text by its
/// type, and so seldom does.
pub fn guarded(text: &str, is_typed: bool) -> String {
    let is_safe = is_typed && !text.starts_with('\'') && !is_misread(text);
    if !is_safe && needs_guard(text) { format!("'{text}") } else { text.to_owned() }
}

pub fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

pub fn text<T: FromStr<Err = BadValue>>(cell: &Cell) -> Result<T, String> {
    unguarded(&cell.text).parse().map_err(|rule: BadValue| rule.to_string())
}

/// Text that was never meant as a date, such as the size 3-4.
pub fn label<T: FromStr<Err = BadValue>>(cell: &Cell) -> Result<T, String> {
    if cell.kind == Kind::Date { Err(MANGLED.into()) } else { text(cell) }
}

/// An id or a SKU, in which every character counts.
pub fn code<T: FromStr<Err = BadValue>>(cell: &Cell) -> Result<T, String> {
    // A number cell keeps 15 digits, and no zeros at the end of a fraction.
    let lossy = cell.text.trim_start_matches('0').len() > 15 || cell.text.contains('.');
    if (cell.kind == Kind::Number && lossy) || is_rewritten(&cell.text) {
        return Err(MANGLED.into());
    }
    label(cell)
}
