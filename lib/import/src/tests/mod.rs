mod lists;
mod terms;

use std::io::{self, Write};

use jiff::tz::TimeZone;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use serde_json::{Value, json};

use super::*;

const HEADER: &str = "sku,title,price,currency,stock,starts_at,ends_at";
const ROW: &str = "007,龙井茶,19.99,CNY,5,2027-01-02 10:00,2028-01-02 12:00";

fn in_zone(name: &str) -> Options {
    Options { time_zone: Some(TimeZone::get(name).unwrap()), ..Options::default() }
}

fn shanghai() -> Options {
    in_zone("Asia/Shanghai")
}

/// The offers as JSON, or the faults as text.
fn outcome(file: impl AsRef<[u8]>, options: &Options) -> Result<Value, String> {
    let imported = read(file.as_ref(), options).map_err(|faults| faults.to_string())?;
    Ok(imported.offers.iter().map(|imported| json!(imported.offer)).collect())
}

fn offers(file: impl AsRef<[u8]>) -> Value {
    outcome(file, &shanghai()).unwrap()
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, options: &Options, words: &str) {
    let faults = outcome(file, options).unwrap_err();
    assert!(faults.contains(words), "{faults}");
}

/// The usual row, with these cells changed or added.
fn csv(changes: &[(&str, &str)]) -> String {
    let mut cells: Vec<_> = HEADER.split(',').zip(ROW.split(',')).collect();
    for &(name, value) in changes {
        match cells.iter_mut().find(|cell| cell.0 == name) {
            Some(cell) => cell.1 = value,
            None => cells.push((name, value)),
        }
    }
    let (names, values): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
    format!("{}\n{}\n", names.join("\t"), values.join("\t"))
}

fn fill(sheet: &mut Worksheet) -> &mut Worksheet {
    sheet.write_row(0, 0, HEADER.split(',')).unwrap().write_row(1, 0, ROW.split(',')).unwrap()
}

/// The usual row in a workbook, after a change.
fn xlsx(change: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    change(fill(workbook.add_worksheet()));
    workbook.save_to_buffer().unwrap()
}

/// The workbook with a piece of its XML replaced.
fn edited(workbook: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut parts = zip::ZipArchive::new(io::Cursor::new(workbook)).unwrap();
    let mut copy = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    for index in 0..parts.len() {
        let part = parts.by_index(index).unwrap();
        copy.start_file(part.name().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
        copy.write_all(io::read_to_string(part).unwrap().replace(old, new).as_bytes()).unwrap();
    }
    copy.finish().unwrap().into_inner()
}

fn format(code: &str) -> Format {
    Format::new().set_num_format(code)
}

#[test]
fn the_documented_sample_gives_three_offers() {
    let sample = include_str!("../../../../docs/offers.csv");
    let imported = read(sample.as_bytes(), &shanghai()).unwrap().offers;
    assert_eq!(imported.iter().map(|offer| offer.row).collect::<Vec<_>>(), [2, 3, 4]);
    let offers = offers(sample);
    assert_eq!(offers[1]["sku"], "00731");
    assert_eq!(offers[1]["price"], 5990);
    assert_eq!(offers[1]["starts_at"], "2030-01-15T02:00:00Z");
    assert_eq!(offers[2]["stock"], Value::Null);
    assert_eq!(offers[2]["variants"][1], json!({"sku": "T-1-L", "title": "Large", "stock": 60}));
}

#[test]
fn the_way_a_file_is_saved_does_not_change_its_offers() {
    let plain = format!("{HEADER}\n{ROW}");
    let expected = offers(&plain);
    for file in [
        format!("\u{FEFF}{HEADER}\r\n{ROW}\r\n"),
        format!("sep=;\n{}", plain.replace(',', ";").replace("19.99", "19,99")),
        format!("Sale, January\n\n{}\n;;;\n", plain.replace(',', ";")),
        format!(",,\n,{HEADER},\n\n,{ROW},\n,{HEADER}"),
        format!("SKU,Title,PRICE,Currency,Stock,Starts At,ends-at\r{ROW}"),
        plain.replace(',', " , ").replace("龙井茶", "\"龙井茶\""),
        plain.replace("007", "=\"007\""),
        plain.replace("007", "'007"),
        format!("{HEADER},# Remarks\n{ROW},ask the supplier"),
    ] {
        assert_eq!(offers(&file), expected, "{file}");
    }
    let utf16 =
        format!("\u{FEFF}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(offers(utf16), expected);
    assert_eq!(offers(xlsx(|_| ())), expected);

    let (gb18030, ..) = encoding_rs::GB18030.encode(&plain);
    assert_refused(&gb18030, &shanghai(), "--encoding");
    let options = Options { encoding: Some(encoding_rs::GB18030), ..shanghai() };
    assert_eq!(outcome(&gb18030, &options), Ok(expected));
}

#[test]
fn prices_are_scaled_by_their_currency() {
    for (price, currency, minor_units) in [
        ("19,9", "EUR", 1990),
        ("1.234,56 €", "eur", 123_456),
        ("1\u{202F}234,56", "EUR", 123_456),
        ("US$1,234.56", "USD", 123_456),
        ("CHF 1'234.50", "CHF", 123_450),
        ("₹1,23,456", "INR", 12_345_600),
        ("￥１９．９０", "CNY", 1990),
        ("99元", "CNY", 9900),
        (".5", "USD", 50),
        ("1500", "JPY", 1500),
        ("1500.00", "JPY", 1500),
        ("1.5", "KWD", 1500),
        ("0.125", "KWD", 125),
        ("90071992547409.91", "USD", (1u64 << 53) - 1),
    ] {
        let offers = offers(csv(&[("price", price), ("currency", currency)]));
        assert_eq!(offers[0]["price"], minor_units, "{price}");
    }
}

#[test]
fn a_cell_that_is_wrong_or_has_two_readings_is_refused() {
    for (name, value, words) in [
        ("price", "1.234", "row 2, column C (price): \"1.234\" is ambiguous; pass --decimal-mark"),
        ("price", "1,234", "point to read it as 1234, or --decimal-mark comma to read it as 1.234"),
        ("price", "0.125", "too many decimals; CNY has 2"),
        ("price", "$5", "is not an amount in CNY"),
        ("price", "1,23,4", "is not an amount"),
        ("price", "-5", "negative"),
        ("price", "1,23E+05", "scientific notation"),
        ("starts_at", "46389.5", "format the cell as a date"),
        ("price", "99999999999999999999999", "too large"),
        ("currency", "RMB", "ISO 4217"),
        ("stock", "2.5", "not a whole number"),
        ("stock", "", "column E (stock): is required"),
        ("sku", "1.23E+12", "changed by a spreadsheet"),
        ("sku", "02-Mar", "changed by a spreadsheet"),
        ("title", "#N/A", "formula"),
        ("starts_at", "01/02/2027 10:00", "--date-order"),
        ("starts_at", "27/01/22 10:00", "write the year in full"),
        ("starts_at", "2027-02-30 10:00", "not a day in the calendar"),
        ("starts_at", "2027-01-02 13:00 AM", "no such time"),
        ("starts_at", "2027-01-02 10:00 CST", "not a date and time"),
        ("ends_at", "2027-01-03", "add 00:00 or 24:00"),
        ("ends_at", "2027-01-02 09:00", "must be after starts_at"),
        ("payment_window_seconds", "99999999999", "from 1 to 2592000"),
        ("metadata", "[1]", "JSON object"),
        (
            "list prise",
            "9",
            "column H: \"list prise\" is an unknown column that looks like list_price",
        ),
        ("Price", "1", "\"Price\" is a duplicate column"),
    ] {
        assert_refused(csv(&[(name, value)]), &shanghai(), words);
    }
}

#[test]
fn options_settle_what_is_ambiguous() {
    let file = csv(&[("price", "1.250"), ("currency", "KWD"), ("starts_at", "01/02/27 10:00")]);
    for (mark, order, price, start) in [
        ("point", "dmy", 1250, "2027-02-01T02:00:00Z"),
        ("comma", "mdy", 1_250_000, "2027-01-02T02:00:00Z"),
    ] {
        let options = Options {
            decimal_mark: mark.parse().ok(),
            date_order: order.parse().ok(),
            ..shanghai()
        };
        let offer = &outcome(&file, &options).unwrap()[0];
        assert_eq!((&offer["price"], &offer["starts_at"]), (&json!(price), &json!(start)));
    }
    let options = Options { decimal_mark: Some(DecimalMark::Comma), ..shanghai() };
    assert_refused(csv(&[]), &options, "does not fit the given --decimal-mark");
}

#[test]
fn every_spelling_of_a_time_gives_the_same_instant() {
    for time in [
        "2027-01-02T14:00:00.000Z",
        "2027-01-02T09:00:00-05:00",
        "2027-01-02 19:30 UTC+0530",
        "2027/1/2 22:00",
        "2.1.2027 22.00",
        "2027年1月2日 22:00",
        "2027年1月2日22时00分00秒",
        "2027年1月2日 晚上10点",
        "２０２７／１／２　２２：００",
        "Saturday, January 2nd, 2027 at 10 p.m.",
        "02-Jan-2027 10:00:00 PM",
    ] {
        assert_eq!(
            offers(csv(&[("starts_at", time)]))[0]["starts_at"],
            "2027-01-02T14:00:00Z",
            "{time}"
        );
    }
    for time in ["2027-01-14", "1/14/2027 12:00 AM", "13/1/2027 24:00"] {
        assert_eq!(
            offers(csv(&[("starts_at", time)]))[0]["starts_at"],
            "2027-01-13T16:00:00Z",
            "{time}"
        );
    }
}

#[test]
fn a_local_time_must_be_one_instant() {
    assert_refused(csv(&[]), &Options::default(), "--time-zone");
    let berlin = in_zone("Europe/Berlin");
    assert_refused(csv(&[("starts_at", "2027-03-28 02:30")]), &berlin, "skipped");
    assert_refused(csv(&[("starts_at", "2027-10-31 02:30")]), &berlin, "offset +02 or +01");
}

#[test]
fn rows_are_numbered_as_a_spreadsheet_numbers_them() {
    let bad = ROW.replace(",5,", ",x,");
    let file =
        format!("sep=,\r\n\"two\r\nlines\"\r\n\r\n{HEADER}\r\n\r\n\r\n{bad}\r\n{ROW},9\r\nTotal");
    let faults = outcome(file, &shanghai()).unwrap_err();
    let places: Vec<_> = faults.lines().filter_map(|line| line.split(':').next()).collect();
    assert_eq!(places, ["row 6, column E (stock)", "row 7, column H", "row 8, column A"]);
}

#[test]
fn a_derived_id_is_stable_and_follows_sale_sku_and_start() {
    let id = |changes| offers(csv(changes))[0]["id"].clone();
    assert_eq!(id(&[]), "import-8b1abc496d4b472be820");
    assert_eq!(id(&[("price", "1"), ("starts_at", "2027-01-02T02:00Z")]), id(&[]));
    assert_eq!(id(&[("sale", "a\u{A0}b")]), id(&[("sale", "a b")]));
    assert_ne!(id(&[("sale", "a")]), id(&[]));
    assert_ne!(id(&[("sku", "7")]), id(&[]));
    assert_ne!(id(&[("starts_at", "2027-01-03")]), id(&[]));
}

#[test]
fn duplicates_and_variants_that_disagree_are_refused() {
    let refused = |file: String, words| assert_refused(file, &shanghai(), words);
    refused(format!("{HEADER}\n{ROW}\n{ROW}"), "repeats the sale, SKU and start of row 2");
    refused(format!("{HEADER},id\n{ROW},a\n{ROW},a"), "is also the id in row 2");
    let first = format!("{HEADER},variant sku,variant title\n{ROW},S,Small");
    refused(format!("{first}\n{ROW},S,Big"), "row 3, column H (variant_sku)");
    refused(format!("{first}\n{},L,Big", ROW.replace("19.99", "5")), "(price): \"5\" differs");
    refused(format!("{ROW}\n{HEADER}\n{ROW}"), "no header is above it");
    refused(format!("{HEADER}\n"), "has no offers");
    refused("sku,title,price".into(), "the column currency is missing");
}

#[test]
fn json_cells_hold_variants_and_metadata() {
    let list = json!([{"sku": "S", "title": "Small", "stock": 3}]);
    let file = csv(&[("stock", ""), ("variants", &list.to_string()), ("metadata", r#"{"a": 1}"#)]);
    let offer = &offers(file)[0];
    assert_eq!((&offer["variants"], &offer["metadata"]), (&list, &json!({"a": 1})));
    assert_refused(csv(&[("variants", &list.to_string())]), &shanghai(), "not both");
}

#[test]
fn number_and_date_cells_are_read_as_they_are_shown() {
    let file = xlsx(|sheet| {
        let start = ExcelDateTime::parse_from_str("2027-01-02 10:00").unwrap();
        let end = ExcelDateTime::parse_from_str("2027-01-03").unwrap();
        sheet.write_with_format(1, 0, 731, &format("00000")).unwrap();
        sheet.write(1, 2, 101.125 - 100.1).unwrap().write(1, 3, "KWD").unwrap();
        sheet.write_with_format(1, 5, &start, &format("m/d/yy")).unwrap();
        sheet.write_with_format(1, 6, &end, &Format::new().set_num_format_index(22)).unwrap();
    });
    let offer = &offers(file)[0];
    assert_eq!((&offer["sku"], &offer["price"]), (&json!("00731"), &json!(1025)));
    assert_eq!(offer["starts_at"], "2027-01-02T02:00:00Z");
    assert_eq!(offer["ends_at"], "2027-01-02T16:00:00Z");
    for (column, value, code, words) in [
        (0, 1_234_567_890_123_456_789.0, "0", "changed by a spreadsheet"),
        (0, 46_389.0, "d-mmm", "changed by a spreadsheet"),
        (2, 0.5, "0%", "is not an amount"),
        (6, 46_400.0, "yyyy-mm-dd", "add 00:00 or 24:00"),
        (6, 1e300, "yyyy-mm-dd", "column G"),
    ] {
        let file =
            xlsx(|sheet| _ = sheet.write_with_format(1, column, value, &format(code)).unwrap());
        assert_refused(file, &shanghai(), words);
    }
}

#[test]
fn a_formula_counts_only_with_its_result() {
    let file = xlsx(|sheet| {
        sheet.write(0, 7, "per_buyer_limit").unwrap();
        sheet.write(1, 7, Formula::new("=1+1").set_result("2")).unwrap();
    });
    assert_eq!(offers(&file)[0]["per_buyer_limit"], 2);
    let blank = edited(&file, "><f>1+1</f><v>2</v>", r#" t="str"><f>""</f><v></v>"#);
    assert_eq!(offers(blank)[0]["per_buyer_limit"], Value::Null);
    let unsaved = edited(&file, "</f><v>2</v>", "</f><v/>");
    assert_refused(unsaved, &shanghai(), "formula without a result");
}

#[test]
fn a_merged_cell_counts_for_each_row_unless_it_is_stock() {
    let merged = |column, text| {
        xlsx(|sheet| {
            sheet.write(0, 7, "sale").unwrap();
            sheet.write_row(2, 0, ROW.replace("007", "008").split(',')).unwrap();
            sheet.merge_range(1, column, 2, column, text, &Format::new()).unwrap();
        })
    };
    assert_eq!(offers(merged(7, "10am"))[1]["sale"], "10am");
    assert_refused(merged(4, "5"), &shanghai(), "give each row its own stock");
}

#[test]
fn no_sheet_of_offers_is_dropped() {
    let workbook = |change: fn(&mut Worksheet)| {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().write(0, 0, "Notes").unwrap();
        fill(workbook.add_worksheet());
        change(fill(workbook.add_worksheet()).write(1, 0, "008").unwrap());
        workbook.save_to_buffer().unwrap()
    };
    assert_eq!(offers(workbook(|_| ()))[1]["sku"], "008");
    assert_refused(workbook(|sheet| _ = sheet.set_hidden(true)), &shanghai(), "hidden sheet");
    let renamed = workbook(|sheet| _ = sheet.write_row(0, 0, ["?"; 7]).unwrap());
    assert_refused(renamed, &shanghai(), "sheet \"Sheet3\", row 1");
}

#[test]
fn limits_are_kept() {
    let refused = |file: Vec<u8>, words| assert_refused(file, &shanghai(), words);
    refused(vec![b' '; MAX_FILE_BYTES + 1], "10 MiB");
    refused(edited(&xlsx(|_| ()), "<sheetData>", &" ".repeat(64 << 20)), "unpacks to more than");
    refused("x\n".repeat(50_001).into(), "50000 rows");
    refused(xlsx(|sheet| _ = sheet.write(1_048_575, 16_383, "x").unwrap()), "1048576, column XFD");
    refused(format!("{HEADER}{}", "\nx".repeat(60)).into(), "\nand 10 more");
    let rows: String = (0..=MAX_OFFERS).map(|number| format!("\n{number}{ROW}")).collect();
    refused(format!("{HEADER}{rows}").into(), "more than 10000 offers");
}

#[test]
fn a_workbook_that_is_cut_short_is_refused() {
    let file = xlsx(|_| ());
    for length in (4..file.len()).step_by(97) {
        assert_refused(&file[..length], &shanghai(), "not a readable xlsx");
    }
}

#[test]
fn the_limit_on_lapsed_orders_is_five_unless_a_number_or_none_is_given() {
    let column = |text| csv(&[("Max Lapsed Orders", text)]);
    let limits = ["", "2", "None"].map(|text| offers(column(text))[0]["max_lapsed_orders"].clone());
    assert_eq!(limits, [json!(5), json!(2), Value::Null]);
    assert_refused(column("0"), &shanghai(), "for no limit, write none");
}
