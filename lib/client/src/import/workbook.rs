//! xlsx, read a cell at a time so that the size a sheet declares does not matter.

use std::{
    cell,
    collections::HashSet,
    io::{self, Cursor, Read, Seek, SeekFrom},
};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use jiff::{SignedDuration, civil};

use super::{
    archive::{self, unreadable},
    sheet::{Cell, Kind, Sheet, Size},
};

type Workbook<'a> = Xlsx<WatchedFile<'a>>;

/// Calamine does not say which part of the archive a tab names, but it seeks there to open the tab.
struct WatchedFile<'a> {
    bytes: Cursor<&'a [u8]>,
    last_seek: &'a cell::Cell<u64>,
}

impl Read for WatchedFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer)
    }
}

impl Seek for WatchedFile<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(to).inspect(|position| self.last_seek.set(*position))
    }
}

pub fn read(bytes: &[u8]) -> Result<Vec<Sheet>, String> {
    archive::check(bytes)?;
    let last_seek = &cell::Cell::new(0);
    let mut workbook =
        Workbook::new(WatchedFile { bytes: Cursor::new(bytes), last_seek }).map_err(unreadable)?;
    let mut tabs = workbook.sheets_metadata().to_vec();
    tabs.retain(|tab| tab.typ == SheetType::WorkSheet);
    if tabs.len() > 100 {
        return Err("has more than 100 sheets; split it".into());
    }
    // The limit on the unpacked size bounds the work only if no part is read for several tabs.
    let mut parts = HashSet::new();
    for tab in &tabs {
        workbook.worksheet_cells_reader(&tab.name).map_err(unreadable)?;
        if !parts.insert(last_seek.get()) {
            return Err(unreadable("two tabs name the same sheet"));
        }
    }
    let mut size = Size::default();
    let sheets = tabs.iter().map(|tab| {
        let mut sheet = Sheet {
            name: (tabs.len() > 1).then(|| tab.name.clone()),
            hidden: tab.visible != SheetVisible::Visible,
            ..Sheet::default()
        };
        put_values(&mut workbook, &tab.name, &mut sheet, &mut size)?;
        put_unsaved_formulas(&mut workbook, &tab.name, &mut sheet, &mut size)?;
        put_merged(&mut workbook, &tab.name, &mut sheet, &mut size)?;
        Ok(sheet)
    });
    sheets.collect()
}

fn position((row, column): (u32, u32)) -> (usize, usize) {
    (row as usize + 1, column as usize)
}

fn put_values(
    workbook: &mut Workbook,
    tab: &str,
    sheet: &mut Sheet,
    size: &mut Size,
) -> Result<(), String> {
    let epoch = match workbook.has_1904_epoch() {
        true => civil::date(1904, 1, 1),
        false => civil::date(1899, 12, 30),
    };
    let mut reader = workbook.worksheet_cells_reader(tab).map_err(unreadable)?;
    while let Some((found, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let format = format.map_or("", |format| &format.format_code);
        let format = &format[..format.floor_char_boundary(255)];
        let cell = match found.get_value() {
            DataRef::Empty => None,
            DataRef::SharedString(text) => {
                let cell = Cell::new(text, Kind::Text);
                // Trimming is repeated for every cell that shares the text, so the spaces count too.
                size.add_text(text.len() - cell.as_ref().map_or(0, |cell| cell.text.len()))?;
                cell
            }
            DataRef::String(text) | DataRef::DurationIso(text) => Cell::new(text, Kind::Text),
            DataRef::Bool(value) => Cell::new(&value.to_string(), Kind::Text),
            DataRef::Int(value) => number(*value as f64, format),
            DataRef::Float(value) => number(*value, format),
            DataRef::DateTime(days) => date(epoch, days.as_f64(), format),
            DataRef::DateTimeIso(text) => Cell::new(text, Kind::Date),
            DataRef::Error(error) => Cell::new(&error.to_string(), Kind::Broken),
        };
        if let Some(cell) = cell {
            sheet.put(position(found.get_position()), cell, size)?;
        }
    }
    Ok(())
}

/// Scripts write formulas without results, which must not pass for empty cells.
fn put_unsaved_formulas(
    workbook: &mut Workbook,
    tab: &str,
    sheet: &mut Sheet,
    size: &mut Size,
) -> Result<(), String> {
    let mut reader = workbook.worksheet_cells_reader(tab).map_err(unreadable)?;
    while let Some(found) = reader.next_cell_with_formula_metadata().map_err(unreadable)? {
        if found.formula.is_some() && found.value == DataRef::Empty {
            let cell = Cell { text: "=…".into(), kind: Kind::Broken, merged: false };
            sheet.put(position(found.pos), cell, size)?;
        }
    }
    Ok(())
}

/// A cell merged over several rows belongs to each of them, but only the first stores it.
fn put_merged(
    workbook: &mut Workbook,
    tab: &str,
    sheet: &mut Sheet,
    size: &mut Size,
) -> Result<(), String> {
    for range in workbook.merge_cells_by_sheet_name(tab).map_err(unreadable)? {
        let ((top, column), (bottom, _)) = (position(range.start), position(range.end));
        let Some(cell) = sheet.rows.get(&top).and_then(|row| row.get(&column)) else { continue };
        let below = sheet.rows.range(top + 1..).map(|(&row, _)| row);
        let below: Vec<_> = below.take_while(|&row| row <= bottom).collect();
        // Only `put` counts against the limits, so nothing is copied that will not be put.
        if below.is_empty() {
            continue;
        }
        let cell = Cell { merged: true, ..cell.clone() };
        for row in below {
            sheet.put((row, column), cell.clone(), size)?;
        }
    }
    Ok(())
}

/// The decimal that was typed or calculated, without the noise of binary fractions.
fn number(value: f64, format: &str) -> Option<Cell> {
    // Spreadsheets keep 15 digits, and a subtraction leaves noise in fewer than that.
    let value: f64 = format!("{value:.14e}").parse().unwrap_or(value);
    let value: f64 = format!("{value:.9}").parse().unwrap_or(value);
    // The format 00000 is how a number cell keeps a SKU's leading zeros.
    let width = if format.bytes().all(|byte| byte == b'0') { format.len() } else { 0 };
    match format.ends_with('%') {
        true => Cell::new(&format!("{:.0}%", value * 100.0), Kind::Text),
        false => Cell::new(&format!("{value:0width$}"), Kind::Number),
    }
}

fn date(epoch: civil::Date, days: f64, format: &str) -> Option<Cell> {
    let elapsed = SignedDuration::from_secs((days * 86_400.0).round() as i64);
    let Ok(time) = epoch.at(0, 0, 0, 0).checked_add(elapsed) else {
        return Cell::new("#####", Kind::Broken);
    };
    let (layout, kind) = if days < 1.0 {
        (if time.second() == 0 { "%H:%M" } else { "%T" }, Kind::Text)
    } else if days.fract() == 0.0 && !format.contains(['h', 'H']) {
        ("%F", Kind::Date)
    } else {
        ("%F %T", Kind::Date)
    };
    Cell::new(&time.strftime(layout).to_string(), kind)
}
