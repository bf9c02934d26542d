//! A buyer corrects an order's address, and follows its refunds.

use serde_json::json;

use super::{ADDRESS, Browser, entering::raffle, stock_up};
use crate::harness::{Shop, offer};

#[tokio::test]
async fn a_buyer_corrects_the_address_until_the_order_is_paid() {
    let (_shop, app) = Shop::open();
    stock_up(&app, raffle(1, "local")).await;
    let ann = app.buyer("ann");
    let address = json!({"name": "<b>Ann</b>", "city": "Oldtown", "street": "2 Wrong Way"});
    let entry = ann.join("phone", json!({"address": address, "metadata": {"gift": true}})).await;
    let browser = Browser::at_order(&app, "ann", &entry).await;

    browser.press("change-address").await;
    browser.holds("name", "<b>Ann</b>").await;
    browser.holds("address", "Oldtown · 2 Wrong Way").await;
    browser.press("confirm").await;
    browser.sees_fault("phone", "Fill this in.").await;
    browser.inspect("change-address").await;
    browser.fill(&ADDRESS).await;
    browser.confirm().await;
    browser.sees(".facts", "Test Buyer · 555 0100 · 1 Example Street").await;

    app.close_draw("phone", "drawn").await;
    browser.reload().await;
    browser.sees("h1", "You won!").await;
    browser.press("change-address").await;
    browser.fill(&[("address", "3 Right Road")]).await;
    browser.confirm().await;
    browser.sees(".facts", "3 Right Road").await;

    browser.press("change-address").await;
    browser.fill(&[("address", "4 Late Lane")]).await;
    app.pay(&entry, "pay-1").await.ok();
    browser.press("confirm").await;
    browser.sees("dialog .notice", "no longer possible").await;
    browser.counts("[data-key=change-address]", 0).await;
    let address = json!({"name": "Test Buyer", "phone": "555 0100", "address": "3 Right Road"});
    let details = ann.get(&format!("/v1/orders/{entry}/details")).await.ok();
    assert_eq!(details, json!({"address": address, "metadata": {"gift": true}}));
    browser.finish().await;
}

#[tokio::test]
async fn a_buyer_is_told_of_a_partial_refund_a_voided_order_and_a_payment_without_a_win() {
    let (_shop, app) = Shop::open();
    stock_up(&app, offer("watch", 1)).await;
    stock_up(&app, raffle(1, "local")).await;
    let order = app.buyer("ann").buy("watch", json!({})).await;
    let entry = app.buyer("ann").join("phone", json!({})).await;
    app.pay(&order, "pay-1").await.ok();
    app.pay(&entry, "pay-2").await.ok();
    let refund = json!({"refund_id": "refund-1", "payment_id": "pay-1", "amount": 50_000});
    app.staff("payments").post(&format!("/v1/orders/{order}/refunds"), &refund).await.ok();
    let browser = Browser::at_order(&app, "ann", &order).await;

    browser.sees("h1", "Paid. Thank you!").await;
    browser.sees(".notice", "500.00 of your payment of").await;
    let reason = json!({"reason": "A mistaken price"});
    app.admin().post(&format!("/v1/orders/{order}/void"), &reason).await.ok();
    browser.sees(".notice", "The shop cancelled this order, and will refund").await;
    browser.inspect("order-voided").await;
    browser.visit(&format!("/#/orders/{entry}")).await;
    browser.sees(".notice", "was for an entry that had not won").await;
    browser.finish().await;
}
