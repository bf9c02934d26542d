//! Lookalikes, bans, buyer lists, and voiding an offer's orders.

use serde_json::json;

use super::{Browser, stock_up};
use crate::harness::{Api, Shop, offer};

async fn is_banned(app: &Api, buyer: &str) -> bool {
    app.admin().get(&format!("/v1/admin/buyers/{buyer}/ban")).await.ok()["banned"] == true
}

#[tokio::test]
async fn support_bans_a_ring_of_lookalikes_and_lifts_one_ban() {
    let (_shop, app) = Shop::open();
    stock_up(&app, offer("phone", 9)).await;
    for buyer in ["one", "two", "three", "<b>/4"] {
        app.buyer(buyer).buy("phone", json!({"address": {"phone": "555 0100"}})).await;
    }
    app.buyer("fan").buy("phone", json!({"address": {"phone": "555 0199"}})).await;
    let browser = Browser::in_console(&app, "support", "offers/phone").await;
    browser.press("lookalikes").await;
    browser.sees(".panel", "Same phone: 555 0100 4 buyers").await;
    browser.press("ban-ticked").await;
    browser.sees("#announcement", "Tick the buyers to ban first.").await;
    browser.click("tbody input").await;
    browser.press("ban-ticked").await;
    browser.fill(&[("reason", "A script")]).await;
    browser.confirm().await;
    browser.sees(".panel", "3 buyers").await;
    assert_eq!([is_banned(&app, "one").await, is_banned(&app, "two").await], [true, false]);

    // All three are on their way before any is answered, and one of them is lost.
    let meddle = "if (tries.length < 3) await new Promise((go) => (window.held ??= []).push(go));
        window.held.forEach((go) => go());
        if (url.includes('/two/') && tries.length === 3) throw 'lost';
        return send();";
    browser.meddle_with("/ban", meddle).await;
    browser.press("ban-group").await;
    browser.fill(&[("reason", "One ring")]).await;
    browser.press("confirm").await;
    browser.sees("dialog .bad", "two: The server did not answer.").await;
    browser.sees("dialog label:has(progress)", "2 of 3").await;
    browser.inspect("console-ban").await;
    browser.confirm().await;
    browser.sees("#announcement", "Buyers banned: 3. Orders and entries voided: 3.").await;
    assert_eq!(browser.run("return tries.length").await, 4);
    browser.sees("main", "No two buyers gave").await;
    assert_eq!(app.units("phone").await, [8, 1, 0]);

    browser.click("nav [href='#/buyers']").await;
    browser.counts("tbody tr", 4).await;
    assert_eq!(browser.count("[data-key=lists]").await, 0);
    browser.fill(&[("buyer", "<b>/4")]).await;
    browser.press("search").await;
    browser.sees("[data-key=found]", "<b>/4 Status Banned Reason One ring Actor the-support").await;
    browser.press("unban").await;
    browser.fill(&[("reason", "A mistake")]).await;
    browser.confirm().await;
    browser.sees("[data-key=found]", "Not banned").await;
    browser.sees("tbody tr", "A mistake").await;
    browser.press("ban").await;
    browser.fill(&[("reason", "No mistake")]).await;
    browser.confirm().await;
    assert!(is_banned(&app, "%3Cb%3E%2F4").await);
    browser.finish().await;
}

#[tokio::test]
async fn an_admin_pastes_more_ids_than_one_call_takes_and_removes_some() {
    let (_shop, app) = Shop::open();
    let browser = Browser::in_console(&app, "admin", "buyers").await;
    browser.press("lists").await;
    browser.press("new-list").await;
    browser.fill(&[("name", "members"), ("ids", "ann@shop.example")]).await;
    browser.press("confirm").await;
    browser.sees("dialog .bad", "not their e-mail addresses").await;
    browser.pick("ids", "ann, bo").await;
    browser.press("confirm").await;
    browser.sees("dialog .warn", "“ann, bo” will be taken as one id.").await;
    let ids = String::from_iter((0..10_001).map(|number| format!("{number:05}\n")));
    browser.pick("ids", &format!("{ids}\n 00000 ")).await;
    browser.confirm().await;
    browser.sees("#announcement", "Added: 10,001.").await;
    browser.sees("[data-key=size]", "10,001").await;
    browser.counts("tbody tr", 50).await;

    browser.press("remove-ids").await;
    browser.pick("ids", "00000\nnobody").await;
    browser.confirm().await;
    browser.sees("#announcement", "Removed: 1. Not on the list: 1.").await;
    browser.press("dismiss-announcement").await;
    browser.sees("tbody tr:first-child", "00001").await;
    browser.press("next").await;
    browser.sees("tbody tr:first-child", "00051").await;
    browser.click(".back").await;
    browser.sees("tr[data-key=members]", "10,000").await;
    browser.finish().await;
}

#[tokio::test]
async fn the_orders_at_a_wrong_price_are_counted_before_they_are_voided() {
    let (_shop, app) = Shop::open();
    stock_up(&app, offer("phone", 5)).await;
    let paid = app.buyer("ann").buy("phone", json!({})).await;
    app.pay(&paid, "pay-1").await.ok();
    app.buyer("bo").buy("phone", json!({})).await;
    app.admin().edit("phone", json!({"price": 999_900})).await.ok();
    app.buyer("cy").buy("phone", json!({})).await;
    let browser = Browser::in_console(&app, "admin", "offers/phone").await;

    browser.press("void-all").await;
    browser.sees("dialog .warn", "Pause the offer first.").await;
    browser.fill(&[("unit_price", "19"), ("reason", "Wrong price")]).await;
    browser.press("count").await;
    browser.sees("dialog .bad", "No order or entry matches.").await;
    browser.fill(&[("unit_price", "1999")]).await;
    browser.click("[name=include_paid]").await;
    browser.press("count").await;
    let counts = "Unpaid orders 1 Paid orders 1 Becomes due for refund CN¥1,999.00";
    browser.sees("dialog .facts", counts).await;
    browser.inspect("console-void-counts").await;
    assert_eq!(app.units("phone").await, [2, 2, 1]);
    browser.confirm().await;
    browser.sees("#announcement", "Orders and entries voided: 2.").await;
    assert_eq!(app.units("phone").await, [4, 1, 0]);
    browser.finish().await;
}
