//! Several databases on one Redis and one NATS.

use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::harness::*;

#[tokio::test]
async fn two_deployments_share_redis_and_nats_under_their_own_namespaces() {
    let (one, first) = Shop::open();
    let mut other = Shop::new();
    other.set("REDIS_URL", &one.settings["REDIS_URL"]).set("NATS_URL", &one.settings["NATS_URL"]);
    let second = other.set("SECKILL_NAMESPACE", "other").serve(ALL_ROLES);
    for (app, stock) in [(&first, 10), (&second, 20)] {
        app.put_on_sale(offer("phone", stock)).await;
        app.buyer("ann").buy("phone", json!({})).await;
    }
    let jetstream = one.jetstream().await;
    for (shop, app, available, stream) in
        [(&one, &first, 9, "seckill-events"), (&other, &second, 19, "other-events")]
    {
        shop.assert_consistent().await;
        app.until_reading_from_redis().await;
        until("its own offer is listed", async || {
            app.anyone()
                .get("/v1/offers")
                .await
                .items()
                .iter()
                .map(|offer| &offer["available"])
                .eq([available])
        })
        .await;
        until("its stream has events", async || {
            jetstream
                .get_stream(stream)
                .await
                .is_ok_and(|stream| stream.cached_info().state.messages > 0)
        })
        .await;
    }
}

/// The buyers whose reservations a JetStream stream has.
async fn buyers_on(shop: &Shop, name: &str) -> Vec<Value> {
    let stream = shop.jetstream().await.get_stream(name).await.unwrap();
    let mut buyers = Vec::new();
    for number in 1..=stream.cached_info().state.last_sequence {
        let message = stream.get_raw_message(number).await.unwrap().payload;
        for block in
            serde_json::from_slice::<Value>(&message).unwrap()["blocks"].as_array().unwrap()
        {
            buyers.extend(block["buyer_ids"].as_array().unwrap().clone());
        }
    }
    buyers.dedup();
    buyers
}

#[tokio::test]
async fn a_copy_and_a_stranger_on_the_default_namespace_never_mix_with_the_original() {
    let mut shop = Shop::new();
    shop.sql("CREATE DATABASE production; CREATE DATABASE stranger").unwrap();
    let mut production = shop.use_database("production").serve(ALL_ROLES);
    production.put_on_sale(offer("phone", 10)).await;
    let order = production.buyer("early").buy("phone", json!({})).await;
    let is_relayed = |shop: &Shop, database: &str| {
        let behind =
            "SELECT count(*) FROM heads JOIN cursors USING (stream) WHERE relayed < version";
        shop.sql(&format!("\\c {database}\n{behind}")).unwrap() == "0"
    };
    until("it is relayed", async || is_relayed(&shop, "production")).await;
    production.server.stop();
    until("it is copied", async || shop.sql("CREATE DATABASE staging TEMPLATE production").is_ok())
        .await;

    // The copy starts while the original is away, and the original's server restarts as well.
    let staging = shop.use_database("staging").serve(ALL_ROLES);
    let stranger = shop.use_database("stranger").serve(ALL_ROLES);
    until("both have stood aside", async || {
        [&staging, &stranger].iter().all(|app| app.log().contains("another database's"))
    })
    .await;
    shop.stores.postgres.server.stop();
    shop.stores.postgres.server.start().unwrap();
    let production = shop.use_database("production").serve(ALL_ROLES);
    for app in [&staging, &stranger] {
        app.until_reading_from_redis().await;
        until("it is back", async || {
            app.admin().post("/v1/admin/offers", &offer("probe", 1)).await.status != 503
        })
        .await;
    }
    stranger.put_on_sale(offer("watch", 30)).await;
    staging.pay(&order, "p").await.ok();
    staging.admin().edit("phone", json!({ "stock": 20 })).await.ok();

    let shops = [
        (&production, "production", "phone", 8),
        (&staging, "staging", "phone", 18),
        (&stranger, "stranger", "watch", 29),
    ];
    for (app, name, id, _) in shops {
        app.buyer(name).buy(id, json!({})).await;
    }
    for (app, name, id, available) in shops {
        shop.use_database(name).assert_consistent().await;
        app.until_reading_from_redis().await;
        until("its own offer is listed", async || {
            let offers = app.anyone().get("/v1/offers").await.items();
            Value::from_iter(offers.iter().map(|offer| json!([offer["id"], offer["available"]])))
                == json!([[id, available]])
        })
        .await;
        until("it is relayed", async || is_relayed(&shop, name)).await;
    }
    let polled = production.buyer("early").get(&format!("/v1/orders/{order}")).await;
    assert_eq!(polled.ok()["status"], "awaiting_payment");
    assert_eq!(buyers_on(&shop, "seckill-events").await, ["early", "production"]);
    let names: Vec<String> = shop.jetstream().await.stream_names().try_collect().await.unwrap();
    assert_eq!(names.len(), 3, "{names:?}");
}

#[tokio::test]
async fn a_stream_that_the_operator_made_is_claimed_and_otherwise_left_as_it_is() {
    let shop = Shop::new();
    let config = async_nats::jetstream::stream::Config {
        name: "seckill-events".into(),
        description: Some("For the data team.".into()),
        subjects: vec!["seckill.events.>".into()],
        max_messages: 12_345,
        ..Default::default()
    };
    let mut stream = shop.jetstream().await.create_stream(config).await.unwrap();
    shop.serve(ALL_ROLES).put_on_sale(offer("phone", 1)).await;
    let _worker = shop.serve("worker");
    until("it has events", async || stream.info().await.unwrap().state.messages > 0).await;
    let config = &stream.cached_info().config;
    assert!(
        config.description.as_ref().unwrap().starts_with("For the data team. Written by seckill")
    );
    assert_eq!(config.max_messages, 12_345);
}

#[tokio::test]
async fn a_copy_that_has_the_address_of_a_running_original_stands_aside_too() {
    let (original, app) = Shop::open();
    app.put_on_sale(offer("phone", 10)).await;
    until("it is registered", async || {
        original.sql("SELECT id <> '' FROM deployment").unwrap() == "t"
    })
    .await;
    let mut copy = Shop::new();
    copy.sql(
        &String::from_utf8(original.stores.postgres.run_tool("pg_dump", &[], b"").unwrap())
            .unwrap(),
    )
    .unwrap();
    // As when two stacks each call their database server `postgres`.
    let address = format!("127.0.0.1:{}/postgres", copy.stores.postgres.server.port);
    copy.sql(&format!("UPDATE deployment SET addresses = '{{{address}}}'")).unwrap();
    let twin = copy.set("NATS_URL", &original.settings["NATS_URL"]).serve(ALL_ROLES);
    until("it stands aside", async || twin.log().contains("another database's")).await;
}

#[tokio::test]
async fn a_nats_user_that_may_not_manage_streams_publishes_to_the_operators() {
    let mut shop = Shop::new();
    let config = shop.stores.nats.dir.join("server.conf");
    let users = r#"authorization { users = [{ user: seckill, password: "store-password" },
        { user: narrow, password: "store-password", permissions: { publish: ["seckill.>"] } }] }"#;
    let text = std::fs::read_to_string(&config).unwrap();
    std::fs::write(&config, text.split("authorization").next().unwrap().to_owned() + users)
        .unwrap();
    shop.stores.nats.stop();
    shop.stores.nats.start().unwrap();
    let config = async_nats::jetstream::stream::Config {
        name: "seckill-events".into(),
        subjects: vec!["seckill.events.>".into()],
        ..Default::default()
    };
    let mut stream = shop.jetstream().await.create_stream(config).await.unwrap();
    let url = shop.settings["NATS_URL"].replace("//seckill:", "//narrow:");
    let app = shop.set("NATS_URL", &url).serve(ALL_ROLES);
    app.put_on_sale(offer("phone", 1)).await;
    until("it has events", async || stream.info().await.unwrap().state.messages > 0).await;
}
