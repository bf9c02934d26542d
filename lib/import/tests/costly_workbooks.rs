//! Small workbooks that would take gigabytes or minutes to read. They have a process of their own,
//! which the system ends if it passes its caps on memory and processor time.

use std::io::{self, Cursor, Write};

use rlimit::Resource;
use rust_xlsxwriter::{Format, Workbook};
use seckill_import::{self as import, Options};

const MEMORY_BYTES: u64 = 400 << 20;
const PROCESSOR_SECONDS: u64 = 60;

const HEADER: &str = "sku,title,price,currency,stock,starts_at,ends_at";
const ROW: &str = "007,Tea,19.99,CNY,5,2027-01-02T10:00Z,2028-01-02T12:00Z";

/// Reads a workbook of one offer, after putting each piece of XML before the text paired with it.
fn read_with(insertions: &[(&str, String)]) -> Result<usize, String> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, HEADER.split(',')).unwrap().write_row(1, 0, ROW.split(',')).unwrap();
    sheet.write_blank(2, 0, &Format::new().set_num_format("0.000")).unwrap();
    let mut parts = zip::ZipArchive::new(Cursor::new(workbook.save_to_buffer().unwrap())).unwrap();
    let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..parts.len() {
        let part = parts.by_index(index).unwrap();
        copy.start_file(part.name().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
        let mut xml = io::read_to_string(part).unwrap();
        for (before, inserted) in insertions {
            if let Some(at) = xml.find(before) {
                xml.insert_str(at, inserted);
            }
        }
        copy.write_all(xml.as_bytes()).unwrap();
    }
    let offers = import::read(copy.finish().unwrap().get_ref(), &Options::default());
    offers.map(|file| file.offers.len()).map_err(|faults| faults.to_string())
}

#[track_caller]
fn assert_refused(insertions: &[(&str, String)], words: &str) {
    let faults = read_with(insertions).unwrap_err();
    assert!(faults.contains(words), "{faults:.300}");
}

/// This is one test so that the cases do not share the caps at the same time.
#[test]
fn costly_workbooks_are_refused_within_the_caps_and_bloated_real_ones_are_read() {
    Resource::DATA.set(MEMORY_BYTES, MEMORY_BYTES).unwrap();
    Resource::CPU.set(PROCESSOR_SECONDS, PROCESSOR_SECONDS).unwrap();
    let styles = |count| ("</cellXfs>", r#"<xf numFmtId="164" fontId="0"/>"#.repeat(count));

    assert_refused(&[("0.000\"", "0".repeat(1 << 20)), styles(20_000)], "number formats that");
    assert_refused(
        &[("Calibri\"/><family", "x".repeat(1 << 20)), styles(20_000)],
        "font names that",
    );
    assert_refused(&[("</cellXfs>", "<xf/>".repeat(6_000_000))], "more than 140000 styles");
    assert_refused(&[("</sst>", "<si/>".repeat(2_000_000))], "different texts");

    // The header and the row hold the shared strings 0 to 13.
    let cells = r#"<row><c t="s"><v>14</v></c></row>"#.repeat(100_000);
    for filling in [" ", "x"] {
        let text = format!(r#"<si><t xml:space="preserve">{}</t></si>"#, filling.repeat(8 << 20));
        assert_refused(&[("</sst>", text), ("</sheetData>", cells.clone())], "64 MiB of text");
    }

    let tabs = |count| {
        let tab = |n| format!(r#"<sheet name="Tab{n}" sheetId="{n}" r:id="rId1"/>"#);
        ("</sheets>", (2..=count).map(tab).collect())
    };
    assert_refused(&[tabs(100), ("</sheetData>", "<row/>".repeat(1_000_000))], "same sheet");
    assert_refused(&[tabs(900), ("worksheets/sheet1.xml\"/>", "x".repeat(1 << 20))], "links that");

    let merges =
        format!("<mergeCells>{}</mergeCells>", r#"<mergeCell ref="A3:B3"/>"#.repeat(150_000));
    let long_cell =
        format!(r#"<row r="3"><c r="A3" t="str"><v>{}</v></c></row>"#, "x".repeat(8 << 20));
    assert_refused(&[("</sheetData>", long_cell), ("<pageMargins", merges)], "row 3");

    // Years of pasting leave real workbooks with as many styles as Excel allows.
    let named = ("</cellStyleXfs>", "<xf/>".repeat(65_000));
    assert_eq!(read_with(&[("0.000\"", "#".repeat(250)), styles(65_000), named]), Ok(1));
}
