//! A draw as the console shows it, from its first entry to its closing.

use serde_json::json;

use super::{Browser, stock_up, terms_of};
use crate::harness::{ALL_ROLES, Beacon, Shop, at, offer, with};

#[tokio::test]
async fn an_admin_hands_in_the_round_that_a_draw_is_waiting_for() {
    let mut shop = Shop::new();
    let beacon = Beacon::of(&mut shop).await;
    let app = shop.set("SECKILL_DRAND_URL", "off").serve(ALL_ROLES);
    let draw = json!({"draw": {"at": at(600), "randomness": "drand"}});
    stock_up(&app, with(offer("drop", 1), draw)).await;
    for buyer in ["ann", "bo", "cy"] {
        app.buyer(buyer).join("drop", json!({})).await;
    }
    let closed = app.close_draw("drop", "closed").await;
    let round = closed["beacon"]["round"].as_u64().unwrap();
    let browser = Browser::in_console(&app, "admin", "edit-offer/drop").await;
    browser.sees(".field:has([name=draw]:disabled)", "the draw is final").await;
    browser.fill(&[("title", "Drop")]).await;
    browser.press("save").await;
    browser.sees(".facts", "Status Entries closed Entries 3 Waiting now 3").await;
    browser.sees(".facts", closed["digest"].as_str().unwrap()).await;

    browser.sees(".warn", &format!("waiting for its beacon. Round {round} was due")).await;
    browser.inspect("console-draw").await;
    browser.press("hand-in").await;
    browser.fill(&[("signature", &beacon.signature(round - 1))]).await;
    browser.press("confirm").await;
    browser.sees_fault("signature", &format!("not the signature of round {round}.")).await;
    browser.inspect("console-hand-in").await;
    browser.fill(&[("signature", &beacon.signature(round))]).await;
    browser.confirm().await;
    browser.sees(".facts", "Status Drawn Entries 3 Waiting now 2").await;
    let drawn = app.until_draw_is("drop", "drawn").await;
    browser.sees(".facts", drawn["randomness"].as_str().unwrap()).await;
    browser.finish().await;
}

#[tokio::test]
async fn pausing_and_closing_say_first_what_they_do_to_the_line() {
    let (_shop, app) = Shop::open();
    stock_up(&app, with(offer("drop", 1), json!({"draw": {"at": at(600)}}))).await;
    let entry = app.buyer("ann").join("drop", json!({})).await;
    let browser = Browser::in_console(&app, "admin", "offers/drop").await;
    browser.sees(".facts", "Status Taking entries Entries 1").await;

    browser.press("pause").await;
    browser.sees("dialog .warn", "A pause holds the awards").await;
    assert_eq!(terms_of(&app, "drop").await["status"], "live");
    browser.confirm().await;
    browser.sees("h1", "Paused").await;
    browser.press("close").await;
    browser.sees("dialog .warn", "still waiting loses. Waiting now: 1.").await;
    browser.sees("dialog .warn", "is called off").await;
    browser.confirm().await;
    browser.sees(".facts", "Status Called off").await;
    app.buyer("ann").until_status(&entry, "lost").await;
    browser.finish().await;
}
