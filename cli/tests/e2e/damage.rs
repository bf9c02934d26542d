//! Damage in one place fails what needs that place, visibly, and nothing else.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::*;

/// The error of each delivery whose last attempt failed, by its order.
async fn failures(app: &Api) -> Vec<(Value, String)> {
    let deliveries = app.admin().get("/v1/admin/webhooks/deliveries").await.items();
    let failure = |delivery: &Value| {
        Some((delivery["order_id"].clone(), delivery["attempts"][0]["error"].as_str()?.to_owned()))
    };
    deliveries.iter().filter_map(failure).collect()
}

#[tokio::test]
async fn an_undecodable_event_spoils_its_own_order_and_offer_alone() {
    let mut shop = Shop::new();
    let mut app = shop.serve(ALL_ROLES);
    let mut orders = Vec::new();
    for (id, buyer) in [("a", "ann"), ("a", "bo"), ("b", "ann")] {
        if buyer == "ann" {
            app.put_on_sale(offer(id, 5)).await;
        }
        orders.push(app.buyer(buyer).buy(id, json!({})).await);
    }
    let [damaged, neighbour, sound] = &orders[..] else { unreachable!() };
    app.pay(damaged, "p").await.ok();
    app.pay(sound, "q").await.ok();
    app.server.stop();
    shop.stores.redis.stop();
    shop.sql(r#"SET session_replication_role = replica; UPDATE blocks SET data = '{"x":1}' WHERE data ->> 'payment_id' = 'p'"#).unwrap();
    let receiver = Receiver::of(&mut shop).await;
    let app = shop.serve(ALL_ROLES);

    let poll =
        async |buyer, order: &str| app.buyer(buyer).get(&format!("/v1/orders/{order}")).await;
    for _ in 0..20 {
        let polls = tokio::join!(poll("ann", damaged), poll("bo", neighbour), poll("ann", sound));
        assert_eq!([polls.0.status, polls.1.status, polls.2.status], [500, 200, 200]);
    }
    let (cy, code) =
        (app.buyer("cy"), async |id| app.buyer("cy").act(&format!("/v1/offers/{id}/codes")).await);
    let in_a = json!({ "order_code": code("a").await.ok()["order_code"] });
    let (in_a, _) = tokio::join!(cy.reserve("a", in_a), cy.buy("b", json!({})));
    in_a.refused(500, "internal");

    let page = app.admin().get("/v1/admin/orders").await;
    assert_eq!((page.items().len(), &page.ok()["unreadable"]), (3, &json!([damaged])));
    let csv = app.admin().get("/v1/admin/orders?format=csv").await.text;
    assert!(csv.lines().any(|row| row.starts_with(damaged) && row.contains(",unreadable,")));
    assert_eq!(csv.lines().count(), 5);

    assert_eq!(receiver.wait_for(1, "order.paid").await[0]["data"]["id"], *sound);
    receiver.wait_for(4, "order.created").await;
    let (order, error) =
        eventually("the failure is logged", async || failures(&app).await.pop()).await;
    assert!(order == *damaged && error.contains("cannot be built"), "{error}");
    assert!(app.log().contains("cannot build a webhook"));

    shop.sql("UPDATE offers SET summary = '1' WHERE offer_id = 'a'").unwrap();
    assert_eq!(app.admin().get("/v1/admin/offers").await.items()[0]["id"], "b");
    app.admin().get("/v1/admin/offers/a").await.refused(500, "internal");
    assert_eq!(app.anyone().get("/v1/offers/b").await.ok()["id"], "b");
}

#[tokio::test]
async fn an_order_that_the_index_has_lost_sends_no_wrong_webhook_and_sends_the_right_one_when_mended()
 {
    let mut shop = Shop::new();
    let app = shop.serve("command-api,query-api");
    app.put_on_sale(offer("phone", 1)).await;
    let order = app.buyer("ann").buy("phone", json!({})).await;
    let paid = app.pay(&order, "p").await.ok();
    shop.sql("SET session_replication_role = replica; DELETE FROM order_index").unwrap();
    let receiver = Receiver::of(&mut shop).await;
    let _worker = shop.serve("worker");
    let (_, error) = eventually("the failure is logged", async || failures(&app).await.pop()).await;
    assert!(error.contains("seckill replay") && receiver.all().is_empty(), "{error}");
    shop.run(&["replay"]).await.says(0, "Rebuilt");
    assert_eq!(receiver.wait_for(1, "order.paid").await[0]["data"], paid);
}

#[tokio::test]
async fn an_offer_whose_appends_postgres_rejects_fails_no_other_in_its_batch() {
    let shop = Shop::new();
    let app = shop.serve("command-api");
    let ids = ["a", "b", "c", "d"];
    for id in ids {
        app.put_on_sale(offer(id, 100)).await;
    }
    shop.sql("ALTER TABLE blocks ADD CHECK (data ->> 'offer_id' <> 'c') NOT VALID").unwrap();
    let buyers = Vec::from_iter((0..200).map(|n| (app.buyer(&format!("buyer-{n}")), ids[n % 4])));
    let codes = join_all(buyers.iter().map(|(buyer, id)| buyer.code(id))).await;
    let buying = buyers
        .iter()
        .zip(codes)
        .map(|((buyer, id), code)| buyer.reserve(id, json!({ "order_code": code })));
    let statuses = Vec::from_iter(join_all(buying).await.iter().map(|reply| reply.status));
    assert_eq!(statuses, [202, 202, 500, 202].repeat(50));
}
