//! The console says whether webhooks are being sent, and resumes them.

use serde_json::json;

use super::{Browser, stock_up};
use crate::harness::{ALL_ROLES, Receiver, Shop, offer};

#[tokio::test]
async fn the_page_says_that_webhooks_are_off_gone_or_paused_and_an_admin_resumes_them() {
    let mut shop = Shop::new();
    let app = shop.serve(ALL_ROLES);
    let browser = Browser::start(&app.url).await;
    browser.open_console("admin").await;
    browser.visit("/console#/webhooks").await;
    browser.sees(".receiver", "Webhooks are off").await;

    let receiver = Receiver::of(&mut shop).await;
    receiver.answer_with(410);
    let _sender = shop.serve("worker");
    browser.sees(".receiver", "Webhooks are on, for order.").await;
    stock_up(&app, offer("phone", 5)).await;
    app.buyer("ann").buy("phone", json!({})).await;
    browser.sees(".receiver", "answered 410 Gone").await;

    receiver.answer_with(200);
    browser.press("resume").await;
    browser.sees(".receiver", "Webhooks are on").await;
    receiver.wait_for(1, "order.created").await;

    shop.sql("UPDATE webhook_receivers SET paused_until = '2090-01-01T02:00:00Z'").unwrap();
    browser.sees(".receiver", "paused until Jan 1, 2090, 10:00:00").await;
    browser.press("resume").await;
    browser.sees(".receiver", "Webhooks are on").await;
    browser.finish().await;
}
