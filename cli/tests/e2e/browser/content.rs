//! Amounts and text reach the page, and the export, as they were meant.

use reqwest::Method;
use serde_json::json;

use super::{Browser, only_order, stock_up};
use crate::harness::{Reply, Shop, offer, with};

#[tokio::test]
async fn no_amount_is_scaled_wrongly_from_the_form_to_the_page_to_the_export() {
    let (_shop, app) = Shop::open();
    let browser = Browser::start(&app.url).await;
    browser.open_console("admin").await;
    // Browsers give the Iraqi dinar no decimals; ISO 4217 gives it three.
    let prices = [
        ("JPY", "1500", "¥1,500", "1500"),
        ("KWD", "1.5", "KWD 1.500", "1.500"),
        ("IQD", "1.5", "IQD 1.500", "1.500"),
    ];

    for (currency, typed, shown, _) in prices {
        browser.visit("/console#/new-offer").await;
        let names = ["id", "title", "sku", "currency"].map(|name| (name, currency));
        browser.fill(&names).await;
        browser.fill(&[("stock", "5"), ("price", "1.5000")]).await;
        browser.press("save").await;
        browser.sees_fault("price", &format!("{currency} has")).await;
        browser.fill(&[("price", typed)]).await;
        browser.pick("starts_at", "2020-01-01T00:00").await;
        browser.press("save").await;
        browser.press("approve").await;
        browser.sees("h1", "Live").await;
        browser.sees(".facts", &format!("Price {shown} Starts")).await;
        let order = app.buyer(currency).reserve(currency, json!({})).await.expect(202);
        assert_eq!(order["total"], 1500);
        only_order(&app, currency).await;
    }

    browser.visit("/console#/orders").await;
    let rows = browser.export().await;
    for (currency, _, shown, exported) in prices {
        let row = rows.iter().find(|row| row["currency"] == currency).unwrap();
        assert_eq!((&*row["total"], &*row["total_decimal"]), ("1500", exported));
        browser.sign_in(&app, currency).await;
        browser.sees(".card", &format!("{currency} {shown} 20% claimed")).await;
        browser.press("orders").await;
        browser.sees(".line", &format!("{shown} × 1 {shown}")).await;
    }
    browser.finish().await;
}

#[tokio::test]
async fn a_script_for_a_title_and_a_formula_for_an_address_stay_text() {
    const TITLE: &str = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>";
    let (_shop, app) = Shop::open();
    stock_up(&app, with(offer("phone", 5), json!({"title": TITLE}))).await;
    let browser = Browser::start(&app.url).await;
    let shows_text = async |css: &str, text: &str| {
        browser.sees(css, text).await;
        assert_eq!(browser.count("main script, [onerror]").await, 0);
        assert_eq!(browser.run("return 'ran' in window").await, false);
    };

    browser.sign_in(&app, "ann").await;
    shows_text(".card", TITLE).await;
    browser.press("phone").await;
    shows_text("h1", TITLE).await;
    browser.fill(&[("name", "=1+1"), ("phone", "+1 555 0100"), ("address", "=1+1")]).await;
    browser.press("buy").await;
    shows_text(".line", TITLE).await;
    shows_text(".facts", "=1+1 · +1 555 0100 · =1+1").await;

    only_order(&app, "ann").await;
    browser.open_console("admin").await;
    for view in ["offers", "offers/phone", "audit/phone", "orders"] {
        browser.visit(&format!("/console#/{view}")).await;
        shows_text("main", TITLE).await;
    }
    shows_text("td", "=1+1").await;
    let order = &browser.export().await[0];
    assert_eq!(order["title"], TITLE);
    assert!(order.values().any(|cell| cell.contains("=1+1")), "{order:?}");
    assert!(!order.values().any(|cell| cell.starts_with(['=', '+'])), "{order:?}");
    browser.finish().await;
}

#[tokio::test]
async fn the_policy_is_enforced_and_these_tests_would_notice_a_violation() {
    let (_shop, app) = Shop::open();
    let browser = Browser::start(&app.url).await;

    for page in ["/", "/console"] {
        let reply = app.anyone().get(page).await;
        let policy = reply.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        assert_eq!(reply.header("cache-control"), "no-cache");
        let again = app.anyone().request(Method::GET, page);
        let again = Reply::to(again.header("if-none-match", reply.header("etag"))).await.unwrap();
        assert_eq!(again.status, 304);

        browser.visit(page).await;
        browser.until("document.querySelector('h1')?.innerText").await;
        assert!(browser.errors().await.is_empty());
        browser.run("document.body.setAttribute('style', 'display: none')").await;
        assert_eq!(browser.run("return document.body.checkVisibility()").await, true);
        assert_eq!(browser.errors().await[0]["source"], "security");
    }
}
