//! A Redis that is too small, or allows too little.

use futures_util::{StreamExt, stream};
use serde_json::json;

use crate::harness::*;

fn configure(shop: &Shop, name: &str, value: &str) {
    shop.redis::<()>(redis::cmd("CONFIG").arg("SET").arg(name).arg(value));
}

async fn sell(app: &Api, count: usize) -> Vec<(Caller, String)> {
    let buy = async |n| {
        let buyer = app.buyer(&format!("buyer-{n}"));
        let order = buyer.buy("phone", json!({})).await;
        (buyer, order)
    };
    stream::iter(0..count).map(buy).buffer_unordered(64).collect().await
}

#[tokio::test]
async fn a_full_redis_is_not_believed_and_its_lag_is_reported_after_the_offer_goes_quiet() {
    let (shop, app) = Shop::open();
    app.put_on_sale(offer("phone", 10)).await;
    let (buyer, order) = sell(&app, 1).await.remove(0);
    shop.assert_consistent().await;
    app.until_reading_from_redis().await;
    configure(&shop, "maxmemory", "1");
    app.pay(&order, "p").await.ok();
    buyer.until_status(&order, "paid").await;
    until("the list shows it", async || {
        app.anyone().get("/v1/offers/phone").await.ok()["sold"] == 1
    })
    .await;
    app.admin().edit("phone", json!({ "stock": 11 })).await.ok();
    let watched = "SELECT count(*) FROM offers WHERE watch_from <= now()";
    until("the offer is quiet", async || shop.sql(watched).unwrap() == "0").await;
    assert_eq!(app.metric("view_lag_events").await, 2.0);
    configure(&shop, "maxmemory", "0");
    shop.assert_consistent().await;
}

#[tokio::test]
async fn a_view_that_cannot_be_written_is_not_believed_while_the_rest_of_redis_is() {
    let (shop, app) = Shop::open();
    app.put_on_sale(offer("phone", 10)).await;
    let (buyer, order) = sell(&app, 1).await.remove(0);
    shop.assert_consistent().await;
    app.until_reading_from_redis().await;
    shop.redis::<()>(redis::cmd("ACL").arg(&["SETUSER", "default", "-rename"]));
    app.pay(&order, "p").await.ok();
    buyer.until_status(&order, "paid").await;
    app.until_reading_from_redis().await;
    assert_eq!(buyer.get(&format!("/v1/orders/{order}")).await.ok()["status"], "paid");
    assert!(app.log().contains("views are behind the log"));
}

#[tokio::test]
async fn a_view_that_keeps_being_evicted_is_rebuilt_ever_more_seldom() {
    let (shop, app) = Shop::open();
    app.put_on_sale(offer("phone", 1_000_000)).await;
    let (buyer, order) = sell(&app, 200).await.remove(0);
    let view = shop
        .redis_key(&format!("orders:{{{}}}", shop.sql("SELECT stream FROM offers").unwrap()))
        .await;
    let mut sold = 0;
    until("it waits for seconds", async || {
        shop.redis::<()>(redis::cmd("DEL").arg(&view));
        sold += 1;
        app.buyer(&format!("late-{sold}")).buy("phone", json!({})).await;
        app.log().contains("\"seconds\":4")
    })
    .await;
    assert!((2.0..12.0).contains(&app.metric("view_rebuilds_total").await));
    buyer.until_status(&order, "awaiting_payment").await;
    shop.assert_consistent().await;
}

#[tokio::test]
async fn without_channel_rights_views_are_kept_up_and_the_log_says_what_is_missing() {
    let shop = Shop::new();
    shop.redis::<()>(redis::cmd("ACL").arg(&["SETUSER", "default", "resetchannels"]));
    let app = shop.serve(ALL_ROLES);
    app.put_on_sale(offer("phone", 1)).await;
    until("it is logged", async || app.log().contains("publish and subscribe")).await;
    let (buyer, order) = sell(&app, 1).await.remove(0);
    let path = format!("/v1/orders/{order}?wait=30&while=awaiting_payment");
    shop.assert_consistent().await;
    let reads = || {
        shop.redis::<redis::InfoDict>(redis::cmd("INFO").arg("commandstats"))
            .get::<String>("cmdstat_hmget")
    };
    // A poll that relied on being woken would read the view once in two seconds.
    let pay_after_many_reads = async {
        let mut seen = std::collections::BTreeSet::new();
        until("the poll looks for itself", async || seen.insert(reads()) && seen.len() > 20).await;
        app.pay(&order, "p").await
    };
    let (polled, _) = tokio::join!(buyer.get(&path), pay_after_many_reads);
    assert_eq!(polled.ok()["status"], "paid");
    shop.assert_consistent().await;
    assert!(!app.log().contains("views are behind"));
}

#[tokio::test]
async fn the_views_from_before_a_restart_of_postgres_and_of_the_first_release_are_freed() {
    let (mut shop, app) = Shop::open();
    app.put_on_sale(offer("phone", 1)).await;
    shop.assert_consistent().await;
    shop.redis::<()>(redis::cmd("SADD").arg("seckill:v1:views").arg(7));
    shop.redis::<()>(redis::cmd("HSET").arg("seckill:v1:orders:{7}").arg("cursor").arg(1));
    shop.stores.postgres.server.stop();
    shop.stores.postgres.server.start().unwrap();
    shop.assert_consistent().await;
    let own = shop.redis_key("").await;
    until("only the new keys are left", async || {
        let keys: Vec<String> = shop.redis(redis::cmd("KEYS").arg("*"));
        keys.iter().all(|key| key.starts_with(&own) || key.ends_with(":prefixes"))
    })
    .await;
}
