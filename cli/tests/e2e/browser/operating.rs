//! An operator's paths through the console.

use fantoccini::key::Key;
use serde_json::json;

use super::{Browser, only_order, stock_up};
use crate::harness::{ALL_ROLES, Api, Receiver, Shop, key, offer, until, with};

#[tokio::test]
async fn an_operator_takes_a_new_offer_through_to_its_audit() {
    let (_shop, app) = Shop::open();
    create_sell_and_audit(&app, Browser::start(&app.url).await).await;
}

#[tokio::test]
async fn an_operator_takes_a_new_offer_through_to_its_audit_in_firefox() {
    let (_shop, app) = Shop::open();
    create_sell_and_audit(&app, Browser::firefox(&app.url).await).await;
}

async fn create_sell_and_audit(app: &Api, browser: Browser) {
    browser.visit("/console").await;
    browser.fill(&[("key", "not a key")]).await;
    browser.press("sign-in").await;
    browser.sees_fault("key", "That is not a staff key.").await;
    browser.fill(&[("key", &key("admin"))]).await;
    browser.press("sign-in").await;

    browser.press("new").await;
    browser.fill(&[("id", "phone"), ("title", "Phone"), ("sku", "P-128"), ("stock", "2")]).await;
    browser.fill(&[("currency", "cny"), ("price", "1999")]).await;
    browser.pick("starts_at", "2090-01-01T10:00").await;
    browser.pick("ends_at", "2090-01-01T09:00").await;
    browser.press("save").await;
    browser.sees_fault("ends_at", "The end must be after the start.").await;
    browser.pick("ends_at", "2090-01-01T12:00").await;
    browser.press("save").await;
    browser.sees("h1", "Phone Draft").await;
    let draft = app.admin().get("/v1/admin/offers/phone").await.ok();
    assert!(draft["starts_at"].as_str().unwrap().starts_with("2090-01-01T02:00:00"), "{draft}");

    browser.press("approve").await;
    browser.sees("h1", "Upcoming").await;
    browser.press("reschedule").await;
    browser.pick("starts_at", "2020-01-01T10:00").await;
    browser.confirm().await;
    browser.sees("h1", "Live").await;

    let order = app.buyer("ann").buy("phone", json!({})).await;
    app.pay(&order, "pay-1").await.ok();
    app.buyer("bo").buy("phone", json!({"hold": true})).await;
    browser.sees(".tiles", "Available 0 Held 1 Sold 1").await;
    assert_eq!(browser.count(".chart [aria-label='0 available, 1 held, 1 sold']").await, 1);

    browser.press("restock").await;
    browser.fill(&[("stock", "1")]).await;
    browser.press("confirm").await;
    browser.sees_fault("stock", "P-128 has 2 held or sold").await;
    browser.fill(&[("stock", "7")]).await;
    browser.confirm().await;
    browser.press("pause").await;
    browser.sees("h1", "Paused").await;
    assert_eq!(app.units("phone").await, [5, 1, 1]);

    browser.press("audit").await;
    browser.sees(".notice", "The log is sound.").await;
    browser.sees(".facts", "Units sold 1 of 7").await;
    browser.sees(".facts", "Paid CN¥1,999.00").await;
    browser.sees(".moment", "offer paused by the-admin").await;
    assert_eq!(browser.count("tbody tr").await, app.events("phone").await.len());
    browser.tab_to("[type=range]").await;
    browser.keys(&Key::Home).await;
    browser.sees(".moment", "Draft Available 2 Held 0 Sold 0").await;
    browser.click("tr[data-key='4'] button").await;
    browser.sees(".moment", "order reserved by buyer:ann").await;
    browser.sees(".moment", "Available 1 Held 1 Sold 0").await;
    browser.pick("at", "2089-01-01T00:00").await;
    browser.press("go").await;
    browser.sees(".moment", "Available 5 Held 1 Sold 1").await;
    browser.finish().await;
}

#[tokio::test]
async fn an_operator_edits_variants_and_switches_a_whole_sale() {
    let (_shop, app) = Shop::open();
    let sizes = ["S", "M"].map(|size| json!({"sku": size, "title": size, "stock": 3}));
    let shirt = with(offer("shirt", 0), json!({"stock": null, "variants": sizes}));
    for terms in [shirt, offer("phone", 5)] {
        let terms = with(terms, json!({"sale": "10 am"}));
        app.admin().post("/v1/admin/offers", &terms).await.expect(201);
    }
    let browser = Browser::start(&app.url).await;
    browser.open_console("admin").await;

    browser.press("approve-sale").await;
    browser.confirm().await;
    browser.sees(".notice", "done for 2 of 2 offers").await;
    browser.press("reschedule-sale").await;
    browser.pick("starts_at", "2090-01-01T10:00").await;
    browser.pick("ends_at", "2090-01-01T12:00").await;
    browser.confirm().await;
    browser.sees("tr[data-key=phone]", "to Jan 1, 2090, 12:00:00").await;

    browser.click("tr[data-key=shirt] a").await;
    browser.press("restock").await;
    browser.fill(&[("stock-1", "8")]).await;
    browser.confirm().await;
    browser.sees("tr[data-key=M]", "M M 8").await;

    // Saving the form leaves alone what a colleague changed meanwhile.
    browser.press("edit").await;
    browser.fill(&[("title", "Linen shirt")]).await;
    app.admin().edit("shirt", json!({"price": 500})).await.ok();
    browser.press("save").await;
    browser.sees("h1", "Linen shirt").await;
    browser.sees(".facts", "Price CN¥5.00").await;
    assert_eq!(app.units("shirt").await, [11, 0, 0]);
    browser.finish().await;
}

#[tokio::test]
async fn each_role_sees_its_own_part_and_payments_records_a_refund() {
    let (_shop, app) = Shop::open();
    stock_up(&app, offer("phone", 5)).await;
    let address = json!({"address": {"street": "1 Example Street"}});
    let order = app.buyer("ann").buy("phone", address).await;
    app.buyer("bo").buy("phone", json!({})).await;
    app.pay(&order, "first").await.ok();
    app.pay(&order, "second").await.ok();
    only_order(&app, "ann").await;
    only_order(&app, "bo").await;
    let browser = Browser::start(&app.url).await;

    for (role, menu, sees_addresses) in [
        ("fulfilment", "Offers,Orders", true),
        ("auditor", "Offers,Orders,Refunds due,Ledger,Reports,Audit", false),
        ("payments", "Offers,Orders,Refunds due,Ledger,Reports", false),
    ] {
        browser.open_console(role).await;
        let links = "return [...document.querySelectorAll('nav a')].map((a) => a.text).join()";
        assert_eq!(browser.run(links).await, menu);
        browser.click("tr[data-key=phone] a").await;
        browser.sees(".tiles", "Sold 1").await;
        assert_eq!(browser.count(".heading .button").await, 0);

        browser.press("orders").await;
        browser.sees("td", "bo").await;
        browser.fill(&[("buyer", "ann")]).await;
        browser.press("search").await;
        browser.until("document.querySelectorAll('tbody tr').length === 1").await;
        browser.click("tbody a.code").await;
        browser.sees("td", "The order was already paid").await;
        let page = browser.run("return document.body.innerText").await.to_string();
        assert_eq!(page.contains("1 Example Street"), sees_addresses, "{role}");
        assert_eq!(page.contains("Record refund"), role == "payments", "{role}");
    }

    browser.click("nav [href='#/refunds']").await;
    browser.sees("h1", "Refunds due").await;
    browser.press("refund").await;
    browser.fill(&[("refund_id", "back-1")]).await;
    browser.confirm().await;
    browser.sees("main", "No refunds are due.").await;
    let order = only_order(&app, "ann").await;
    assert_eq!(order["status"], "paid");
    assert_eq!(order["payments"][1]["refund_id"], "back-1");
    browser.finish().await;
}

#[tokio::test]
async fn an_operator_sees_a_webhook_fail_and_sends_it_again() {
    let mut shop = Shop::new();
    let receiver = Receiver::of(&mut shop).await;
    receiver.answer_with(500);
    let app = shop.serve(ALL_ROLES);
    stock_up(&app, offer("phone", 5)).await;
    app.buyer("ann").buy("phone", json!({})).await;
    let browser = Browser::start(&app.url).await;
    browser.open_console("admin").await;

    browser.click("nav [href='#/webhooks']").await;
    browser.sees("td", "order.created").await;
    browser.sees("td", "HTTP 500").await;
    receiver.answer_with(200);
    browser.press("redeliver").await;
    browser.sees("dialog", "order.created").await;
    browser.confirm().await;
    browser.sees(".badge", "Delivered").await;

    // Nothing but the button sends a delivered webhook again.
    let before = receiver.all().len();
    browser.press("redeliver").await;
    browser.confirm().await;
    until("it arrives again", async || receiver.all().len() > before).await;
    browser.finish().await;
}

#[tokio::test]
async fn the_audit_page_names_an_event_that_was_altered() {
    let (shop, app) = Shop::open();
    stock_up(&app, offer("phone", 5)).await;
    app.buyer("ann").buy("phone", json!({"hold": true})).await;
    let browser = Browser::start(&app.url).await;
    browser.open_console("auditor").await;
    browser.click("nav [href='#/audit']").await;
    browser.click("a[href='#/audit/phone']").await;
    browser.sees(".notice", "The log is sound.").await;

    shop.sql("SET session_replication_role = replica; UPDATE blocks SET actor = 'someone' WHERE version = 2").unwrap();
    browser.press("verify").await;
    browser.sees(".notice", "The log is not sound. Event 2:").await;
    browser.finish().await;
}

#[tokio::test]
async fn an_operator_creates_variants_pages_through_orders_cancels_one_and_closes() {
    let (_shop, app) = Shop::open();
    let browser = Browser::start(&app.url).await;
    browser.open_console("admin").await;
    browser.press("new").await;
    browser.fill(&[("id", "shirt"), ("title", "Shirt"), ("sku", "T"), ("currency", "EUR")]).await;
    browser.press("add-variant").await;
    browser.fill(&[("new-1-title", "Small"), ("new-1-sku", "T-S"), ("new-1-stock", "60")]).await;
    browser.fill(&[("price", "19.9")]).await;
    browser.pick("starts_at", "2020-01-01T00:00").await;
    browser.press("save").await;
    browser.press("approve").await;
    browser.sees("h1", "Live").await;
    browser.sees("tr[data-key=T-S]", "Small T-S 60").await;

    for buyer in 0..51 {
        app.buyer(&format!("buyer-{buyer}")).buy("shirt", json!({})).await;
    }
    only_order(&app, "buyer-50").await;
    browser.press("orders").await;
    browser.counts("tbody a.code", 50).await;
    browser.press("next").await;
    browser.counts("tbody a.code", 1).await;
    browser.press("previous").await;
    browser.counts("tbody a.code", 50).await;
    assert_eq!(browser.export().await.len(), 51);

    browser.click("tbody a.code").await;
    browser.press("cancel").await;
    browser.confirm().await;
    browser.sees("h1", "Cancelled").await;
    browser.click(".facts a").await;
    browser.press("close").await;
    browser.confirm().await;
    browser.sees("h1", "Closed").await;
    assert_eq!(app.units("shirt").await, [10, 50, 0]);
    browser.finish().await;
}
