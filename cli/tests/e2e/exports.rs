//! Exports, as a spreadsheet opens them.

use std::process::Command;

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn libreoffice_opens_an_export_with_its_text_its_numbers_and_a_column_for_each_address_field()
{
    let (shop, app) = Shop::open();
    app.put_on_sale(with(offer("phone", 5), json!({ "sku": "00731", "title": "=1+1" }))).await;
    let buyer = app.buyer("1234567890123456789");
    let body = format!(
        r#"{{"order_code":"{}","address":{{"line":"Tower B; -1 floor","city":"\u4e0a\u6d77","geo":{{"zip":"00100"}}}}}}"#,
        buyer.code("phone").await
    );
    Reply::to(buyer.request(Method::POST, "/v1/offers/phone/reservations").body(body))
        .await
        .unwrap()
        .expect(202);
    app.buyer("bo").buy("phone", json!({ "address": { "phone": "+8613800001234" } })).await;

    let csv = app.staff("fulfilment").get("/v1/admin/orders?format=csv").await.text;
    assert!(csv.contains(r#"""line"":""Tower B; -1 floor"",""city"":""上海"""#), "{csv}");
    let download = async |role| {
        let answer = app
            .staff(role)
            .request(Method::GET, "/v1/admin/orders?format=xlsx")
            .send()
            .await
            .unwrap();
        shop.file(&format!("{role}.xlsx"), answer.bytes().await.unwrap())
    };
    let files = [download("fulfilment").await, download("payments").await];
    // Text cells come out in quotes, and numbers without.
    let mut office = Command::new("soffice");
    office.arg(format!("-env:UserInstallation=file://{}", shop.path("office").display()));
    office.args([
        "--headless",
        "--convert-to",
        "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,true",
        "--outdir",
    ]);
    office.arg(shop.path("opened")).args(files);
    assert_eq!(Output::of(office).await.code, 0);
    let opened = |role| std::fs::read_to_string(shop.path(&format!("opened/{role}.csv"))).unwrap();
    let sheet = opened("fulfilment");
    for cells in [
        r#""address.city","address.geo.zip","address.line","address.phone""#,
        r#""1234567890123456789","00731","=1+1",,1,"CNY",1999.00,1999.00,"awaiting_payment""#,
        r#""上海","00100","Tower B; -1 floor","#,
        r#",,,"+8613800001234""#,
    ] {
        assert!(sheet.contains(cells), "no {cells} in {sheet}");
    }
    assert!(opened("payments").contains("00731") && !opened("payments").contains("address"));
}
