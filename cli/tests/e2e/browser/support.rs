//! Support finds an order, reads its history and puts it right.

use reqwest::Method;
use serde_json::{Value, json};

use super::{Browser, stock_up};
use crate::harness::{Api, Shop, at, offer, with};

async fn order_of(app: &Api, id: &str) -> Value {
    app.admin().get(&format!("/v1/admin/orders/{id}")).await.ok()
}

async fn support_at(app: &Api, view: &str) -> Browser {
    let browser = Browser::start(&app.url).await;
    browser.open_console("support").await;
    browser.visit(&format!("/console#/{view}")).await;
    browser
}

impl Browser {
    async fn lists_orders(&self, ids: &[&str]) {
        let rows = "[...document.querySelectorAll('tbody tr')].map((row) => row.dataset.key)";
        self.until(&format!("{rows}.join() === {:?}", ids.join(","))).await;
    }
}

#[tokio::test]
async fn support_finds_orders_newest_first_by_sale_payment_and_time() {
    let (_shop, app) = Shop::open();
    stock_up(&app, with(offer("phone", 5), json!({"sale": "10 am"}))).await;
    stock_up(&app, offer("watch", 5)).await;
    let first = app.buyer("ann").buy("phone", json!({})).await;
    let second = app.buyer("bo").buy("watch", json!({})).await;
    let third = app.buyer("cy").buy("phone", json!({})).await;
    app.pay(&second, "pay-bo").await.ok();
    let browser = support_at(&app, "orders").await;
    browser.lists_orders(&[&third, &second, &first]).await;
    browser.counts("nav :is([href='#/refunds'], [href='#/ledger'], [href='#/audit'])", 0).await;

    browser.fill(&[("sale", "10 am")]).await;
    browser.press("search").await;
    browser.lists_orders(&[&third, &first]).await;
    browser.pick("sale", "").await;
    browser.fill(&[("payment_id", "pay-bo")]).await;
    browser.press("search").await;
    browser.lists_orders(&[&second]).await;

    let time = order_of(&app, &second).await["reserved_at"].as_str().unwrap().to_owned();
    browser.visit(&format!("/console#/orders?from={time}")).await;
    browser.lists_orders(&[&third, &second]).await;
    browser.pick("to", "2020-01-01T10:00").await;
    browser.press("search").await;
    browser.sees(".bad", "The end must be after the start.").await;
    browser.pick("from", "").await;
    browser.press("search").await;
    browser.sees("main", "No orders match.").await;
    browser.finish().await;
}

#[tokio::test]
async fn support_corrects_an_address_extends_the_time_and_voids_knowing_what_is_due() {
    let (_shop, app) = Shop::open();
    stock_up(&app, offer("phone", 5)).await;
    let address = json!({"name": "Ann", "place": {"street": "1 Old Road"}, "floor": 3});
    let metadata = json!({"gift": true});
    let order =
        app.buyer("ann").buy("phone", json!({"address": address, "metadata": metadata})).await;
    app.buyer("ann").until_status(&order, "awaiting_payment").await;
    let browser = support_at(&app, &format!("orders/{order}")).await;

    // The buyer changes another part while the dialog is open.
    browser.press("correct-address").await;
    browser.holds("part-3", "1 Old Road").await;
    browser.fill(&[("part-3", "2 <b>New</b> Road")]).await;
    let renamed = with(address, json!({"name": "Ann Lee"}));
    let path = format!("/v1/orders/{order}/details");
    app.buyer("ann").send(Method::PATCH, &path, &json!({"address": renamed})).await.ok();
    browser.confirm().await;
    browser.sees(".facts", "2 <b>New</b> Road").await;
    let corrected = with(renamed, json!({"place": {"street": "2 <b>New</b> Road"}}));
    let details = json!({"address": corrected, "metadata": metadata});
    assert_eq!(order_of(&app, &order).await["details"], details);

    browser.press("extend").await;
    for (time, fault) in [("2020-01-01T10:00", "later than"), ("2090-01-01T10:00", "30 days")] {
        browser.pick("expires_at", time).await;
        browser.press("confirm").await;
        browser.sees_fault("expires_at", fault).await;
    }
    // The browser's clock is eight hours ahead of UTC.
    let day = at(3 * 86_400)[..10].to_owned();
    browser.pick("expires_at", &format!("{day}T18:00")).await;
    browser.confirm().await;
    browser.sees("tr", "Time to pay extended").await;
    let deadline = order_of(&app, &order).await["expires_at"].to_string();
    assert!(deadline.contains(&format!("{day}T10:00:00")), "{deadline}");

    // The payment arrives while the dialog says that nothing is due.
    browser.press("void").await;
    browser.sees("dialog", "Nothing becomes due for refund.").await;
    browser.fill(&[("reason", "A mistaken price")]).await;
    app.pay(&order, "pay-1").await.ok();
    browser.press("confirm").await;
    browser.sees("dialog .bad", "The order has just changed").await;
    browser.sees("dialog", "CN¥1,999.00 of payment pay-1 becomes due for refund.").await;
    assert_eq!(order_of(&app, &order).await["status"], "paid");
    browser.confirm().await;
    browser.sees("h1", "Cancelled").await;
    browser.sees(".facts", "Voided because A mistaken price").await;
    browser.sees("tr[data-key=pay-1]", "The order was voided").await;
    browser.counts("[data-key=refund], [data-key=void]", 0).await;
    assert_eq!(app.units("phone").await, [5, 0, 0]);
    browser.finish().await;
}

#[tokio::test]
async fn support_sees_an_entrys_ticket_and_place_and_cancels_it() {
    let (_shop, app) = Shop::open();
    stock_up(&app, with(offer("phone", 1), json!({"waiting_list": true}))).await;
    app.buyer("ann").buy("phone", json!({})).await;
    let entry = app.buyer("bo").join("phone", json!({})).await;
    app.pay(&entry, "too-soon").await.ok();
    let browser = support_at(&app, "orders?status=waiting").await;
    browser.lists_orders(&[&entry]).await;

    browser.click("tbody a.code").await;
    let ticket = order_of(&app, &entry).await["ticket"].as_str().unwrap().to_owned();
    browser.sees(".facts", &format!("Ticket {ticket} Place in line 1")).await;
    browser.sees("td", "The entry had not won").await;
    browser.sees("td", "Entry made").await;
    browser.counts("[data-key=extend]", 0).await;
    browser.press("cancel").await;
    browser.sees("dialog", "loses its place").await;
    browser.confirm().await;
    browser.sees("h1", "Cancelled").await;

    let named = "return import('/assets/console/en.js').then(({ en }) => en.eventType)";
    let words = browser.run(named).await;
    for event_type in seckill_domain::EventType::ALL {
        assert!(words[event_type.name()].is_string(), "{event_type:?} has no words");
    }
    browser.finish().await;
}
