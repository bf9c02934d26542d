//! Reads offers from a CSV or xlsx file, as operators save them.
//!
//! A file gives all of its offers or none, and a value with two readings is a fault, never a guess.
//! `delimited` and `workbook` turn bytes into sheets, `header` names their columns, `record` turns
//! a row into an offer, and `offers` joins variants and finds duplicates.

mod archive;
mod delimited;
mod faults;
mod header;
mod numbers;
mod offers;
mod options;
mod record;
mod sheet;
#[cfg(test)]
mod tests;
mod times;
mod workbook;

pub use faults::Faults;
pub use options::{DateOrder, DecimalMark, Options};
use seckill_wire::NewOffer;

use self::{header::Header, offers::Offers, record::Record};

pub const MAX_FILE_BYTES: usize = 10 << 20;
pub const MAX_OFFERS: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Imported {
    /// The offer's first row, as a spreadsheet numbers it.
    pub row: usize,
    /// Its `id` is always set.
    pub offer: NewOffer,
}

/// Every offer in the file, in order, or everything that is wrong with the file.
pub fn read(bytes: &[u8], options: &Options) -> Result<Vec<Imported>, Faults> {
    let sheets = match bytes {
        _ if bytes.len() > MAX_FILE_BYTES => Err("is larger than 10 MiB; split it".into()),
        [b'P', b'K', 3, 4, ..] => workbook::read(bytes),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            Err("is an old .xls workbook or has a password; save it as plain xlsx or CSV".into())
        }
        _ => delimited::read(bytes, options.encoding).map(|sheet| vec![sheet]),
    };
    let sheets = sheets.map_err(Faults::of_file)?;

    let (mut offers, mut faults) = (Offers::default(), Faults::default());
    for sheet in &sheets {
        let Some(header) = Header::find(sheet, &mut faults) else { continue };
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
        (true, _) => Ok(offers.into_list()),
    }
}
