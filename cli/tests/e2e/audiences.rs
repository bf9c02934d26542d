//! Who may buy: claims, lists, bans and lookalikes.

use serde_json::{Value, json};

use crate::{draws::draw_offer, harness::*};

fn with_claims(app: &Api, buyer: &str, claims: Value) -> Caller {
    app.bearing(&token(&with(json!({ "sub": buyer, "exp": 4_000_000_000u64 }), claims)))
}

#[tokio::test]
async fn an_audience_is_enforced_on_codes_reservations_and_entries_on_every_instance() {
    let (shop, app) = Shop::open();
    let other = shop.serve("command-api");
    let terms = json!({ "waiting_list": true, "per_buyer_limit": 5, "note": "Margin is thin" });
    app.put_on_sale(with(offer("vip", 9), terms)).await;
    let (ann, gold) = (other.buyer("ann"), with_claims(&other, "ann", json!({ "tier": ["gold"] })));
    let (bought, unused) = (
        json!({ "order_code": ann.code("vip").await }),
        json!({ "order_code": ann.code("vip").await }),
    );
    let order = ann.buy("vip", bought.clone()).await;

    let audience = json!({ "claims": { "tier": ["gold"] }, "list": "members" });
    assert_eq!(
        app.admin().edit("vip", json!({ "audience": audience })).await.ok()["audience"],
        audience
    );
    gold.act("/v1/offers/vip/codes").await.refused(403, "not_eligible");
    let list = async |change: Value| app.admin().post("/v1/admin/lists/members", &change).await;
    assert_eq!(
        list(json!({ "add": ["ann", "bo", "ann"] })).await.ok(),
        json!({ "name": "members", "added": 2, "removed": 0, "size": 2 })
    );
    with_claims(&app, "bo", json!({ "tier": "gold" })).code("vip").await;
    until("the other instance admits Ann", async || {
        gold.act("/v1/offers/vip/codes").await.status == 200
    })
    .await;
    ann.act("/v1/offers/vip/codes").await.refused(403, "not_eligible");
    ann.reserve("vip", unused.clone()).await.refused(403, "not_eligible");
    ann.enter("vip", unused.clone()).await.refused(403, "not_eligible");
    assert_eq!(ann.buy("vip", bought).await, order);

    assert_eq!(list(json!({ "remove": ["ann", "cy"] })).await.ok()["size"], 1);
    until("the other instance refuses Ann", async || {
        gold.act("/v1/offers/vip/codes").await.status == 403
    })
    .await;
    gold.reserve("vip", unused).await.refused(403, "not_eligible");
    assert_eq!(app.admin().all("/v1/admin/lists/members?limit=1").await, ["bo"]);
    assert_eq!(app.admin().get("/v1/admin/lists").await.items()[0]["size"], 1);
    list(json!({ "add": vec!["x"; 10_001] })).await.refused(400, "invalid_request").naming("10000");
    list(json!({ "add": ["ann@example.com"] }))
        .await
        .refused(400, "invalid_request")
        .naming("e-mail");

    until("the public offer is restricted", async || {
        app.anyone().get("/v1/offers/vip").await.ok()["restricted"] == true
    })
    .await;
    for path in ["/v1/offers/vip", "/v1/offers"] {
        let text = app.anyone().get(path).await.text;
        assert!(
            ["gold", "members", "Margin"].iter().all(|secret| !text.contains(secret)),
            "{text}"
        );
    }
    app.admin().edit("vip", json!({ "audience": null })).await.ok();
    ann.buy("vip", json!({})).await;
}

#[tokio::test]
async fn a_ring_is_found_and_banned_everywhere_before_the_draw() {
    let (shop, app) = Shop::open();
    let other = shop.serve("command-api");
    app.put_on_sale(draw_offer("drop", 1, "local")).await;
    app.put_on_sale(with(offer("phone", 5), json!({ "per_buyer_limit": 3 }))).await;
    for (buyer, phone, line) in [
        ("bot-1", "13800001234", "1 Long Road"),
        ("bot-2", "+86 138 0000 1234", "2 Short Road"),
        ("bot-3", "138-0000-1234", "2  SHORT road."),
        ("fan", "13900005678", "3 Other Street"),
    ] {
        other
            .buyer(buyer)
            .join("drop", json!({ "address": { "name": buyer, "phone": phone, "line": line } }))
            .await;
    }
    let (bot, support) = (other.buyer("bot-1"), app.staff("support"));
    let (paid, unpaid) = (bot.buy("phone", json!({})).await, bot.buy("phone", json!({})).await);
    app.pay(&paid, "pay-1").await.ok();
    let code = json!({ "order_code": bot.code("phone").await });
    let groups = support.all("/v1/admin/offers/drop/lookalikes?limit=1").await;
    assert_eq!(
        Value::from_iter(groups.iter().map(|it| json!([it["same"], it["buyers"]]))),
        json!([["phone", 3], ["address", 2]])
    );

    let reason = json!({ "reason": "One phone" });
    for (member, voided) in groups[0]["orders"].as_array().unwrap().iter().zip([2, 1, 1]) {
        let path = format!("/v1/admin/buyers/{}/ban", member["buyer_id"].as_str().unwrap());
        assert_eq!(support.post(&path, &reason).await.ok()["voided"], voided);
    }
    bot.reserve("phone", code.clone()).await.refused(403, "banned");
    bot.act("/v1/offers/drop/codes").await.refused(403, "banned");
    for (order, status) in [(&paid, "paid"), (&unpaid, "cancelled")] {
        assert_eq!(support.get(&format!("/v1/admin/orders/{order}")).await.ok()["status"], status);
    }
    assert_eq!(support.get("/v1/admin/offers/drop/lookalikes").await.items().len(), 0);
    assert_eq!(app.close_draw("drop", "drawn").await["entries"], 1);

    let again =
        app.admin().post("/v1/admin/buyers/bot-1/ban", &json!({ "reason": "Again" })).await.ok();
    assert_eq!(
        json!([again["actor"], again["reason"], again["voided"]]),
        json!(["the-support", "One phone", 0])
    );
    support.post("/v1/admin/buyers/bot-1/unban", &json!({ "reason": "A family" })).await.ok();
    bot.buy("phone", code).await;
    let record = app.staff("auditor").all("/v1/audit/bans?limit=3").await;
    assert_eq!(
        json!([record.len(), record[0]["banned"], record[0]["reason"]]),
        json!([4, false, "A family"])
    );
    shop.assert_consistent().await;
}

#[tokio::test]
async fn the_worker_finishes_a_ban_whose_request_was_cut_short() {
    let (shop, app) = Shop::open();
    app.put_on_sale(offer("phone", 1)).await;
    let order = app.buyer("bot").buy("phone", json!({})).await;
    shop.sql("SELECT change_list('', '{bot}', '{}', 'the-support', 'A script')").unwrap();
    app.buyer("bot").until_status(&order, "cancelled").await;
    let last = app.events("phone").await.pop().unwrap();
    assert_eq!(
        json!([last["type"], last["actor"], last["data"]["reason"]]),
        json!(["order_voided", "the-support", "A script"])
    );
}
