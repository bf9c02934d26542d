//! Order lists, search, export and erasure.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

pub async fn csv_rows(caller: &Caller, query: &str) -> Vec<BTreeMap<String, String>> {
    let reply = caller.get(&format!("/v1/admin/orders?format=csv&{query}")).await;
    assert_eq!(reply.header("content-type"), "text/csv; charset=utf-8");
    csv::Reader::from_reader(reply.text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[tokio::test]
async fn every_search_and_page_size_lists_what_filtering_all_orders_gives() {
    let (_shop, app) = Shop::open();
    let (admin, mut orders) = (app.admin(), Vec::new());
    for id in ["a", "b"] {
        app.put_on_sale(with(offer(id, 100), json!({ "per_buyer_limit": 50 }))).await;
    }
    for n in 0..60 {
        let buyer = app.buyer(&format!("buyer-{}", n % 7));
        let order = buyer.buy(["a", "b"][n % 2], json!({ "hold": true })).await;
        orders.push((buyer, order));
    }
    for (n, (buyer, order)) in orders.iter().enumerate().rev() {
        let path = |action| format!("/v1/orders/{order}/{action}");
        if n % 4 == 0 {
            admin
                .post(
                    &path("payments"),
                    &json!({ "payment_id": format!("short-{n}"), "amount": 1, "currency": "CNY" }),
                )
                .await
                .ok();
        }
        match n % 5 {
            0 => drop(buyer.act(&path("cancel")).await.ok()),
            1 => drop(buyer.post("/v1/orders", &json!({ "id": order })).await.expect(201)),
            2 | 3 => drop(app.pay(order, order).await.ok()),
            _ => {}
        }
        if n % 3 == 0 {
            app.pay(order, &format!("q-{n}")).await.ok();
            admin
                .post(
                    &path("refunds"),
                    &json!({ "refund_id": "r", "payment_id": format!("q-{n}") }),
                )
                .await
                .ok();
        }
    }
    let mut all = Vec::new();
    for (_, order) in &orders {
        all.push(admin.get(&format!("/v1/admin/orders/{order}")).await.ok());
    }

    let sorted =
        |mut orders: Vec<Value>| (orders.sort_by_key(|order| order["id"].to_string()), orders).1;
    for (offer, after) in [("", ""), ("a", ""), ("b", "45")] {
        for (buyer, limit) in [("", 1), ("", 7), ("buyer-3", 2)] {
            for status in
                ["", "reserved", "awaiting_payment", "paid", "cancelled", "refunded", "expired"]
            {
                for due in ["", "true", "false"] {
                    let matches = |order: &&Value| {
                        let is_due = order["payments"]
                            .as_array()
                            .unwrap()
                            .iter()
                            .any(|payment| payment["status"] == "refund_due");
                        [(offer, "offer_id"), (buyer, "buyer_id"), (status, "status")]
                            .iter()
                            .all(|(value, name)| value.is_empty() || order[name] == *value)
                            && (due.is_empty() || due == is_due.to_string())
                            && order["version"].as_u64() > after.parse().ok()
                    };
                    let query = format!(
                        "offer={offer}&after_version={after}&buyer={buyer}&status={status}&refund_due={due}&limit={limit}"
                    );
                    let found = admin.all(&format!("/v1/admin/orders?{query}")).await;
                    assert_eq!(
                        sorted(found),
                        sorted(all.iter().filter(matches).cloned().collect()),
                        "{query}"
                    );
                }
            }
        }
    }
    let mine = orders[3].0.all("/v1/orders?offer=b&limit=2").await;
    let newest_first = orders.iter().skip(3).step_by(14).rev().map(|(_, order)| order.as_str());
    assert!(mine.iter().map(|order| &order["id"]).eq(newest_first), "{mine:?}");
}

#[tokio::test]
async fn an_order_that_changes_between_pages_is_listed_once() {
    let (_shop, app) = Shop::open();
    app.put_on_sale(offer("phone", 4)).await;
    for name in ["ann", "bo", "cy", "di"] {
        app.buyer(name).buy("phone", json!({ "hold": true })).await;
    }
    let first = app.admin().get("/v1/admin/orders?limit=2").await;
    app.pay(first.items()[0]["id"].as_str().unwrap(), "p").await.ok();
    let rest = app
        .admin()
        .get(&format!("/v1/admin/orders?cursor={}", first.ok()["next"].as_str().unwrap()))
        .await;
    assert!(rest.items().iter().map(|order| &order["buyer_id"]).eq(["cy", "di"]), "{}", rest.text);
}

#[tokio::test]
async fn formulas_stay_text_in_the_export_and_details_reach_only_those_who_ship() {
    let (_shop, app) = Shop::open();
    app.put_on_sale(with(offer("phone", 1), json!({ "title": " =1+1", "sku": "@SUM(A1)" }))).await;
    let order = app
        .buyer("-2+3")
        .buy("phone", json!({ "address": { "line": "=1+1", "note": "a;=2+2\n上海" } }))
        .await;
    app.pay(&order, "+p").await.ok();

    let row = &csv_rows(&app.staff("fulfilment"), "offer=phone").await[0];
    let cells = [
        "id",
        "title",
        "sku",
        "buyer_id",
        "payment_id",
        "total",
        "total_decimal",
        "status",
        "address",
    ]
    .map(|name| &row[name]);
    assert_eq!(
        cells,
        [
            &order,
            "' =1+1",
            "'@SUM(A1)",
            "'-2+3",
            "'+p",
            "199900",
            "1999.00",
            "paid",
            r#"{"line":"=1+1","note":"a\u003b=2+2\n上海"}"#
        ]
    );
    for (role, sees) in
        [("admin", true), ("fulfilment", true), ("payments", false), ("auditor", false)]
    {
        for path in [
            format!("/v1/admin/orders/{order}"),
            "/v1/admin/orders".to_owned(),
            "/v1/admin/orders?format=csv".to_owned(),
        ] {
            assert_eq!(
                app.staff(role).get(&path).await.text.contains("上海"),
                sees,
                "{role} {path}"
            );
        }
    }
}

#[tokio::test]
async fn after_erasure_no_store_or_log_has_the_address() {
    let mut shop = Shop::new();
    let receiver = Receiver::of(&mut shop).await;
    let app = shop.set("SECKILL_LOG", "debug").serve(ALL_ROLES);
    app.put_on_sale(with(offer("phone", 5), json!({ "per_buyer_limit": 3 }))).await;
    let (ann, home, work) = (
        app.buyer("ann"),
        json!({ "street": "Secret Lane" }),
        json!({ "street": "Secret Square" }),
    );
    let request = json!({ "order_code": ann.code("phone").await, "address": home, "metadata": { "phone": "Secret 555" } });
    let first = ann.buy("phone", request.clone()).await;
    ann.buy("phone", json!({ "address": home })).await;
    let details = format!(
        "/v1/orders/{}/details",
        ann.buy("phone", json!({ "metadata": { "a": "Secret" } })).await
    );
    assert_eq!(
        ann.send(Method::PUT, &details, &json!({ "address": work })).await.ok(),
        json!({ "address": work, "metadata": null })
    );
    assert_eq!(app.admin().get(&details).await.ok(), json!({ "address": work, "metadata": null }));
    assert_eq!(ann.get("/v1/addresses").await.items(), [work.clone(), home]);
    app.pay(&first, "p").await.ok();
    ann.send(Method::PUT, &format!("/v1/orders/{first}/details"), &json!({}))
        .await
        .refused(409, "invalid_state");
    app.buyer("bo").buy("phone", json!({ "address": { "street": "Public Road" } })).await;
    receiver.wait_for(1, "order.paid").await;

    let erased =
        Reply::to(app.admin().request(Method::DELETE, "/v1/admin/buyers/ann/personal-data"))
            .await
            .unwrap();
    assert_eq!(erased.ok()["orders"], 3);
    ann.buy("phone", request).await;
    assert_eq!(
        (
            ann.get("/v1/addresses").await.items().len(),
            app.buyer("bo").get("/v1/addresses").await.items().len()
        ),
        (0, 1)
    );
    shop.assert_consistent().await;

    let dump =
        String::from_utf8(shop.stores.postgres.run_tool("pg_dump", &[], b"").unwrap()).unwrap();
    assert!(dump.contains("Public Road") && !dump.contains("Secret"));
    shop.redis::<()>(redis::cmd("CONFIG").arg(&["SET", "rdbcompression", "no"]));
    shop.redis::<()>(&redis::cmd("SAVE"));
    let relayed = "SELECT relayed = version FROM heads JOIN cursors USING (stream)";
    until("JetStream has every event", async || shop.sql(relayed).unwrap() == "t").await;
    shop.stores.nats.stop();
    let files_with = |text| {
        let mut grep = std::process::Command::new("grep");
        let found =
            grep.args(["-rl", "--exclude-dir=postgres", text]).arg(shop.path("")).output().unwrap();
        String::from_utf8(found.stdout).unwrap()
    };
    let control = files_with("Phone 128 GB");
    assert!(control.contains("dump.rdb") && control.contains("jetstream"), "{control}");
    assert_eq!(files_with("Secret"), "");
    assert!(!app.log().contains(&shop.stores.password));
}

#[tokio::test]
async fn each_erasure_is_recorded_with_its_actor_and_logged() {
    let (shop, app) = Shop::open();
    app.put_on_sale(offer("phone", 1)).await;
    app.buyer("ann").buy("phone", json!({ "address": { "city": "Lyon" } })).await;
    for buyer in ["ann", "bo"] {
        let path = format!("/v1/admin/buyers/{buyer}/personal-data");
        Reply::to(app.admin().request(reqwest::Method::DELETE, &path)).await.unwrap().ok();
    }
    let erasures = app.staff("auditor").all("/v1/audit/erasures?limit=1").await;
    let brief = erasures
        .iter()
        .map(|erasure| json!([erasure["buyer_id"], erasure["actor"], erasure["orders"]]));
    assert_eq!(Value::from_iter(brief), json!([["bo", "the-admin", 0], ["ann", "the-admin", 1]]));
    assert!(app.log().lines().any(|line| line.contains("erased") && line.contains("\"ann\"")));
    assert!(shop.sql("DELETE FROM erasures").is_err());
}
