//! Stored data is a contract: every format opens whole, and its hashes stay as they were.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::harness::*;

/// A sale with every event type and a rush, in the first released format. It is never regenerated.
pub const STORED_SALE: &str = include_str!("../stored/v1.sql");
pub const STORED_EXPORT: &str = include_str!("../stored/v1.jsonl");
pub const STORED_CHECKPOINT: &str = include_str!("../stored/v1-checkpoint.json");

/// What format 2 adds: the new event types, and the new versions of old ones.
const FORMAT_2_EXPORT: &str = include_str!("../stored/v2.jsonl");

/// Follows `docs/audit.md`, and uses none of the product's code.
#[test]
fn the_documented_bytes_give_the_stored_hashes() {
    let mut hash = [0; 32];
    for line in STORED_EXPORT.lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        let (text, number) =
            (|name: &str| event[name].as_str(), |name: &str| event[name].as_i64().unwrap());
        let digit = |letter| "0123456789ABCDEFGHJKMNPQRSTVWXYZ".find(letter).unwrap() as u128;
        let data = &line[line.find(r#","data":"#).unwrap() + 8..line.len() - 1];
        let fields = [
            Some(hash.to_vec()),
            Some((number("stream") as i32).to_be_bytes().to_vec()),
            Some(number("version").to_be_bytes().to_vec()),
            text("type").map(Vec::from),
            Some((number("schema_version") as i16).to_be_bytes().to_vec()),
            text("at").map(|at| {
                at.parse::<jiff::Timestamp>().unwrap().as_microsecond().to_be_bytes().to_vec()
            }),
            text("actor").map(Vec::from),
            text("order_id").map(|id| {
                id.chars().fold(0, |bits, letter| bits << 5 | digit(letter)).to_be_bytes().to_vec()
            }),
            text("buyer_id").map(Vec::from),
            Some(data.into()),
        ];
        let framed = fields.map(|field| {
            field.map_or(vec![0xff; 4], |bytes| {
                [&(bytes.len() as u32).to_be_bytes()[..], &bytes].concat()
            })
        });
        hash = Sha256::digest(framed.concat()).into();
        assert_eq!(event["hash"], const_hex::encode(hash));
    }
    assert_ne!(hash, [0; 32]);
}

#[test]
fn every_event_type_is_still_written_as_it_was_stored() {
    use seckill_event_store::{Decoder, Encoder, ExportLine, Head, Run};
    let (mut parse, mut previous, mut pinned) = (ExportLine::parser(), Head::default(), Vec::new());
    for line in STORED_EXPORT.lines().chain(FORMAT_2_EXPORT.lines()) {
        let ExportLine { stream, record, .. } = parse(line.as_bytes()).unwrap();
        let before = std::mem::replace(&mut previous, record.head());
        let previous = if record.version == 1 { Head::default() } else { before };
        let mut run = Run { stream, previous, records: Vec::new() };
        Encoder::default().push(&mut run, &Decoder::default().decode(stream, &record).unwrap());
        // An older version of a type is read, and never written again.
        if run.records[0].schema_version == record.schema_version {
            assert_eq!(run.records[0], record);
            pinned.push(record.event_type);
        }
    }
    for event_type in seckill_domain::EventType::ALL {
        assert!(pinned.contains(&event_type.name().into()), "{event_type:?} has no golden line");
    }
}

#[tokio::test]
async fn a_database_of_the_first_release_opens_whole_and_verifies() {
    let shop = Shop::new();
    shop.sql(STORED_SALE).unwrap();
    let app = shop.serve(ALL_ROLES);
    shop.run(&["audit", "verify", "--checkpoint", &shop.file("checkpoint", STORED_CHECKPOINT)])
        .await
        .says(0, "Sound: 2 offers");
    assert_eq!(shop.run(&["audit", "export", "--offer", "shoe"]).await.stdout, STORED_EXPORT);
    let offer = app.anyone().get("/v1/offers/shoe").await.ok();
    assert_eq!(
        json!([offer["settled"], offer["available"], offer["sold"], offer["metadata"]]),
        json!([true, 4, 1, { "colour": "红" }])
    );
    let orders = app.admin().get("/v1/admin/orders?offer=shoe").await.items();
    let orders = Value::from_iter(
        orders
            .iter()
            .map(|order| json!([order["buyer_id"], order["status"], order["details"]["address"]])),
    );
    assert_eq!(
        orders,
        json!([["ann", "paid", { "city": "上海" }], ["bo", "refunded", null], ["cy", "cancelled", null], ["di", "expired", null]])
    );
    assert_eq!(app.buyer("fan-7").get("/v1/orders").await.items()[0]["offer_id"], "cap");
    assert_eq!(app.admin().get("/v1/admin/orders?offer=cap").await.items().len(), 24);
    assert_eq!(
        app.admin().get("/v1/admin/webhooks/deliveries?status=delivered").await.items().len(),
        9
    );
}

#[tokio::test]
async fn both_formats_verify_from_a_file() {
    let shop = Shop::new();
    let file = shop.file("export", [STORED_EXPORT, FORMAT_2_EXPORT].concat());
    shop.run(&["audit", "verify", "--file", &file]).await.says(0, "Sound: 4 offers");
}

#[tokio::test]
async fn a_sale_of_the_first_release_goes_on_under_the_new_rules_and_that_release_stops_writing() {
    let shop = Shop::new();
    shop.sql(STORED_SALE).unwrap();
    let events =
        "SELECT md5(string_agg(e::text, '' ORDER BY stream, version)), count(*) FROM events e";
    let before = shop.sql(events).unwrap();
    shop.run(&["migrate"]).await.says(0, "up to date");
    assert_eq!(shop.sql(events).unwrap(), before);
    // Every write of the first release needs one of these.
    let old = "SELECT concat(to_regclass('streams'), to_regproc('lock_stream')), pronargs FROM pg_proc WHERE proname = 'append'";
    assert_eq!(shop.sql(old).unwrap(), "|7");
    assert!(shop.sql("DELETE FROM order_details WHERE buyer_id = 'ann'").is_err());

    let app = shop.serve(ALL_ROLES);
    let paid = &app.admin().get("/v1/admin/orders?offer=shoe&status=paid").await.items()[0];
    let fan = &app.buyer("fan-7").get("/v1/orders").await.items()[0];
    let pay = async |id: &Value| {
        let payment =
            json!({ "payment_id": id, "amount": fan["total"], "currency": fan["currency"] });
        app.admin()
            .post(&format!("/v1/orders/{}/payments", fan["id"].as_str().unwrap()), &payment)
            .await
    };
    let refusal = pay(&paid["payments"][0]["payment_id"]).await;
    assert_eq!(refusal.refused(409, "payment_used").body["data"]["order"], paid["id"]);
    pay(&json!("a new payment")).await.ok();
    assert_eq!(app.count_events("cap", "offer_rules_changed").await, 1);
    assert_eq!(
        app.admin().get("/v1/admin/offers/cap").await.ok()["max_lapsed_orders"],
        Value::Null
    );
    shop.run(&["audit", "verify", "--checkpoint", &shop.file("checkpoint", STORED_CHECKPOINT)])
        .await
        .says(0, "Sound: 2 offers");
    shop.assert_consistent().await;
}
