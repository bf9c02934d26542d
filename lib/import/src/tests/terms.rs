//! The columns for draws and audiences, other people's columns, and plans without a server.

use std::collections::HashMap;

use seckill_domain::Timestamp;
use seckill_wire::{ImportOptions, ImportPlan};

use super::*;

fn with(column: &str, set: &str) -> Options {
    let (column, set) = (Some(column.into()), Some(set.into()));
    let given =
        ImportOptions { column, set, time_zone: Some("+08:00".into()), ..Default::default() };
    Options::parse(&given).unwrap()
}

fn plan(file: &str, options: &Options) -> ImportPlan {
    let now: Timestamp = "2027-06-01T00:00:00Z".parse().unwrap();
    Paired::new(read(file.as_bytes(), options).unwrap(), &[], options).plan(&HashMap::new(), now)
}

#[test]
fn draws_audiences_and_notes_have_columns() {
    let offer = &offers(csv(&[
        ("draw_at", "2027-01-02 11:00"),
        ("draw_randomness", "Drand"),
        ("waiting_list", "是"),
        ("audience_claims", r#"tier = gold, "a;b"; human=TRUE；level = 3 | "4" | 007"#),
        ("audience_list", "vip"),
        ("payment_grace_seconds", "30"),
        ("note", "Ask Li"),
    ]))[0];
    assert_eq!(offer["draw"], json!({"at": "2027-01-02T03:00:00Z", "randomness": "drand"}));
    let claims = json!({"tier": ["gold", "a;b"], "human": [true], "level": [3, "4", "007"]});
    assert_eq!(offer["audience"], json!({"claims": claims, "list": "vip"}));
    let rest = ["waiting_list", "payment_grace_seconds", "note"].map(|name| &offer[name]);
    assert_eq!(json!(rest), json!([true, 30, "Ask Li"]));
    for (name, value, words) in [
        ("draw_at", "2026-01-02 11:00", "column H (draw_at)"),
        ("draw_randomness", "drand", "is required with draw_randomness"),
        ("audience_claims", "gold", "must be claims like"),
        ("audience_claims", "tier =", "must be claims like"),
        ("audience_claims", "tier = gold, human = true", "must be claims like"),
        ("audience_claims", "a=1; a=2", "names a twice"),
        ("audience", "a=1", "looks like audience_claims"),
    ] {
        assert_refused(csv(&[(name, value)]), &shanghai(), words);
    }
}

#[test]
fn chinese_headers_are_read() {
    let header = "商品编码,商品名称,秒杀价（元）,币种,库存,开始时间,结束时间";
    assert_eq!(offers(format!("{header}\n{ROW}")), offers(csv(&[])));
}

#[test]
fn a_second_price_and_a_misspelt_chinese_header_are_refused() {
    assert_refused(csv(&[("促销价", "1")]), &shanghai(), "duplicate column for price");
    assert_refused(csv(&[("每人限够", "1")]), &shanghai(), "looks like per_buyer_limit");
}

#[test]
fn a_quote_that_is_not_closed_hides_no_rows() {
    let header = "sku,title,price,currency,stock,starts_at,ends_at,note";
    for last in ["", "55\" screen"] {
        let file = format!("{header}\n{ROW},\"big one\n2{ROW},{last}\n");
        assert_refused(file, &shanghai(), "quote in row 2 that is not closed");
    }
    assert_eq!(offers(format!("{header}\n{ROW},\"big\n55\"\" one\""))[0]["note"], "big\n55\" one");
}

#[test]
fn another_shops_export_is_told_its_missing_columns_and_read_once_they_are_named() {
    let file =
        "Reference;Name;Price;Special Price;Qty;Image Src;Weight\n007;Tea;30;19,99;5;a.jpg;1";
    assert_refused(file, &shanghai(), "row 1: the column sku is missing");
    assert_refused(file, &shanghai(), r#"are unknown: "Reference", "Name", "Special Price""#);
    assert_refused("Name;Cost\nTea;5", &shanghai(), r#"are unknown: "Name", "Cost""#);
    let columns = "sku=Reference\ntitle=name\nprice=Special Price\nstock=Qty";
    let set = "currency=CNY\nstarts_at=2027-01-02 10:00\nends_at=2028-01-02 10:00";
    let plan = plan(file, &with(columns, set));
    assert_eq!(plan.create[0].offer.price.get(), 1999);
    assert_eq!(plan.warnings[0].subject, r#""Price", "Image Src", "Weight""#);
    assert_refused(csv(&[]), &with("sale=Round", ""), r#"has no column "Round""#);
    assert_refused(csv(&[]), &with("", "currency=EUR"), "is also given by --set");
}

#[test]
fn one_sku_cannot_be_sold_twice_at_once_in_one_currency() {
    let faults = |second: &str| {
        plan(&format!("{HEADER},id\n{ROW},a\n{second},b"), &shanghai()).faults.join("\n")
    };
    assert!(faults(&ROW.replace("10:00", "10:30")).starts_with("row 3: b overlaps a in row 2"));
    assert_eq!(faults(&ROW.replace("CNY", "EUR")), "");
    assert_eq!(faults("007,Tea,1,CNY,5,2028-01-02 12:00,2028-01-02 13:00"), "");
}

#[test]
fn likely_slips_are_flagged() {
    for (name, value, words) in [
        ("price", "0", "row 2: the price of 007 is 0"),
        ("list_price", "5", "row 2: the price of 007 is above its list price"),
        ("ends_at", "2027-01-02 12:00", "row 2: the window of 007 is in the past"),
    ] {
        let plan = plan(&csv(&[(name, value)]), &shanghai());
        assert_eq!(Vec::from_iter(plan.warnings.iter().map(|it| &it.message)), [words]);
        assert_eq!(plan.create.len(), 1);
    }
}
