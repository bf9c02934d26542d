//! The size of list pages, and the memory that serving them takes.

use serde_json::{Value, json};

use crate::harness::*;

fn resident_mb(app: &Instance) -> u64 {
    let status = std::fs::read_to_string(format!(
        "/proc/{}/status",
        app.server.process.as_ref().unwrap().id()
    ));
    let status = status.unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS:")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() / 1024
}

fn ids(offers: &[Value]) -> Vec<&str> {
    offers.iter().map(|offer| offer["id"].as_str().unwrap()).collect()
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
async fn large_offers_come_in_short_pages_and_many_limits_take_little_memory() {
    let (_shop, app) = Shop::open();
    let variants: Vec<_> = (0..200)
        .map(|n| json!({ "sku": format!("v{n}"), "title": "𠮷".repeat(200), "stock": 1 }))
        .collect();
    let mut names: Vec<_> = (0..100).map(|n| format!("large-{n:03}")).collect();
    let large = json!({ "stock": null, "variants": variants, "starts_at": at(-60) });
    for name in &names {
        app.put_on_sale(with(offer(name, 1), large.clone())).await;
    }
    until("all are listed", async || {
        ids(&app.anyone().all("/v1/offers?limit=1000").await) == names
    })
    .await;

    let before = resident_mb(&app);
    for limit in 101..=170 {
        let page = app.anyone().get(&format!("/v1/offers?limit={limit}")).await;
        assert!(
            page.ok()["next"].is_string() && page.text.len() < 1_300_000,
            "{}",
            page.text.len()
        );
    }
    let after = resident_mb(&app);
    assert!(after < before + 100, "memory grew from {before} MB to {after} MB");

    names.reverse();
    assert!(app.admin().get("/v1/admin/offers?limit=1000").await.text.len() < 1_300_000);
    assert_eq!(ids(&app.admin().all("/v1/admin/offers?limit=1000").await), names);
}

#[tokio::test]
async fn a_page_of_small_offers_is_as_long_as_its_limit() {
    let (_shop, app) = Shop::open();
    let mut names: Vec<_> = (0..130).map(|n| format!("draft-{n:03}")).collect();
    let start = json!({ "starts_at": at(-60) });
    for name in &names {
        app.admin()
            .post("/v1/admin/offers", &with(offer(name, 1), start.clone()))
            .await
            .expect(201);
    }
    names.reverse();
    for limit in [64, 128, 129, 130, 1000] {
        let page = app.admin().get(&format!("/v1/admin/offers?limit={limit}")).await;
        assert_eq!(ids(&page.items()), names[..limit.min(130)]);
        assert_eq!(page.ok()["next"].is_null(), limit >= 130);
    }
}
