//! xlsx, read a cell at a time so that the size a sheet declares does not matter.

use std::{
    cell,
    collections::HashSet,
    io::{self, Cursor, Read, Seek, SeekFrom},
};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use jiff::{SignedDuration, civil};

use crate::{
    archive::{self, unreadable},
    sheet::{Cell, Kind, Row, Sheet, Size},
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

/// The workbook and its worksheets.
fn open<'a>(
    bytes: &'a [u8],
    max_bytes: usize,
    last_seek: &'a cell::Cell<u64>,
) -> Result<(Workbook<'a>, Vec<calamine::Sheet>), String> {
    archive::check(bytes, max_bytes)?;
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
    Ok((workbook, tabs))
}

pub fn read(bytes: &[u8]) -> Result<Vec<Sheet>, String> {
    let last_seek = cell::Cell::new(0);
    let (mut workbook, tabs) = open(bytes, Size::MAX_BYTES, &last_seek)?;
    let mut size = Size::default();
    let sheets = tabs.iter().map(|tab| {
        let mut sheet = Sheet {
            name: (tabs.len() > 1).then(|| tab.name.clone()),
            hidden: tab.visible != SheetVisible::Visible,
            ..Sheet::default()
        };
        each_value(&mut workbook, &tab.name, |position, cell, trimmed_bytes| {
            size.add_text(trimmed_bytes)?;
            cell.map_or(Ok(()), |cell| sheet.put(position, cell, &mut size))
        })?;
        put_unsaved_formulas(&mut workbook, &tab.name, &mut sheet, &mut size)?;
        put_merged(&mut workbook, &tab.name, &mut sheet, &mut size)?;
        Ok(sheet)
    });
    sheets.collect()
}

/// A sheet's values in a form that is small enough for a million rows.
pub struct Tab {
    pub name: String,
    pub hidden: bool,
    cells: Vec<((usize, usize), Cell)>,
}

impl Tab {
    pub fn rows(&self) -> impl Iterator<Item = (usize, Row)> {
        self.cells.chunk_by(|(one, _), (next, _)| one.0 == next.0).map(|cells| {
            let row = cells.iter().map(|((_, column), cell)| (*column, cell.clone()));
            (cells[0].0.0, row.collect())
        })
    }
}

/// The sheets that have any values.
pub fn read_values(bytes: &[u8], max_bytes: usize) -> Result<Vec<Tab>, String> {
    let last_seek = cell::Cell::new(0);
    let (mut workbook, tabs) = open(bytes, max_bytes, &last_seek)?;
    let (mut filled, mut room) = (Vec::new(), max_bytes);
    for tab in tabs {
        let mut cells = Vec::new();
        each_value(&mut workbook, &tab.name, |position, cell, trimmed_bytes| {
            let bytes = trimmed_bytes + cell.as_ref().map_or(0, |cell| cell.text.len());
            room = room.checked_sub(bytes).ok_or("has too much text; split it")?;
            cells.extend(cell.map(|cell| (position, cell)));
            Ok(())
        })?;
        if !cells.is_empty() {
            filled.push(Tab {
                name: tab.name,
                hidden: tab.visible != SheetVisible::Visible,
                cells,
            });
        }
    }
    Ok(filled)
}

fn position((row, column): (u32, u32)) -> (usize, usize) {
    (row as usize + 1, column as usize)
}

/// `take` is also told how many bytes were trimmed. Trimming is repeated for every cell that shares
/// a text, so they count against a limit too.
fn each_value(
    workbook: &mut Workbook,
    tab: &str,
    mut take: impl FnMut((usize, usize), Option<Cell>, usize) -> Result<(), String>,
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
        let mut trimmed_bytes = 0;
        let cell = match found.get_value() {
            DataRef::Empty => None,
            DataRef::SharedString(text) => {
                let cell = Cell::new(text, Kind::Text);
                trimmed_bytes = text.len() - cell.as_ref().map_or(0, |cell| cell.text.len());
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
        take(position(found.get_position()), cell, trimmed_bytes)?;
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
