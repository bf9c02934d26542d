//! Finds the row that names the columns.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use seckill_wire::{ImportWarning, ImportWarningKind};

use crate::{
    Options,
    columns::{self, REQUIRED},
    faults::{Faults, Place, listed, quoted},
    sheet::{Cell, Row, Sheet},
    warnings::warning,
};

pub const NEEDED: &str = "a header row with sku, title, price, currency, stock, starts_at and \
                          ends_at, and a row below it for each offer";

/// Each sheet of offers with its header's row. Only titles and notes are passed over without a
/// fault.
pub fn find<'a>(
    sheets: &'a [Sheet],
    options: &Options,
    faults: &mut Faults,
) -> Vec<(&'a Sheet, usize)> {
    let mut found = Vec::new();
    for sheet in sheets {
        let is_ours = |row: &Row| row.values().filter_map(|it| options.column(it)).count() >= 3;
        let mut rows = sheet.rows.iter();
        let first = rows.find(|(_, row)| is_ours(row) || row.len() > REQUIRED.len());
        let Some((&number, row)) = first else { continue };
        if is_ours(row) || has_only_words(row) {
            found.push((sheet, number));
        } else {
            let problem = "is wide enough to be an offer, but no header is above it";
            faults.add(sheet.place(number), format_args!("{problem}; a sheet needs {NEEDED}"));
        }
    }
    if found.is_empty() && faults.is_empty() {
        found.extend(sheets.iter().find_map(|sheet| Some((sheet, narrow_header(sheet)?))));
    }
    found
}

/// An offer has a price, so a row without a number may be a header in someone else's words.
fn has_only_words(row: &Row) -> bool {
    row.values().all(|cell| cell.text.contains(char::is_alphabetic))
}

fn narrow_header(sheet: &Sheet) -> Option<usize> {
    let rows = sheet.rows.iter().take_while(|(_, row)| row.len() == 1 || has_only_words(row));
    let widest = rows.filter(|(_, row)| row.len() > 1).min_by_key(|(_, row)| Reverse(row.len()));
    widest.map(|(&number, _)| number)
}

pub struct Header {
    row: usize,
    /// The key of each column's header, skipped ones too.
    keys: BTreeMap<usize, String>,
    indexes: BTreeMap<&'static str, usize>,
    set: BTreeMap<&'static str, Cell>,
    unknown: Vec<String>,
    /// The columns that the sheet has, or that are set.
    pub given: Arc<BTreeSet<&'static str>>,
}

impl Header {
    /// `None` if a required column is missing.
    pub fn read(sheet: &Sheet, row: usize, options: &Options, faults: &mut Faults) -> Option<Self> {
        let (place, cells) = (sheet.place(row), sheet.rows.get(&row)?);
        if sheet.hidden {
            faults.add(place, "is on a hidden sheet; show the sheet, or delete it");
        }
        let (mut indexes, mut unknown) = (BTreeMap::new(), Vec::new());
        for (&index, cell) in cells {
            let problem = match options.column(cell) {
                Some(name) if indexes.contains_key(name) => format!(
                    "is a duplicate column for {name}; put # before one's name, or choose with \
                     --column {name}=HEADER"
                ),
                Some(name) if options.set.contains_key(name) => {
                    format!("is also given by --set; to skip the column, add --column {name}=")
                }
                Some(name) => {
                    indexes.insert(name, index);
                    continue;
                }
                None => {
                    unknown.extend((!cell.text.starts_with('#')).then_some((index, cell)));
                    continue;
                }
            };
            faults.add(place.column(index), format_args!("{} {problem}", quoted(&cell.text)));
        }
        let header = Self {
            row,
            keys: cells.iter().map(|(&index, cell)| (index, columns::key(&cell.text))).collect(),
            given: Arc::new(indexes.keys().chain(options.set.keys()).copied().collect()),
            indexes,
            set: options.set.clone(),
            unknown: unknown.iter().map(|(_, cell)| quoted(&cell.text)).collect(),
        };
        header.refuse_misspellings(place, &unknown, options, faults);
        header.has_what_is_needed(place, options, faults).then_some(header)
    }

    /// Skipping a misspelt column would sell on terms that nobody chose.
    fn refuse_misspellings(
        &self,
        place: Place,
        unknown: &[(usize, &Cell)],
        options: &Options,
        faults: &mut Faults,
    ) {
        let is_absent =
            |name: &&str| !self.given.contains(name) && !options.headers.contains_key(name);
        for (index, cell) in unknown {
            let key = columns::key(&cell.text);
            if let Some(name) =
                columns::all().filter(is_absent).find(|it| columns::resembles(&key, it))
            {
                let problem = format!(
                    "{} is an unknown column that looks like {name}; correct it, or put # before \
                     its name to skip it",
                    quoted(&cell.text)
                );
                faults.add(place.column(*index), problem);
            }
        }
    }

    fn has_what_is_needed(&self, place: Place, options: &Options, faults: &mut Faults) -> bool {
        let chosen = options.headers.iter().filter(|(_, header)| !header.is_empty());
        let absent: Vec<_> = chosen.filter(|(name, _)| self.index(name).is_none()).collect();
        for (name, header) in &absent {
            faults.add(place, format_args!("has no column {} to read as {name}", quoted(header)));
        }
        let stock = (!self.given.contains("variants")).then_some("stock");
        let mut missing: Vec<_> = REQUIRED.into_iter().chain(stock).collect();
        missing.retain(|name| !self.given.contains(name));
        for name in &missing {
            let fix = format!("name it with --column {name}=HEADER, or give --set {name}=VALUE");
            faults.add(place, format_args!("the column {name} is missing; {fix}"));
        }
        if !missing.is_empty() && !self.unknown.is_empty() {
            faults.add(place, format_args!("these columns are unknown: {}", listed(&self.unknown)));
        }
        missing.is_empty() && absent.is_empty()
    }

    pub fn warning(&self, sheet: &Sheet) -> Option<ImportWarning> {
        let kind = ImportWarningKind::SkippedColumns;
        (!self.unknown.is_empty())
            .then(|| warning(sheet.place(self.row), kind, listed(&self.unknown)))
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.indexes.get(name).copied()
    }

    /// A row's value for a column, or the value that is set for every row.
    pub fn cell<'a>(&'a self, row: &'a Row, name: &str) -> Option<&'a Cell> {
        self.set.get(name).or_else(|| row.get(&self.index(name)?))
    }

    pub fn covers(&self, index: usize) -> bool {
        self.keys.contains_key(&index)
    }

    /// Whether the row fills too few of the columns to be an offer.
    pub fn is_remark(&self, row: &Row) -> bool {
        row.len() <= 2 && row.len() < self.indexes.len()
    }

    /// Leaves out repeats of the header, which come of pasting tables together.
    pub fn rows_below<'a>(&self, sheet: &'a Sheet) -> impl Iterator<Item = (Place<'a>, &'a Row)> {
        let rows = sheet.rows.range(self.row + 1..).filter(|(_, row)| {
            let keys = row.iter().map(|(&index, cell)| (index, columns::key(&cell.text)));
            !keys.eq(self.keys.iter().map(|(&index, key)| (index, key.clone())))
        });
        rows.map(|(&number, row)| (sheet.place(number), row))
    }
}
