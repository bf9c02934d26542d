//! Long lists: what is loaded, what is true on a later page, and where a reader comes back to.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Browser, stock_up};
use crate::harness::{ALL_ROLES, Api, Receiver, Shop, at, offer, until, with};

/// Puts `count` offers of one sale on sale.
async fn fill_sale(app: &Api, sale: &str, count: usize, changes: Value) {
    let terms = |n| with(offer(&format!("{sale}-{n:03}"), 5), json!({"sale": sale}));
    join_all((0..count).map(|n| app.put_on_sale(with(terms(n), changes.clone())))).await;
}

#[tokio::test]
async fn the_storefront_reads_only_the_page_in_view_and_a_buyer_comes_back_to_it() {
    let (_shop, app) = Shop::open();
    fill_sale(&app, "now", 30, json!({})).await;
    fill_sale(&app, "later", 60, json!({"starts_at": at(1800)})).await;
    until("all are listed", async || app.anyone().all("/v1/offers?limit=200").await.len() == 90)
        .await;
    let browser = Browser::start(&app.url).await;
    browser.resize(360, 640).await;
    let note = "{ const real = fetch; window.reads = [];
        window.fetch = (url, request) => (reads.push(`${request?.cache} ${url}`), real(url, request)); }";
    browser.preload(note).await;
    browser.visit("/").await;

    browser.counts(".card[data-key^=now]", 24).await;
    let reads = "reads.filter((read) => read.includes('/v1/offers'))";
    let seen = browser.until(&format!("{reads}.length > 1 && [...new Set({reads})]")).await;
    assert_eq!(seen, json!(["no-store /v1/offers?sale=now&limit=24"]));

    browser.press("later").await;
    browser.sees(".card[data-key=later-000]", "Starts ").await;
    browser.press("next").await;
    browser.has_in_sight("[data-key=later-024]").await;
    for back in ["history.back()", "document.querySelector('.back').click()"] {
        browser.press("later-040").await;
        browser.sees(".product", "Starts in").await;
        browser.run(back).await;
        browser.has_in_sight("[data-key=later-040]").await;
    }
    browser.run("document.querySelector('[data-key=language]').click()").await;
    browser.sees("[aria-pressed=true]", "later · 即将开始").await;
    browser.has_in_sight("[data-key=later-040]").await;
    browser.run("scrollTo(0, 0)").await;
    browser.has_in_sight("[aria-pressed=true]").await;
    browser.finish().await;
}

#[tokio::test]
async fn the_console_lists_what_is_on_sale_first_and_keeps_each_round_on_one_page() {
    let (_shop, app) = Shop::open();
    fill_sale(&app, "today", 2, json!({})).await;
    for (sale, count, seconds) in [("near", 200, 1200), ("far", 60, 2400)] {
        fill_sale(&app, sale, count, json!({"starts_at": at(seconds)})).await;
    }
    for (id, seconds) in [("loose-last", 600), ("loose-first", 3000)] {
        app.put_on_sale(with(offer(id, 5), json!({"starts_at": at(seconds)}))).await;
    }
    let browser = Browser::start(&app.url).await;
    browser.open_console("admin").await;

    browser.counts(".group:first-child tr[data-key^=today]", 2).await;
    browser.counts("tr[data-key^=far]", 60).await;
    browser.press("next").await;
    browser.counts("tr[data-key^=near]", 200).await;
    browser.has_in_sight(".group h2").await;
    browser.click("tr[data-key=near-100] a").await;
    browser.sees(".tiles", "Available 5").await;
    browser.run("history.back()").await;
    browser.has_in_sight("tr[data-key=near-100] a").await;
    browser.press("next").await;
    browser.counts("tr[data-key=loose-last]", 1).await;
    browser.finish().await;
}

#[tokio::test]
async fn a_refund_leaves_a_later_page_and_is_never_asked_for_twice() {
    let (_shop, app) = Shop::open();
    stock_up(&app, offer("phone", 60)).await;
    let orders = join_all((0..52).map(async |n| {
        let order = app.buyer(&format!("buyer-{n}")).buy("phone", json!({})).await;
        app.pay(&order, &format!("first-{n}")).await.ok();
        app.pay(&order, &format!("second-{n}")).await.ok();
        order
    }))
    .await;
    let browser = Browser::start(&app.url).await;
    browser.open_console("payments").await;
    browser.visit("/console#/refunds").await;
    browser.press("next").await;
    browser.counts("tbody tr", 2).await;
    browser.press("refund").await;
    browser.fill(&[("refund_id", "back-1")]).await;
    browser.confirm().await;
    browser.counts("tbody tr", 1).await;

    // The shop reports the same refund while the dialog is open.
    browser.visit(&format!("/console#/orders/{}", orders[0])).await;
    browser.click("tr[data-key=first-0] [data-key=refund]").await;
    browser.fill(&[("refund_id", "back-2"), ("quantity", "1")]).await;
    let refund = json!({"refund_id": "back-2", "payment_id": "first-0"});
    app.staff("payments").post(&format!("/v1/orders/{}/refunds", orders[0]), &refund).await.ok();
    browser.confirm().await;
    browser.counts("tr[data-key=back-2]", 1).await;
    assert_eq!(app.units("phone").await, [9, 0, 51]);
    browser.finish().await;
}

#[tokio::test]
async fn a_failing_webhook_is_listed_as_failed_and_no_row_moves_under_the_pointer() {
    let mut shop = Shop::new();
    Receiver::of(&mut shop).await.answer_with(500);
    let app = shop.serve(ALL_ROLES);
    stock_up(&app, offer("phone", 5)).await;
    let first = app.buyer("ann").buy("phone", json!({})).await;
    let browser = Browser::start(&app.url).await;
    browser.open_console("admin").await;
    browser.visit("/console#/webhooks?status=failed").await;
    browser.sees("tbody tr", "Failing").await;

    browser.visit("/console#/webhooks").await;
    browser.sees("tbody tr", &first).await;
    browser.point_at("[data-key=redeliver]").await;
    let second = app.buyer("bo").buy("phone", json!({})).await;
    browser.sees("[data-key=show-changes]", "The list has changed").await;
    browser.sees("tbody tr:first-child", &first).await;
    browser.point_at("h1").await;
    browser.sees("tbody tr:first-child", &second).await;
    browser.finish().await;
}

#[tokio::test]
async fn an_unreadable_order_is_named_and_the_totals_say_why_they_are_missing() {
    let (shop, app) = Shop::open();
    stock_up(&app, offer("phone", 5)).await;
    let damaged = app.buyer("ann").buy("phone", json!({})).await;
    app.pay(&damaged, "p").await.ok();
    let sound = app.buyer("bo").buy("phone", json!({})).await;
    drop(app);
    shop.sql(r#"SET session_replication_role = replica; UPDATE blocks SET data = '{"x":1}' WHERE data ->> 'payment_id' = 'p'"#).unwrap();
    let app = shop.serve("query-api");
    let browser = Browser::start(&app.url).await;
    browser.open_console("auditor").await;

    browser.visit("/console#/orders").await;
    browser.sees(".bad", &format!("cannot be read, so the log needs an audit: {damaged}")).await;
    browser.sees("tbody", &sound).await;
    browser.visit("/console#/audit/phone").await;
    browser.sees(".columns .panel", "Totals This cannot be worked out from a damaged log").await;
    browser.finish().await;
}
