//! Finds the row that names the columns.

use std::collections::BTreeMap;

use super::{
    faults::{Faults, Place, quoted},
    sheet::{Cell, Row, Sheet},
};

const REQUIRED: [&str; 6] = ["sku", "title", "price", "currency", "starts_at", "ends_at"];
const OPTIONAL: [&str; 13] = [
    "id",
    "sale",
    "image_url",
    "list_price",
    "stock",
    "variant_sku",
    "variant_title",
    "variants",
    "per_buyer_limit",
    "max_lapsed_orders",
    "payment_window_seconds",
    "metadata",
    "rehearsal",
];
pub const NEEDED: &str = "a header row with sku, title, price, currency, stock, starts_at and \
                          ends_at, and a row below it for each offer";

/// The column that a cell names, whatever its case, spaces and hyphens.
pub fn name(cell: &Cell) -> Option<&'static str> {
    let mut text = cell.plain();
    text.retain(|c| !matches!(c, ' ' | '_' | '-' | '.' | '*' | ':'));
    let mut names = REQUIRED.into_iter().chain(OPTIONAL);
    names.find(|name| name.chars().filter(|&c| c != '_').eq(text.chars()))
}

pub struct Header {
    row: usize,
    /// `None` for an unknown or skipped column.
    columns: BTreeMap<usize, Option<&'static str>>,
    indexes: BTreeMap<&'static str, usize>,
}

impl Header {
    /// `None` if the sheet's rows cannot be read as offers. Only titles and notes are passed over
    /// without a fault.
    pub fn find(sheet: &Sheet, faults: &mut Faults) -> Option<Self> {
        for (&number, row) in &sheet.rows {
            let place = sheet.place(number);
            if row.values().filter_map(name).count() >= 3 {
                if sheet.hidden {
                    faults.add(place, "is on a hidden sheet; show the sheet, or delete it");
                }
                return Self::read(place, row, faults);
            }
            if row.len() > REQUIRED.len() {
                let problem = "is wide enough to be an offer, but no header is above it";
                faults.add(place, format_args!("{problem}; a sheet needs {NEEDED}"));
                return None;
            }
        }
        None
    }

    fn read(place: Place, row: &Row, faults: &mut Faults) -> Option<Self> {
        let mut header = Self { row: place.row, columns: [].into(), indexes: [].into() };
        for (&index, cell) in row {
            let mut refuse = |problem: &str| {
                faults.add(place.column(index), format_args!("{} {problem}", quoted(&cell.text)));
            };
            match name(cell) {
                Some(name) if header.index(name).is_some() => refuse("is a duplicate column"),
                Some(name) => _ = header.indexes.insert(name, index),
                None if cell.text.starts_with('#') => {}
                None => refuse(&format!(
                    "is an unknown column; put # before its name to skip it, or use one of {}, {}",
                    REQUIRED.join(", "),
                    OPTIONAL.join(", ")
                )),
            }
            header.columns.insert(index, name(cell));
        }
        let stock = header.index("variants").is_none().then_some("stock");
        let mut missing: Vec<_> = REQUIRED.into_iter().chain(stock).collect();
        missing.retain(|name| header.index(name).is_none());
        for name in &missing {
            faults.add(place, format_args!("the column {name} is missing"));
        }
        missing.is_empty().then_some(header)
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.indexes.get(name).copied()
    }

    pub fn covers(&self, index: usize) -> bool {
        self.columns.contains_key(&index)
    }

    /// Leaves out repeats of the header, which come of pasting tables together.
    pub fn rows_below<'a>(&self, sheet: &'a Sheet) -> impl Iterator<Item = (Place<'a>, &'a Row)> {
        let rows = sheet.rows.range(self.row + 1..).filter(|(_, row)| {
            let names = row.iter().map(|(&index, cell)| (index, name(cell)));
            !names.eq(self.columns.iter().map(|(&index, &name)| (index, name)))
        });
        rows.map(|(&number, row)| (sheet.place(number), row))
    }
}
