//! Finding orders, and putting them right.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

pub fn field(items: &[Value], name: &str) -> Vec<Value> {
    items.iter().map(|item| item[name].clone()).collect()
}

#[tokio::test]
async fn orders_are_found_by_sale_payment_and_time_newest_first() {
    let (_shop, app) = Shop::open();
    for (id, sale) in [("a", "spring"), ("b", "spring"), ("c", "autumn")] {
        app.put_on_sale(with(offer(id, 200), json!({ "sale": sale }))).await;
    }
    let buy = async |number: usize| {
        app.buyer(&format!("fan-{number}")).buy(["a", "b", "c"][number % 3], json!({})).await
    };
    // A crowd shares blocks and instants, and a page may end in the middle of one.
    let crowd = join_all((0..150).map(buy)).await;
    let (first, second) = (buy(150).await, buy(151).await);
    app.pay(&crowd[4], "pi_4").await.ok();
    let support = app.staff("support");
    let found = async |query: &str| support.all(&format!("/v1/admin/orders?{query}")).await;

    let newest = found("sale=spring&sort=newest&limit=7").await;
    assert_eq!(field(&newest[..2], "id"), [json!(second), json!(first)]);
    let times = Vec::from_iter(
        newest
            .iter()
            .map(|it| it["reserved_at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap()),
    );
    assert!(times.is_sorted_by(|one, next| one >= next));
    let ids = |orders: &[Value]| {
        std::collections::BTreeSet::from_iter(field(orders, "id").iter().map(Value::to_string))
    };
    assert_eq!((newest.len(), ids(&newest)), (102, ids(&found("sale=spring&limit=9").await)));
    assert_eq!(found("sort=newest&limit=50").await.len(), 152);
    for sort in ["", "newest"] {
        let since = newest[1]["reserved_at"].as_str().unwrap();
        let (after, before) = (
            times.iter().filter(|at| **at >= times[1]).count(),
            format!("sale=spring&sort={sort}&to={since}"),
        );
        assert_eq!(found(&format!("sale=spring&sort={sort}&from={since}")).await.len(), after);
        assert_eq!(found(&before).await.len(), 102 - after);
    }
    for query in ["payment_id=pi_4", "status=paid&sort=newest", "buyer=fan-4&sale=spring"] {
        assert_eq!(field(&found(query).await, "id"), [json!(crowd[4])], "{query}");
    }
    assert_eq!(
        found("payment_id=pi_4&sale=autumn").await.len()
            + found("sale=none&sort=newest").await.len(),
        0
    );
}

#[tokio::test]
async fn support_corrects_extends_and_voids_an_order_and_reads_its_history() {
    let (shop, app) = Shop::open();
    app.put_on_sale(offer("phone", 1)).await;
    let (ann, support) = (app.buyer("ann"), app.staff("support"));
    let id = ann
        .buy("phone", json!({ "address": { "city": "Lyon" }, "metadata": { "gift": true } }))
        .await;
    let path = |action: &str| format!("/v1/orders/{id}/{action}");
    let patch =
        async |who: &Caller, parts: Value| who.send(Method::PATCH, &path("details"), &parts).await;
    let moved = patch(&ann, json!({ "address": { "city": "Nice" } })).await.ok();
    assert_eq!(moved, json!({ "address": { "city": "Nice" }, "metadata": { "gift": true } }));
    patch(&app.buyer("bo"), json!({ "metadata": null })).await.refused(404, "not_found");

    let later = json!({ "expires_at": at(7200) });
    assert_eq!(support.post(&path("extend"), &later).await.ok()["expires_at"], later["expires_at"]);
    support
        .post(&path("extend"), &json!({ "expires_at": at(60) }))
        .await
        .refused(400, "invalid_request");
    app.pay(&id, "pi_1").await.ok();
    assert_eq!(
        patch(&support, json!({ "metadata": null })).await.ok(),
        json!({ "address": { "city": "Nice" }, "metadata": null })
    );
    for _ in 0..2 {
        let voided = support.post(&path("void"), &json!({ "reason": "Fraud" })).await.ok();
        let payment = &voided["payments"][0];
        assert_eq!(
            json!([voided["status"], payment["status"], payment["reason"]]),
            json!(["cancelled", "refund_due", "voided"])
        );
    }
    assert_eq!(app.units("phone").await, [1, 0, 0]);
    let history = support.get(&format!("/v1/audit/orders/{id}")).await.items();
    assert_eq!(field(&history[6..], "type"), ["order_voided", "payment_voided"]);
    assert_eq!(
        support.get("/v1/admin/orders?refund_due=true&status=cancelled").await.items()[0]["details"]
            ["address"]["city"],
        "Nice"
    );
    shop.assert_consistent().await;
}

#[tokio::test]
async fn a_payment_that_is_reported_within_the_grace_keeps_its_unit() {
    let (_shop, app) = Shop::open();
    for (id, grace) in [("patient", 600), ("strict", 0)] {
        app.put_on_sale(with(
            offer(id, 1),
            json!({ "payment_window_seconds": 1, "payment_grace_seconds": grace }),
        ))
        .await;
    }
    let ann = app.buyer("ann");
    let (kept, lost) = (ann.buy("patient", json!({})).await, ann.buy("strict", json!({})).await);
    ann.until_status(&lost, "expired").await;
    app.buyer("bo").reserve("patient", json!({})).await.refused(409, "sold_out");
    assert_eq!(app.pay(&kept, "pi_1").await.ok()["status"], "paid");
}

#[tokio::test]
async fn the_orders_at_a_mistaken_price_are_counted_and_then_voided_with_their_entries() {
    let (shop, app) = Shop::open();
    app.put_on_sale(with(offer("tv", 3), json!({ "price": 1, "waiting_list": true }))).await;
    let paid = app.buyer("ann").buy("tv", json!({})).await;
    let cent = json!({ "payment_id": "pi_1", "amount": 1, "currency": "CNY" });
    app.admin().post(&format!("/v1/orders/{paid}/payments"), &cent).await.ok();
    for buyer in ["bo", "cy", "di"] {
        app.buyer(buyer).join("tv", json!({})).await;
    }
    app.admin().edit("tv", json!({ "price": 199_900 })).await.ok();
    let honest = app.buyer("ed").join("tv", json!({})).await;
    let void = async |fields: Value| {
        let request = with(json!({ "reason": "A mistaken price", "unit_price": 1 }), fields);
        app.admin().post("/v1/admin/offers/tv/void", &request).await.ok()
    };
    assert_eq!(
        void(json!({ "dry_run": true })).await,
        json!({ "waiting": 1, "unpaid": 2, "paid": 1, "paid_amount": 1, "voided": 0 })
    );
    assert_eq!(void(json!({})).await["voided"], 3);
    assert_eq!(app.units("tv").await, [1, 1, 1]);
    assert_eq!(void(json!({ "include_paid": true })).await["voided"], 1);
    assert_eq!(void(json!({ "include_paid": true })).await["voided"], 0);
    assert_eq!(app.buyer("ed").until_status(&honest, "awaiting_payment").await["total"], 199_900);
    assert_eq!(app.count_events("tv", "order_won").await, 3);
    shop.assert_consistent().await;
}

#[tokio::test]
async fn offers_are_searched_shifted_once_and_discarded() {
    let (_shop, app) = Shop::open();
    let (admin, start) = (app.admin(), at(600));
    let terms = json!({ "sale": "noon", "starts_at": start, "draw": { "at": at(1200) } });
    let before = app
        .put_on_sale(with(offer("tv", 1), with(terms.clone(), json!({ "title": "Big Télé" }))))
        .await;
    admin.post("/v1/admin/offers", &with(offer("draft", 1), terms)).await.expect(201);
    assert_eq!(field(&admin.get("/v1/admin/offers?q=G%20T%C3%89L").await.items(), "id"), ["tv"]);
    admin
        .send(Method::DELETE, "/v1/admin/offers/tv", &json!({}))
        .await
        .refused(409, "invalid_state");
    admin.send(Method::DELETE, "/v1/admin/offers/draft", &json!({})).await.ok();
    assert_eq!(field(&admin.get("/v1/admin/offers").await.items(), "id"), ["tv"]);
    assert_eq!(app.events("draft").await.len(), 2);

    for _ in 0..2 {
        let shift = json!({ "shift_seconds": 1800, "from": { "tv": start } });
        let moved =
            &admin.post("/v1/admin/sales/noon/reschedule", &shift).await.items()[0]["offer"];
        for path in ["/starts_at", "/ends_at", "/draw/at"] {
            let time = |offer: &Value| {
                offer.pointer(path).unwrap().as_str().unwrap().parse::<jiff::Timestamp>().unwrap()
            };
            assert_eq!(time(&before).duration_until(time(moved)).as_secs(), 1800);
        }
    }
    let stale =
        admin.edit("tv", json!({ "starts_at": at(700), "expected": { "starts_at": start } })).await;
    assert_eq!(stale.refused(409, "edit_conflict").body["data"]["fields"], json!(["starts_at"]));
}
