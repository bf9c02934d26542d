//! Signing in and paying: the shop's pages under `serve`, and pretend ones under `dev`.

use std::process::Command;

use axum::{
    Router,
    extract::{Path, RawQuery},
    response::Redirect,
    routing::get,
};
use nix::sys::signal::Signal;
use seckill::local::{Server, free_port};
use serde_json::json;
use tempfile::TempDir;

use super::{ADDRESS, Browser, only_order, stock_up};
use crate::harness::{ALL_ROLES, Api, BINARY, Shop, offer, serve_on_loopback, token};

fn return_url(RawQuery(query): RawQuery) -> String {
    url::form_urlencoded::parse(query.unwrap().as_bytes()).next().unwrap().1.into()
}

/// A shop that signs everyone in as `ann`, and whose payments go through at once.
async fn shop_pages() -> String {
    let log_in = async |query: RawQuery| {
        let token = token(&json!({"sub": "ann", "exp": 4_000_000_000u64}));
        Redirect::to(&format!("{}#token={token}", return_url(query)))
    };
    let pay = async |Path(order): Path<String>, query: RawQuery| {
        let back = return_url(query);
        let (storefront, _) = back.split_once("/#").unwrap();
        Api::new(storefront.into()).pay(&order, "from-the-shop").await.ok();
        Redirect::to(&back)
    };
    serve_on_loopback(Router::new().route("/login", get(log_in)).route("/pay/{id}", get(pay))).await
}

#[tokio::test]
async fn serve_hands_over_to_the_shops_login_and_payment_pages() {
    let pages = shop_pages().await;
    let mut shop = Shop::new();
    shop.set("SECKILL_LOGIN_URL", &format!("{pages}/login?next={{return_url}}"));
    shop.set("SECKILL_PAYMENT_URL", &format!("{pages}/pay/{{order_id}}?next={{return_url}}"));
    let app = shop.serve(ALL_ROLES);
    stock_up(&app, offer("phone", 5)).await;
    let browser = Browser::start(&app.url).await;

    browser.visit("/#/offers/phone").await;
    browser.click(".buy [data-key=sign-in]").await;
    browser.fill(&ADDRESS).await;
    assert_eq!(browser.address().await, format!("{}/#/offers/phone", app.url));

    browser.press("buy").await;
    browser.press("pay").await;
    browser.sees("h1", "Paid. Thank you!").await;
    assert_eq!(app.units("phone").await, [4, 0, 1]);
    browser.finish().await;
}

#[tokio::test]
async fn serve_has_no_guest_login_and_no_pretend_payment() {
    let (_shop, app) = Shop::open();
    stock_up(&app, offer("phone", 5)).await;
    let order = app.buyer("ann").buy("phone", json!({})).await;

    app.anyone().act("/dev/login").await.refused(404, "not_found");
    app.buyer("ann").act(&format!("/dev/orders/{order}/pay")).await.refused(404, "not_found");
    for script in ["dev/pretend.js", "dev%2Fpretend.js", "shop%2F..%2Fdev/pretend.js"] {
        app.anyone().get(&format!("/assets/{script}")).await.refused(404, "not_found");
    }

    let browser = Browser::start(&app.url).await;
    browser.visit("/#/offers/phone").await;
    browser.sees(".buy", "To sign in, open this page from the shop.").await;
    assert_eq!(browser.count("[data-key=guest-login]").await, 0);
    browser.sign_in(&app, "ann").await;
    browser.visit(&format!("/#/orders/{order}")).await;
    browser.sees(".outcome", "Pay for this order in the shop.").await;
    assert_eq!(browser.count("[data-key=pretend-pay]").await, 0);
    browser.finish().await;
}

#[tokio::test]
async fn a_token_that_has_expired_or_is_refused_signs_the_buyer_out() {
    let (_shop, app) = Shop::open();
    let browser = Browser::start(&app.url).await;

    let expired = token(&json!({"sub": "ann", "exp": 1_000_000_000}));
    browser.visit(&format!("/#token={expired}")).await;
    browser.sees("#notices", "Your sign-in has expired.").await;
    browser.sign_in(&app, "ann").await;
    assert_eq!(browser.count("#notices *").await, 0);

    let badly_signed = app.buyer("bo").bearer.unwrap() + "AAAA";
    browser.visit(&format!("/#token={badly_signed}")).await;
    browser.press("orders").await;
    browser.sees("#notices", "Your sign-in has expired.").await;
    browser.sees("main", "Sign in to see your orders.").await;
    browser.finish().await;
}

#[tokio::test]
async fn the_storefront_knows_a_buyer_by_the_claim_that_the_shop_has_chosen() {
    let mut shop = Shop::new();
    let app = shop.set("SECKILL_JWT_BUYER_CLAIM", "uid").serve(ALL_ROLES);
    stock_up(&app, offer("phone", 5)).await;
    let browser = Browser::start(&app.url).await;

    let ann = token(&json!({"sub": "ann@example.com", "uid": "u-17", "exp": 4_000_000_000u64}));
    browser.visit(&format!("/#token={ann}")).await;
    browser.sees("#header", "Signed in as u-17").await;
    browser.press("phone").await;
    browser.fill(&ADDRESS).await;
    browser.press("buy").await;
    browser.sees(".facts", only_order(&app, "u-17").await["id"].as_str().unwrap()).await;
    browser.finish().await;
}

#[tokio::test]
async fn under_dev_a_guest_buys_from_the_demo_sale_and_pretends_to_pay() {
    let (dir, port) = (TempDir::new().unwrap(), free_port().unwrap());
    let mut command = Command::new(BINARY);
    command.args(["dev", "--dir"]).arg(dir.path());
    command.env("SECKILL_LISTEN", format!("127.0.0.1:{port}"));
    let mut dev = Server::of(command, &dir.path().join("dev"), port, Signal::SIGTERM);
    dev.start().unwrap();
    let browser = Browser::start(&format!("http://127.0.0.1:{port}")).await;

    browser.visit("/").await;
    browser.press("guest-login").await;
    browser.sees("#header", "Signed in as guest-").await;
    browser.sees(".card", "手机 Phone").await;
    browser.inspect("demo-front").await;
    browser.click(".card:has([src$='phone.svg'])").await;
    browser.until("document.querySelector('.product [src$=\"phone.svg\"]')?.naturalWidth").await;
    browser.fill(&ADDRESS).await;
    browser.sees(".destination", "1 Example Street").await;
    browser.inspect("demo-offer").await;
    browser.press("buy").await;
    browser.press("pretend-pay").await;
    browser.sees("h1", "Paid. Thank you!").await;
    browser.finish().await;
}
