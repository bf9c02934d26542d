//! Offers and sales, as an admin runs them and as anyone sees them.

use serde_json::{Value, json};

use crate::harness::*;

async fn until_listed(app: &Api, query: &str, ids: &[&str]) {
    let listed = async || app.anyone().all(&format!("/v1/offers?{query}")).await;
    until(&format!("{query} lists {ids:?}"), async || {
        listed().await.iter().map(|offer| &offer["id"]).eq(ids)
    })
    .await;
}

#[tokio::test]
async fn an_offer_is_created_approved_paused_edited_and_closed() {
    let (_shop, app) = Shop::open();
    let (admin, ann, terms) =
        (app.admin(), app.buyer("ann"), with(offer("phone", 5), json!({ "currency": "cny" })));
    let draft = admin.post("/v1/admin/offers", &terms).await.expect(201);
    let defaults = json!({ "status": "draft", "currency": "CNY", "per_buyer_limit": 1, "payment_window_seconds": 900, "available": 5, "version": 1 });
    assert_eq!(with(draft.clone(), defaults), draft);
    assert_eq!(admin.post("/v1/admin/offers", &terms).await.expect(200), draft);
    admin
        .post("/v1/admin/offers", &with(terms.clone(), json!({ "price": 1 })))
        .await
        .refused(409, "already_exists");
    app.anyone().get("/v1/offers/phone").await.refused(404, "not_found");
    ann.act("/v1/offers/phone/codes").await.refused(404, "not_found");

    for (action, status) in [("approve", "live"), ("pause", "paused"), ("resume", "live")] {
        let path = format!("/v1/admin/offers/phone/{action}");
        let first = admin.act(&path).await.ok();
        assert_eq!((&first["status"], &admin.act(&path).await.ok()), (&json!(status), &first));
    }
    assert_eq!(
        app.anyone().get("/v1/offers/phone").await.header("cache-control"),
        "public, s-maxage=1"
    );

    let code = ann.code("phone").await;
    let edited = admin
        .edit("phone", json!({ "price": 100, "list_price": 200, "metadata": { "n": 0.1 } }))
        .await
        .ok();
    assert_eq!((&edited["price"], &edited["metadata"]), (&json!(100), &json!({ "n": 0.1 })));
    ann.reserve("phone", json!({ "order_code": code })).await.refused(403, "code_expired");
    assert_eq!(ann.reserve("phone", json!({})).await.expect(202)["total"], 100);
    assert_eq!(
        admin.edit("phone", json!({ "list_price": null })).await.ok()["list_price"],
        Value::Null
    );
    admin.edit("phone", json!({ "stock": 0 })).await.refused(409, "invalid_state").naming("stock");
    admin
        .edit("phone", json!({ "currency": "EUR" }))
        .await
        .refused(409, "invalid_state")
        .naming("currency");
    admin.post("/v1/admin/offers", &terms).await.expect(200);

    assert_eq!(admin.act("/v1/admin/offers/phone/close").await.ok()["status"], "ended");
    app.buyer("bo").act("/v1/offers/phone/codes").await.refused(409, "ended");
    let generated =
        admin.post("/v1/admin/offers", &with(terms, json!({ "id": null }))).await.expect(201);
    assert_eq!(generated["id"].as_str().unwrap().len(), 26);
}

#[tokio::test]
async fn an_offer_that_is_read_all_the_time_is_live_from_the_moment_it_opens() {
    let (_shop, app) = Shop::open();
    let (anyone, starts_at) = (app.anyone(), at(2));
    let opening: jiff::Timestamp = starts_at.parse().unwrap();
    app.put_on_sale(with(offer("phone", 1), json!({ "starts_at": starts_at }))).await;
    loop {
        let has_opened = jiff::Timestamp::now() >= opening;
        let status = anyone.get("/v1/offers/phone").await.ok()["status"].clone();
        if has_opened {
            return assert_eq!(status, "live");
        }
        assert!(status == "upcoming" || jiff::Timestamp::now() >= opening, "{status}");
    }
}

#[tokio::test]
async fn the_goods_list_is_filtered_paged_and_served_from_redis() {
    let (mut shop, app) = Shop::open();
    let day = 24 * 3600;
    let sizes = json!([{ "sku": "S-40", "title": "40", "stock": 1 }]);
    for (id, stock, changes) in [
        ("gone", 0, json!({ "sale": "10am", "starts_at": at(-200) })),
        (
            "shoe",
            0,
            json!({ "sale": "10am", "starts_at": at(-100), "sku": "S", "stock": null, "variants": sizes }),
        ),
        ("soon", 1, json!({ "sale": "later", "starts_at": at(2 * day), "ends_at": at(9 * day) })),
        ("far", 1, json!({ "sale": "far", "starts_at": at(4 * day), "ends_at": at(9 * day) })),
        ("over", 1, json!({ "starts_at": at(-9 * day), "ends_at": at(-8 * day) })),
        ("drill", 1, json!({ "rehearsal": true })),
    ] {
        app.put_on_sale(with(offer(id, stock), changes)).await;
    }
    app.admin().post("/v1/admin/offers", &offer("draft", 1)).await.expect(201);

    until_listed(&app, "status=ended", &["over"]).await;
    app.anyone().get("/v1/offers/drill").await.refused(404, "not_found");
    assert_eq!(app.staff("auditor").all("/v1/admin/offers?limit=2").await.len(), 7);
    assert_eq!(app.admin().get("/v1/admin/offers?status=draft").await.items()[0]["id"], "draft");
    let order = app.buyer("ann").buy("shoe", json!({})).await;
    app.buyer("ann").until_status(&order, "awaiting_payment").await;
    shop.assert_consistent().await;
    app.until_reading_from_redis().await;

    shop.stores.postgres.server.stop();
    until_listed(&app, "sale=&sku=&status=&limit=1", &["gone", "shoe", "soon"]).await;
    until_listed(&app, "sale=10am", &["gone", "shoe"]).await;
    until_listed(&app, "sku=S-40", &["shoe"]).await;
    until_listed(&app, "status=upcoming", &["soon", "far"]).await;
    until_listed(&app, "status=sold_out", &["gone", "shoe"]).await;
    let variant =
        json!({ "sku": "S-40", "title": "40", "stock": 1, "available": 0, "held": 1, "sold": 0 });
    assert_eq!(app.anyone().get("/v1/offers/shoe").await.ok()["variants"], json!([variant]));
    let sales = app.anyone().all("/v1/sales?limit=1").await;
    let sales: Vec<_> =
        sales.iter().map(|sale| json!([sale["name"], sale["status"], sale["offers"]])).collect();
    assert_eq!(sales, [json!(["10am", "sold_out", 2]), json!(["later", "upcoming", 1])]);
    assert_eq!(
        app.buyer("ann").get(&format!("/v1/orders/{order}")).await.ok()["status"],
        "awaiting_payment"
    );
}

#[tokio::test]
async fn a_sale_is_switched_and_rescheduled_with_a_result_for_each_offer() {
    let (_shop, app) = Shop::open();
    let admin = app.admin();
    for (id, sale) in [("a", "十点 场"), ("b", "十点 场"), ("c", "other")] {
        admin
            .post("/v1/admin/offers", &with(offer(id, 1), json!({ "sale": sale })))
            .await
            .expect(201);
    }
    let statuses = |reply: Reply| {
        let outcome = |result: &Value| {
            if result["ok"] == true {
                result["offer"]["status"].clone()
            } else {
                result["error"].clone()
            }
        };
        Value::from_iter(reply.items().iter().map(outcome))
    };
    let path = |action| format!("/v1/admin/sales/十点 场/{action}");
    assert_eq!(statuses(admin.act(&path("approve")).await), json!(["live", "live"]));
    assert_eq!(statuses(admin.act(&path("pause")).await), json!(["paused", "paused"]));
    admin.act("/v1/admin/offers/a/close").await.ok();
    assert_eq!(statuses(admin.act(&path("resume")).await), json!(["invalid_state", "live"]));
    let later = json!({ "starts_at": at(600), "ends_at": at(1200) });
    assert_eq!(
        statuses(admin.post(&path("reschedule"), &later).await),
        json!(["invalid_state", "upcoming"])
    );
    assert_eq!(statuses(admin.act(&path("close")).await), json!(["ended", "ended"]));
    assert_eq!(admin.get("/v1/admin/offers/c").await.ok()["status"], "draft");
    admin.act("/v1/admin/sales/nothing/pause").await.refused(404, "not_found");
}

#[tokio::test]
async fn a_time_needs_an_offset_and_is_answered_in_utc() {
    let (_shop, app) = Shop::open();
    let window =
        json!({ "starts_at": "2100-01-02T10:00:00+08:00", "ends_at": "2100-01-02T12:00:00+08:00" });
    assert_eq!(
        app.put_on_sale(with(offer("phone", 1), window)).await["starts_at"],
        "2100-01-02T02:00:00Z"
    );
    app.buyer("ann").act("/v1/offers/phone/codes").await.refused(409, "not_started");
    let local = with(offer("other", 1), json!({ "starts_at": "2027-01-02T10:00:00" }));
    app.admin()
        .post("/v1/admin/offers", &local)
        .await
        .refused(400, "invalid_request")
        .naming("starts_at")
        .naming("offset");

    app.admin().edit("phone", json!({ "starts_at": at(1) })).await.ok();
    let code = async || {
        Some(app.anyone().api.buyer(&at(0)).act("/v1/offers/phone/codes").await)
            .filter(|reply| reply.status == 200)
    };
    let opened_at = eventually("it opens", code).await.body["timestamp"].as_i64().unwrap();
    let starts_at: jiff::Timestamp =
        app.admin().get("/v1/admin/offers/phone").await.ok()["starts_at"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
    assert!(opened_at >= starts_at.as_millisecond());
}

#[tokio::test]
async fn a_sku_or_a_sale_with_a_space_at_either_end_is_refused() {
    let (_shop, app) = Shop::open();
    let variant = |sku| json!({ "sku": sku, "title": "Medium", "stock": 1 });
    for (changes, field) in [
        (json!({ "stock": null, "variants": [variant("T-M"), variant("T-M ")] }), "variants"),
        (json!({ "sku": "\u{3000}T" }), "sku"),
        (json!({ "sale": "10am " }), "sale"),
    ] {
        let reply = app.admin().post("/v1/admin/offers", &with(offer("shirt", 1), changes)).await;
        reply.refused(400, "invalid_request").naming(field).naming("space");
    }
}
