//! Importing a file in the console.

use serde_json::json;

use super::{Browser, terms_of};
use crate::harness::Shop;

const HEADER: &str = "商品编码,商品名称,秒杀价,库存,开始时间,结束时间,供应商";

async fn check(browser: &Browser, price: &str) {
    let file = format!("{HEADER}\n007,Tea,{price},5,2100-01-02 10:00,2100-01-02 12:00,Acme");
    browser
        .until(&format!(
            "(() => {{
                const [picker, drop] = [document.querySelector('[name=file]'), new DataTransfer()];
                drop.items.add(new File([{}], 'offers.csv'));
                picker.files = drop.files;
                return picker.dispatchEvent(new Event('input', {{ bubbles: true }}));
            }})()",
            json!(file)
        ))
        .await;
    browser.press("check-file").await;
}

#[tokio::test]
async fn a_merchandiser_imports_a_file_and_corrects_it() {
    let (_shop, app) = Shop::open();
    let browser = Browser::start(&app.url).await;
    browser.open_console("admin").await;
    browser.click("nav a[href='#/import']").await;
    browser.pick("time_zone", "Asia/Shanghai").await;
    check(&browser, "0").await;
    browser.sees(".import-plan", "the column currency is missing").await;

    browser.click("summary").await;
    browser.pick("set", "currency=CNY").await;
    check(&browser, "0").await;
    browser.sees(".import-plan", "The price of 007 is 0").await;
    browser.sees(".import-plan", "供应商").await;
    browser.inspect("console-import").await;
    assert_eq!(app.admin().all("/v1/admin/offers?limit=100").await.len(), 0);
    browser.press("apply-import").await;
    browser.sees(".import-plan", "Drafts created: 1").await;
    let created = app.admin().all("/v1/admin/offers?limit=100").await.remove(0);
    assert_eq!(created["starts_at"], "2100-01-02T02:00:00Z");
    let id = created["id"].as_str().unwrap();

    browser.click("[name=update]").await;
    check(&browser, "19.90").await;
    browser.sees(".import-plan tbody", "19.90").await;
    browser.inspect("console-import-changes").await;
    app.admin().edit(id, json!({"price": 500})).await.ok();
    browser.press("apply-import").await;
    browser.sees(".import-plan .bad", "Tea").await;
    assert_eq!(terms_of(&app, id).await["price"], 500);

    check(&browser, "19.90").await;
    browser.sees(".import-plan tbody", "5.00").await;
    browser.press("apply-import").await;
    browser.sees(".import-plan", "Offers changed: 1").await;
    assert_eq!(terms_of(&app, id).await["price"], 1990);
    browser.finish().await;
}
