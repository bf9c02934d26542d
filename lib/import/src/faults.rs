//! What is wrong with a file, and where.

use std::fmt::{self, Display};

/// Shown as one line for each fault; past the first 50, only their number.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    shown: Vec<String>,
    count: usize,
}

impl Faults {
    const MAX_SHOWN: usize = 50;

    /// `problem` follows the words "the file".
    pub(crate) fn of_file(problem: String) -> Self {
        Self { shown: vec![format!("the file {problem}")], count: 1 }
    }

    pub(crate) fn add(&mut self, place: impl Display, problem: impl Display) {
        self.count += 1;
        if self.shown.len() < Self::MAX_SHOWN {
            self.shown.push(format!("{place}: {problem}"));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }
}

impl Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown.join("\n"))?;
        match self.count - self.shown.len() {
            0 => Ok(()),
            rest => write!(f, "\nand {rest} more"),
        }
    }
}

impl std::error::Error for Faults {}

/// A row, as a spreadsheet numbers it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub sheet: Option<&'a str>,
    pub row: usize,
}

impl Place<'_> {
    /// The cell in the column with this index.
    pub fn column(self, index: usize) -> String {
        format!("{self}, column {}", letters(index))
    }
}

/// Spreadsheets letter their columns A to Z, then AA.
pub fn letters(index: usize) -> String {
    let places = std::iter::successors(Some(index), |index| (index / 26).checked_sub(1));
    let letters: Vec<_> = places.map(|index| char::from(b'A' + (index % 26) as u8)).collect();
    letters.iter().rev().collect()
}

impl Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(sheet) = self.sheet {
            write!(f, "sheet {}, ", quoted(sheet))?;
        }
        write!(f, "row {}", self.row)
    }
}

/// Text from the file, made short and safe to print on one line.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((cut, _)) => format!("{:?}…", &text[..cut]),
        None => format!("{text:?}"),
    }
}

/// The first 60, and a count of the rest.
pub fn listed(items: &[String]) -> String {
    match items.split_at_checked(60) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
