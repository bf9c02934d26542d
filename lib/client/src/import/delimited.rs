//! CSV, with whichever separator its header uses.

use encoding_rs::{Encoding, UTF_8};

use super::{
    header,
    sheet::{Cell, Kind, Sheet, Size},
};

pub fn read(bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<Sheet, String> {
    let (text, encoding, malformed) = encoding.unwrap_or(UTF_8).decode(bytes);
    if malformed || text.contains('\0') {
        return Err(format!(
            "is not {} text; name its encoding with --encoding (such as gb18030 or \
             windows-1252), or save it as \"CSV UTF-8\" or xlsx",
            encoding.name()
        ));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (separator, text) = declared_separator(&text).unwrap_or_else(|| (separator(&text), &text));

    let (mut sheet, mut size) = (Sheet::default(), Size::default());
    for (row, record) in records(text, separator) {
        for (column, cell) in cells(&record) {
            sheet.put((row, column), cell, &mut size)?;
        }
    }
    Ok(sheet)
}

/// Excel's `sep=;` line, which it does not count as a row, and the text after it.
fn declared_separator(text: &str) -> Option<(u8, &str)> {
    let (first, rest) = text.split_once('\n')?;
    match first.trim_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', separator, ..] if separator.is_ascii() => Some((*separator, rest)),
        _ => None,
    }
}

/// The one that splits some early row into the most column names.
fn separator(text: &str) -> u8 {
    let start = &text[..text.floor_char_boundary(64 << 10)];
    let names = |separator: &u8| {
        let names = |record| cells(&record).filter_map(|(_, cell)| header::name(&cell)).count();
        records(start, *separator).map(|(_, record)| names(record)).max()
    };
    b"|\t;,".iter().copied().max_by_key(names).unwrap_or(b',')
}

/// Each record with its row. To a spreadsheet an empty line is a row, and a quoted break is not.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (usize, csv::StringRecord)> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true);
    // UTF-8 in memory, split at ASCII into rows of any length, gives no errors.
    let records = reader.from_reader(text.as_bytes()).into_records().flatten();
    records.scan(0, |row, record| {
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let ahead = text.as_bytes().get(start..).unwrap_or_default();
        *row += 1 + ahead.iter().take_while(|&&byte| byte == b'\n').count();
        Some((*row, record))
    })
}

fn cells(record: &csv::StringRecord) -> impl Iterator<Item = (usize, Cell)> {
    record.iter().enumerate().filter_map(|(column, field)| {
        // Quotes survive after a space, and in the ="007" with which exports guard leading zeros.
        let wrapped = field.strip_prefix([' ', '=']).map(str::trim);
        let cell = match wrapped.and_then(|field| field.strip_prefix('"')?.strip_suffix('"')) {
            Some(inner) => Cell::new(&inner.replace("\"\"", "\""), Kind::Text),
            None => Cell::new(field, Kind::Text),
        };
        Some((column, cell?))
    })
}
