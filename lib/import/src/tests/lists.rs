//! Files of buyer ids.

use rust_xlsxwriter::Workbook;

use crate::buyers::{Options, read};

fn ids(file: impl AsRef<[u8]>, column: Option<&str>) -> Result<String, String> {
    let options = Options { encoding: None, column, is_email_address: |id| id.contains('@') };
    let buyers = read(file.as_ref(), &options).map_err(|faults| faults.to_string())?;
    Ok(Vec::from_iter(buyers.ids.iter().map(|id| id.as_str())).join(" "))
}

#[test]
fn the_way_a_list_is_saved_does_not_change_its_ids() {
    for file in [
        "007\n42\n9",
        "\u{FEFF}007\r\n\r\n 42 \r\n'9\r\n=\"007\"",
        "Buyer ID\n007\n42\nBuyer ID\n9",
        "VIP list, January\n\n007\n42\n9",
        "Buyers\nname;user_id\nLi, Na;007\nBo;42\nAl;9",
        "姓名,会员ID\n李,007\n王,42\n张,9",
    ] {
        assert_eq!(ids(file, None).as_deref(), Ok("007 42 9"), "{file}");
    }
    assert_eq!(ids("ann\nauth0|1\nauth0|2", Some("A")).as_deref(), Ok("ann auth0|1 auth0|2"));
    assert_eq!(ids("Li,7\nBo,8", Some("b")).as_deref(), Ok("7 8"));
    assert_eq!(ids("id,Card\n1,x\n2,y", Some("card")).as_deref(), Ok("x y"));
}

#[test]
fn a_rounded_id_or_an_unclear_column_is_a_fault() {
    for (file, words) in [
        ("7\n1.23457E+17", "row 2, column A: \"1.23457E+17\" was rounded"),
        ("123456789012345000\n223456789012345000", "only zeros after its 15th digit"),
        ("Li,7\nBo,8", "unclear which column has the buyer ids: A (\"Li\"), B (\"7\")"),
        ("id,user_id\n1,2", "unclear which column"),
        ("name,uid\nLi,\nBo,8", "row 2, column B: has no id"),
        ("Nummer\n7\n8", "pass --column \"Nummer\" if it is a header, or --column A if"),
        ("7\n---\n8", "has no letter or digit"),
        ("7\n8\nTotal: 2", "is a total"),
    ] {
        let faults = ids(file, None).unwrap_err();
        assert!(faults.contains(words), "{faults}");
    }
    assert!(ids("123456789012345000\n223456789012345001", None).is_ok());
}

#[test]
fn a_number_cell_is_an_id_only_while_it_is_exact() {
    let workbook = |number: f64| {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().write(0, 0, "007").unwrap().write(1, 0, number).unwrap();
        workbook.save_to_buffer().unwrap()
    };
    assert_eq!(ids(workbook(13_800_138_000.0), None).as_deref(), Ok("007 13800138000"));
    assert!(ids(workbook(1.234_567_890_123_456e17), None).unwrap_err().contains("was rounded"));
}
