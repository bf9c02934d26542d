//! Finance records refunds, reads the ledger and reconciles a sale.

use std::collections::HashMap;

use reqwest::Method;
use serde_json::{Value, json};

use super::{Browser, stock_up};
use crate::harness::{Api, Shop, offer, with};

async fn report(app: &Api, order: &str, route: &str, body: Value) {
    app.admin().post(&format!("/v1/orders/{order}/{route}"), &body).await.ok();
}

async fn console(app: &Api, role: &str, view: &str) -> Browser {
    let browser = Browser::start(&app.url).await;
    browser.open_console(role).await;
    browser.visit(&format!("/console#/{view}")).await;
    browser
}

#[tokio::test]
async fn a_partial_refund_restocks_some_units_and_a_reported_one_gets_its_units_later() {
    let (_shop, app) = Shop::open();
    stock_up(&app, with(offer("mug", 5), json!({"price": 1000, "per_buyer_limit": 3}))).await;
    let order = app.buyer("ann").buy("mug", json!({"quantity": 3})).await;
    let payment = json!({"payment_id": "pay", "amount": 3000, "currency": "CNY"});
    report(&app, &order, "payments", payment).await;
    let early = json!({"refund_id": "early", "payment_id": "unseen"});
    app.admin().post(&format!("/v1/orders/{order}/refunds"), &early).await.expect(202);
    let browser = console(&app, "payments", &format!("orders/{order}")).await;
    browser.sees("tr[data-key=early]", "unseen The whole payment").await;

    browser.press("refund").await;
    browser.holds("amount", "30.00").await;
    browser.fill(&[("refund_id", "back-1"), ("quantity", "1")]).await;
    for (amount, fault) in [("30.01", "Only 30.00 CNY of this"), ("0", "It must be more than 0.")] {
        browser.fill(&[("amount", amount)]).await;
        browser.press("confirm").await;
        browser.sees_fault("amount", fault).await;
    }
    browser.fill(&[("amount", "9.5")]).await;
    browser.confirm().await;
    browser.sees("tr[data-key=back-1]", "pay CN¥9.50 1").await;
    browser.sees("tr[data-key=pay]", "Applied CN¥30.00 CN¥20.50").await;
    assert_eq!(app.units("mug").await, [3, 0, 2]);

    report(&app, &order, "refunds", json!({"refund_id": "back-2", "payment_id": "pay"})).await;
    browser.press("put-back").await;
    browser.fill(&[("quantity", "3")]).await;
    browser.press("confirm").await;
    browser.sees_fault("quantity", "at most 2").await;
    browser.fill(&[("quantity", "1")]).await;
    browser.confirm().await;
    browser.sees("tr[data-key=back-2]", "pay CN¥20.50 1").await;
    browser.counts("[data-key=put-back], [data-key=refund]", 0).await;
    assert_eq!(app.units("mug").await, [4, 0, 1]);
    browser.finish().await;
}

/// A sold-out sale with a return of 100.00, a double payment of which 999.00 has gone back, and
/// 5.00 in a wrong currency.
async fn untidy_sale(app: &Api) {
    stock_up(app, with(offer("phone", 2), json!({"sale": "Ann's 10/10"}))).await;
    let ann = app.buyer("ann").buy("phone", json!({})).await;
    let bo = app.buyer("bo").buy("phone", json!({})).await;
    app.pay(&ann, "good").await.ok();
    app.pay(&ann, "double").await.ok();
    let euros = json!({"payment_id": "euros", "amount": 500, "currency": "EUR"});
    report(app, &bo, "payments", euros).await;
    for (id, payment, amount) in [("return", "good", 10_000), ("bounce", "double", 99_900)] {
        let refund = json!({"refund_id": id, "payment_id": payment, "amount": amount});
        report(app, &ann, "refunds", refund).await;
    }
}

#[tokio::test]
async fn refunds_due_and_the_ledger_show_and_export_the_right_payment_and_amount() {
    let (_shop, app) = Shop::open();
    untidy_sale(&app).await;
    let browser = console(&app, "payments", "refunds").await;
    browser.sees(".due", "Payments to refund: 2. Still due: CN¥1,000.00 + €5.00.").await;
    browser.sees("tbody tr:first-child", "CN¥1,000.00 of CN¥1,999.00").await;

    browser.fill(&[("buyer", "ann")]).await;
    browser.press("export-csv").await;
    let file = browser.downloaded("refunds-due.csv").await;
    let rows: Vec<HashMap<String, String>> =
        csv::Reader::from_reader(file.as_bytes()).deserialize().map(Result::unwrap).collect();
    let due = Vec::from_iter(rows.iter().map(|row| (&*row["payment_id"], &*row["refund_due"])));
    assert_eq!(due, [("double", "100000")]);
    browser.sees(".due", "Payments to refund: 1. Still due: CN¥1,000.00.").await;
    browser.press("refund").await;
    browser.holds("amount", "1000.00").await;
    browser.fill(&[("refund_id", "rest")]).await;
    browser.confirm().await;
    browser.sees("main", "No refunds are due.").await;

    browser.click("nav [href='#/ledger']").await;
    browser.counts("tbody tr", 6).await;
    browser.sees("tbody tr:first-child", "double Refund: rest").await;
    browser.sees("tbody tr:first-child", "−CN¥1,000.00").await;
    browser.fill(&[("payment_id", "good")]).await;
    browser.press("search").await;
    browser.counts("tbody tr", 2).await;
    browser.press("export").await;
    assert!(browser.downloaded_bytes("ledger.xlsx").await.starts_with(b"PK"));
    browser.finish().await;
}

#[tokio::test]
async fn a_sales_report_and_its_offers_totals_keep_returns_apart_from_bounced_payments() {
    let (_shop, app) = Shop::open();
    untidy_sale(&app).await;
    let browser = console(&app, "auditor", "reports?sale=none").await;
    browser.sees(".bad", "No sale is named “none”.").await;
    let sees_totals = async || {
        for figures in [
            "Units sold 1 of 2 Sell-through 50% Time to sell out 1 min",
            "Paid CN¥1,899.00 Returns CN¥100.00 Bounced payments CN¥999.00 Refunds due CN¥1,000.00",
            "Paid €0.00 Returns €0.00 Bounced payments €0.00 Refunds due €5.00",
        ] {
            browser.sees(".facts", figures).await;
        }
    };

    browser.click("tbody a").await;
    sees_totals().await;
    browser.sees("pre", r"seckill audit checkpoint --sale 'Ann'\''s 10/10'").await;
    browser.click("tr[data-key=phone] a").await;
    browser.sees(".notice", "The log is sound.").await;
    sees_totals().await;
    browser.finish().await;
}

#[tokio::test]
async fn an_erasure_names_its_buyer_or_its_offer() {
    let (shop, app) = Shop::open();
    stock_up(&app, offer("phone", 5)).await;
    // The worker makes such a record days after an offer settles.
    shop.sql(
        "INSERT INTO erasures (stream, actor, orders) SELECT min(stream), 'worker', 7 FROM blocks",
    )
    .unwrap();
    let erase = app.admin().request(Method::DELETE, "/v1/admin/buyers/ann/personal-data");
    assert_eq!(erase.send().await.unwrap().status(), 200);
    let browser = console(&app, "auditor", "audit").await;
    browser.press("erasures").await;
    browser.sees("tbody tr", "ann Buyer").await;
    browser.sees("tbody tr", "phone Offer").await;
    browser.finish().await;
}
