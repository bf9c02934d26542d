use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

async fn deliveries(app: &Api, status: &str) -> Vec<Value> {
    app.admin()
        .all(&format!("/v1/admin/webhooks/deliveries?offer=phone&status={status}&limit=2"))
        .await
}

#[tokio::test]
async fn every_type_arrives_signed_with_the_state_at_its_version_and_no_address() {
    let mut shop = Shop::new();
    let receiver = Receiver::of(&mut shop).await;
    let app = shop.serve(ALL_ROLES);
    app.put_on_sale(offer("phone", 5)).await;
    let (ann, bo) = (app.buyer("ann"), app.buyer("bo"));
    let refunded = ann.buy("phone", json!({ "address": { "street": "Secret Lane" } })).await;
    let created = ann.until_status(&refunded, "awaiting_payment").await;
    let paid = app.pay(&refunded, "p").await.ok();
    app.staff("payments")
        .post(
            &format!("/v1/orders/{refunded}/refunds"),
            &json!({ "refund_id": "r", "payment_id": "p" }),
        )
        .await
        .ok();
    let cancelled = bo.buy("phone", json!({ "hold": true })).await;
    bo.act(&format!("/v1/orders/{cancelled}/cancel")).await.ok();
    app.pay(&cancelled, "q").await.ok();
    app.admin().edit("phone", json!({ "payment_window_seconds": 1 })).await.ok();
    app.buyer("cy").buy("phone", json!({ "hold": true })).await;
    app.admin().act("/v1/admin/offers/phone/close").await.ok();

    assert_eq!(receiver.wait_for(1, "order.created").await[0]["data"], created);
    let webhook = &receiver.wait_for(1, "order.paid").await[0];
    assert_eq!((&webhook["data"], &webhook["timestamp"]), (&paid, &paid["paid_at"]));
    for (name, status) in [
        ("order.refunded", "refunded"),
        ("order.cancelled", "cancelled"),
        ("payment.refund_due", "cancelled"),
        ("order.expired", "expired"),
    ] {
        assert_eq!(receiver.wait_for(1, name).await[0]["data"]["status"], status);
    }
    let settled = &receiver.wait_for(1, "offer.settled").await[0]["data"];
    assert_eq!(
        json!([settled["id"], settled["available"], settled["sold"], settled["settled"]]),
        json!(["phone", 4, 1, true])
    );
    assert!(!json!(receiver.all()).to_string().contains("Secret"));

    until("all are logged", async || deliveries(&app, "delivered").await.len() == 7).await;
    shop.run(&["replay"]).await.says(0, "Rebuilt");
    assert_eq!((deliveries(&app, "").await.len(), receiver.all().len()), (7, 7));
}

#[tokio::test]
async fn a_failed_webhook_is_retried_over_a_restart_given_up_and_redelivered_with_one_id() {
    let mut shop = Shop::new();
    let receiver = Receiver::of(&mut shop).await;
    receiver.answer_with(500);
    let mut app = shop.serve(ALL_ROLES);
    app.put_on_sale(offer("phone", 1)).await;
    app.buyer("ann").buy("phone", json!({})).await;
    let failed_twice = |delivery: &Value| delivery["attempts"].as_array().unwrap().len() >= 2;
    let delivery = eventually("it is retried", async || {
        deliveries(&app, "pending").await.pop().filter(failed_twice)
    })
    .await;
    assert_eq!(delivery["attempts"][0]["status"], 500);

    app.server.stop();
    shop.sql("UPDATE deliveries SET failures = 15, next_attempt_at = now()").unwrap();
    let app = shop.serve(ALL_ROLES);
    until("it is given up", async || deliveries(&app, "failed").await.len() == 1).await;
    receiver.answer_with(200);
    for times in 1..=2 {
        app.admin()
            .act(&format!("/v1/admin/webhooks/deliveries/{}/redeliver", delivery["id"]))
            .await
            .ok();
        assert_eq!(
            receiver.wait_for(times, "order.created").await[times - 1]["id"],
            delivery["webhook_id"]
        );
        until("it is logged", async || deliveries(&app, "delivered").await.len() == 1).await;
    }
    app.admin().act("/v1/admin/webhooks/deliveries/999/redeliver").await.refused(404, "not_found");
}

#[tokio::test]
async fn a_receiver_that_never_answers_holds_up_no_order_and_no_expiry() {
    let mut shop = Shop::new();
    Receiver::of(&mut shop).await.answer_with(Receiver::NEVER_ANSWER);
    let app = shop.serve(ALL_ROLES);
    app.put_on_sale(with(offer("phone", 200), json!({ "payment_window_seconds": 2 }))).await;
    for n in 0..200 {
        app.buyer(&format!("buyer-{n}")).buy("phone", json!({})).await;
    }
    until("every hold has expired", async || app.units("phone").await == [200, 0, 0]).await;
    assert_eq!(app.count_events("phone", "order_created").await, 200);
    assert!(deliveries(&app, "delivered").await.is_empty());
}

#[tokio::test]
async fn events_from_before_a_receiver_was_set_are_sent_and_rehearsals_never_are() {
    let (mut shop, app) = Shop::open();
    shop.set("SECKILL_URL", &app.url)
        .run(&["rehearse", "--buyers", "20", "--stock", "5"])
        .await
        .says(0, "passed");
    app.put_on_sale(offer("phone", 1)).await;
    app.buyer("ann").buy("phone", json!({})).await;
    drop(app);
    let receiver = Receiver::of(&mut shop).await;
    let _worker = shop.serve("worker");
    receiver.wait_for(1, "order.created").await;
    let behind = "SELECT count(*) FROM heads JOIN cursors USING (stream) WHERE notified < version";
    until("every stream is looked at", async || shop.sql(behind).unwrap() == "0").await;
    assert_eq!(shop.sql("SELECT count(*) FROM deliveries").unwrap(), "1");
}

/// Runs `examples/shop.rs`, which `cargo test` has built beside the binary.
#[tokio::test]
async fn the_example_shop_logs_in_takes_payment_ships_refunds_and_closes_sessions() {
    let mut shop = Shop::new();
    let port = seckill::local::free_port().unwrap();
    let site = Api::new(format!("http://127.0.0.1:{port}")).anyone();
    shop.set("SECKILL_WEBHOOK_URL", &format!("{}/webhooks", site.api.url))
        .set("SECKILL_WEBHOOK_SECRET", WEBHOOK_SECRET);
    let app = shop.serve(ALL_ROLES);
    let mut command =
        std::process::Command::new(std::path::Path::new(BINARY).with_file_name("examples/shop"));
    command
        .envs(&shop.settings)
        .env("SECKILL_URL", &app.url)
        .env("SHOP_LISTEN", format!("127.0.0.1:{port}"));
    command.env("SHOP_PAYMENTS_KEY", key("payments")).env("SHOP_FULFILMENT_KEY", key("fulfilment"));
    let mut example = seckill::local::Server::of(
        command,
        &shop.path("example"),
        port,
        nix::sys::signal::Signal::SIGTERM,
    );
    example.start().unwrap();

    let browser = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap();
    let login = Reply::to(browser.request(Method::GET, format!("{}/login?user=ann", site.api.url)))
        .await
        .unwrap();
    let ann = app
        .bearing(login.header("location").strip_prefix(&format!("{}/#token=", app.url)).unwrap());
    app.put_on_sale(offer("phone", 1)).await;
    app.put_on_sale(with(offer("brief", 1), json!({ "payment_window_seconds": 2 }))).await;
    let books = async || site.get("/books").await.body;

    let order = ann.buy("phone", json!({ "address": { "city": "Lyon" } })).await;
    for _ in 0..2 {
        let session = site.act(&format!("/checkout/{order}")).await.text;
        assert_eq!(site.act(&format!("/provider/{session}/paid")).await.status, 200);
    }
    until("it ships", async || books().await["shipments"][&order] == json!({ "city": "Lyon" }))
        .await;
    let second_refunded = async || {
        ann.get(&format!("/v1/orders/{order}")).await.ok()["payments"][1]["status"] == "refunded"
    };
    until("the second payment is refunded", second_refunded).await;

    let unpaid = ann.buy("brief", json!({})).await;
    let session = site.act(&format!("/checkout/{unpaid}")).await.text;
    until("its session is closed", async || books().await["sessions"][&session]["open"] == false)
        .await;
    assert_eq!(site.act(&format!("/provider/{session}/paid")).await.status, 410);
}

#[tokio::test]
async fn an_attempt_that_times_out_does_not_undo_a_later_success() {
    let mut shop = Shop::new();
    let receiver = Receiver::of(&mut shop).await;
    receiver.answer_with(Receiver::NEVER_ANSWER);
    let app = shop.serve(ALL_ROLES);
    app.put_on_sale(offer("phone", 1)).await;
    app.buyer("ann").buy("phone", json!({})).await;
    until("the first attempt has arrived", async || receiver.unanswered() == 1).await;
    receiver.answer_with(200);
    let id = &deliveries(&app, "pending").await[0]["id"];
    app.admin().act(&format!("/v1/admin/webhooks/deliveries/{id}/redeliver")).await.ok();

    let has_both = |delivery: &Value| delivery["attempts"].as_array().unwrap().len() >= 2;
    let logged = async || deliveries(&app, "").await.pop().filter(has_both);
    let delivery = eventually("the first attempt times out", logged).await;
    let statuses =
        delivery["attempts"].as_array().unwrap().iter().map(|attempt| attempt["status"].clone());
    assert_eq!(
        (&delivery["status"], Value::from_iter(statuses)),
        (&json!("delivered"), json!([200, null]))
    );
}
