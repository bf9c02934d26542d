//! Offers and buyer lists as CSV and xlsx files, as operators save them. Nothing here does I/O.
//!
//! A file gives all of its offers or none, and a value with two readings is a fault, never a guess.
//! `delimited` and `workbook` turn bytes into sheets, `header` names their columns, `record` turns
//! a row into an offer, and `offers` joins variants and finds duplicates. `pairing` then finds the
//! offer that each row means, and `plan` says what to create and to change.

mod archive;
pub mod buyers;
mod changes;
mod claims;
mod collisions;
mod columns;
mod delimited;
pub mod export;
mod faults;
mod header;
mod numbers;
mod offers;
mod options;
mod pairing;
mod plan;
mod record;
mod sheet;
mod spelling;
#[cfg(test)]
mod tests;
mod text;
mod times;
mod warnings;
mod workbook;

use std::{collections::BTreeSet, sync::Arc};

pub use faults::Faults;
pub use options::{DateOrder, DecimalMark, Options, encoding, time_zone};
pub use pairing::{Paired, related_to};
use seckill_domain::{Chain, OfferId, Terms};
use seckill_wire::{ImportWarning, NewOffer};

use self::{faults::Place, header::Header, offers::Offers, record::Record};

pub const MAX_FILE_BYTES: usize = 10 << 20;
pub const MAX_OFFERS: usize = 10_000;

#[derive(Debug)]
pub struct OfferFile {
    pub offers: Vec<Imported>,
    warnings: Vec<ImportWarning>,
}

#[derive(Clone, Debug)]
pub struct Imported {
    /// The offer's first row, as a spreadsheet numbers it.
    pub row: usize,
    /// Its `id` is always set.
    pub offer: NewOffer,
    sheet: Option<String>,
    id: OfferId,
    /// Whether the file gives the id, which is otherwise derived.
    is_named: bool,
    terms: Terms,
    /// The columns that its sheet has. An edit leaves the other terms alone.
    columns: Arc<BTreeSet<&'static str>>,
    /// The fingerprint of the offer's terms when the row was exported.
    exported_as: Option<String>,
}

impl Imported {
    fn place(&self) -> Place<'_> {
        Place { sheet: self.sheet.as_deref(), row: self.row }
    }

    /// An exported row whose id was cleared no longer means the offer that it came from.
    fn export_fingerprint(&self) -> Option<&String> {
        self.exported_as.as_ref().filter(|_| self.is_named)
    }
}

/// The chain only marks a draw as drand's. The server announces the draw with its own.
fn terms_of(offer: &NewOffer) -> Terms {
    offer.clone().into_terms(&Chain::quicknet())
}

/// Whether the content is xlsx, and not CSV.
fn is_workbook(bytes: &[u8]) -> Result<bool, String> {
    match bytes {
        [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            Err("is an old .xls workbook or has a password; save it as plain xlsx or CSV".into())
        }
        _ => Ok(bytes.starts_with(b"PK\x03\x04")),
    }
}

/// Every offer in the file, in order, or everything that is wrong with the file.
pub fn read(bytes: &[u8], options: &Options) -> Result<OfferFile, Faults> {
    let sheets = is_workbook(bytes).and_then(|is_workbook| match is_workbook {
        _ if bytes.len() > MAX_FILE_BYTES => Err("is larger than 10 MiB; split it".into()),
        true => workbook::read(bytes),
        false => delimited::read(bytes, options).map(|sheet| vec![sheet]),
    });
    let sheets = sheets.map_err(Faults::of_file)?;

    let (mut offers, mut faults, mut warnings) = (Offers::default(), Faults::default(), Vec::new());
    for (sheet, number) in header::find(&sheets, options, &mut faults) {
        let Some(header) = Header::read(sheet, number, options, &mut faults) else { continue };
        warnings.extend(header.warning(sheet));
        for (place, row) in header.rows_below(sheet) {
            let mut record = Record::new(place, row, &header, &mut faults);
            if let Some(entry) = record.entry(options) {
                offers.add(entry, &mut record);
            }
            if offers.len() > MAX_OFFERS {
                return Err(Faults::of_file(format!(
                    "has more than {MAX_OFFERS} offers; split it"
                )));
            }
        }
    }
    match (faults.is_empty(), offers.len()) {
        (false, _) => Err(faults),
        (true, 0) => Err(Faults::of_file(format!("has no offers; it needs {}", header::NEEDED))),
        (true, _) => Ok(OfferFile { offers: offers.into_list(), warnings }),
    }
}
