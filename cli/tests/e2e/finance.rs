//! Partial refunds, the ledger, and a sale's report.

use serde_json::{Value, json};

use crate::{harness::*, stored_data::STORED_SALE, support::field};

fn rows(items: &[Value], names: &[&str]) -> Value {
    items
        .iter()
        .map(|item| names.iter().map(|name| item[*name].clone()).collect::<Value>())
        .collect()
}

#[tokio::test]
async fn the_ledger_and_the_report_account_for_returns_double_payments_and_early_refunds() {
    let mut shop = Shop::new();
    let receiver = Receiver::of(&mut shop).await;
    let app = shop.serve(ALL_ROLES);
    let terms = json!({ "sale": "spring", "per_buyer_limit": 2, "price": 1000 });
    app.put_on_sale(with(offer("cups", 3), terms.clone())).await;
    app.put_on_sale(with(offer("tea", 1), with(terms, json!({ "currency": "JPY" })))).await;
    let finance = app.staff("payments");
    let pay = async |order: &str, id: &str, amount: u64, currency: &str| {
        let payment = json!({ "payment_id": id, "amount": amount, "currency": currency });
        finance.post(&format!("/v1/orders/{order}/payments"), &payment).await.ok()
    };
    let refund = async |order: &str, refund: Value| {
        finance.post(&format!("/v1/orders/{order}/refunds"), &refund).await
    };
    let (two, one) = (
        app.buyer("ann").buy("cups", json!({ "quantity": 2 })).await,
        app.buyer("bo").buy("cups", json!({})).await,
    );
    let tea = app.buyer("cy").buy("tea", json!({})).await;

    pay(&two, "good", 2000, "CNY").await;
    let returned = json!({ "refund_id": "return", "payment_id": "good", "amount": 1000, "restock": true, "quantity": 1 });
    for _ in 0..2 {
        let order = refund(&two, returned.clone()).await.ok();
        assert_eq!(
            json!([order["status"], order["refunded_amount"], order["restocked"]]),
            json!(["paid", 1000, 1])
        );
    }
    refund(&two, json!({ "refund_id": "more", "payment_id": "good", "amount": 1001 }))
        .await
        .refused(409, "invalid_state")
        .naming("10.00 CNY");
    pay(&two, "double", 2000, "CNY").await;
    refund(&two, json!({ "refund_id": "part", "payment_id": "double", "amount": 500 })).await.ok();
    refund(&one, json!({ "refund_id": "early", "payment_id": "slow" })).await.expect(202);
    refund(&one, json!({ "refund_id": "astray", "payment_id": "good" }))
        .await
        .refused(409, "payment_used");
    assert_eq!(
        field(&finance.get("/v1/admin/payments?type=early_refund").await.items(), "refund_id"),
        ["early"]
    );
    assert_eq!(pay(&one, "slow", 1000, "CNY").await["status"], "refunded");
    pay(&tea, "yen", 1000, "JPY").await;
    app.admin().post(&format!("/v1/orders/{tea}/void"), &json!({ "reason": "Spoilt" })).await.ok();

    let ledger =
        async |query: &str| finance.all(&format!("/v1/admin/payments?limit=2&{query}")).await;
    let all = ledger("sale=spring").await;
    assert_eq!(
        rows(&all, &["type", "payment_id", "refund_id", "amount", "refund_due", "restocked"]),
        json!([
            ["payment", "good", null, 2000, 0, 0],
            ["refund", "good", "return", 1000, 0, 1],
            ["payment", "double", null, 2000, 1500, 0],
            ["refund", "double", "part", 500, 0, 0],
            ["payment", "slow", null, 1000, 0, 0],
            ["refund", "slow", "early", 1000, 0, 0],
            ["payment", "yen", null, 1000, 1000, 0],
        ])
    );
    assert!(ledger("sort=newest").await.iter().rev().eq(&all));
    assert_eq!(ledger("buyer=ann").await, all[..4]);
    assert_eq!(ledger("payment_id=double").await, all[2..4]);
    assert_eq!(ledger("offer=tea").await, all[6..]);
    assert_eq!(
        rows(&ledger("refund_due=true").await, &["payment_id", "reason"]),
        json!([["double", "already_paid"], ["yen", "voided"]])
    );
    let csv = finance.get("/v1/admin/payments?refund_due=true&format=csv").await.text;
    assert!(
        csv.contains(",double,,2000,20.00,CNY,refund_due,already_paid,1500,15.00,")
            && !csv.contains("good"),
        "{csv}"
    );

    let report = finance.get("/v1/audit/sales/spring/report").await.ok();
    assert_eq!(
        rows(
            report["money"].as_array().unwrap(),
            &["currency", "paid", "returned", "bounced", "refund_due"]
        ),
        json!([["CNY", 1000, 2000, 500, 1500], ["JPY", 0, 0, 0, 1000]])
    );
    assert_eq!(
        json!([report["stock"], report["sold"], report["sell_through"]]),
        json!([4, 2, 0.5])
    );
    assert!((60.0..300.0).contains(&report["seconds_to_sell_out"].as_f64().unwrap()), "{report}");
    assert!(
        report["offers"]
            .as_array()
            .unwrap()
            .contains(&finance.get("/v1/audit/offers/cups/report").await.ok())
    );
    assert_eq!(
        receiver.wait_for(1, "order.partly_refunded").await[0]["data"]["refunded_amount"],
        1000
    );
    receiver.wait_for(2, "payment.refund_due").await;

    let checkpoint = shop.run(&["audit", "checkpoint", "--sale", "spring"]).await;
    assert_eq!(
        field(checkpoint.json()["streams"].as_array().unwrap(), "offer_id"),
        ["cups", "tea"]
    );
    let export = shop.run(&["audit", "export", "--sale", "spring"]).await.stdout;
    let (export, checkpoint) =
        (shop.file("export", export), shop.file("checkpoint", checkpoint.stdout));
    shop.run(&["audit", "verify", "--file", &export, "--checkpoint", &checkpoint])
        .await
        .says(0, "Sound: 2 offers");
    shop.run(&["audit", "export", "--sale", "autumn"]).await.says(2, "no offer belongs");
    shop.assert_consistent().await;
}

#[tokio::test]
async fn a_sale_of_the_first_release_is_reported_from_its_events() {
    let shop = Shop::new();
    shop.sql(STORED_SALE).unwrap();
    let app = shop.serve(ALL_ROLES);
    let sale = app.admin().get("/v1/admin/offers/shoe").await.ok()["sale"].clone();
    let report =
        app.admin().get(&format!("/v1/audit/sales/{}/report", sale.as_str().unwrap())).await.ok();
    let own = app.admin().get("/v1/audit/offers/shoe/report").await.ok();
    assert!(
        own["paid"].as_u64() > Some(0) && report["offers"].as_array().unwrap().contains(&own),
        "{report}"
    );
}
