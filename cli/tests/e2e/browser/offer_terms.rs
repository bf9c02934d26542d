//! An offer's draw, audience and note in the console, and edits that collide.

use serde_json::{Value, json};

use super::{Browser, shoes, stock_up, terms_of};
use crate::harness::{Shop, at, offer, with};

/// In UTC, to the minute.
fn minute(time: &Value) -> &str {
    &time.as_str().unwrap()[..16]
}

#[tokio::test]
async fn a_draw_an_audience_and_a_note_are_saved_as_typed_and_copied_to_another_day() {
    let (_shop, app) = Shop::open();
    let browser = Browser::in_console(&app, "admin", "new-offer").await;
    browser.fill(&[("id", "drop"), ("title", "Drop"), ("sku", "D"), ("currency", "EUR")]).await;
    browser.fill(&[("price", "90"), ("stock", "5"), ("payment_grace_seconds", "30")]).await;
    browser.fill(&[("note", "Ask <b>Ann</b>"), ("list", "members")]).await;
    browser.pick("starts_at", "2090-01-01T10:00").await;
    browser.pick("ends_at", "2090-01-01T12:00").await;
    browser.pick("randomness", "drand").await;
    browser.pick("draw", "2090-01-01T13:00").await;
    browser.click("[name=waiting_list]").await;
    let claims =
        [("tier", "string", "gold\ntrue"), ("human", "boolean", "yes"), ("age", "number", "18")];
    for (row, (name, kind, text)) in claims.into_iter().enumerate() {
        browser.press("add-claim").await;
        for (part, value) in [("name", name), ("kind", kind), ("text", text)] {
            browser.pick(&format!("claim-{row}-{part}"), value).await;
        }
    }
    browser.reload().await;
    browser.press("save").await;
    browser.sees(".warn", "The list “members” is empty or does not exist").await;
    browser.press("accept").await;
    browser.press("save").await;
    browser.sees_fault("claim-1-text", "“yes” is neither true nor false.").await;
    browser.pick("claim-1-text", "true").await;
    browser.save_despite_warning().await;
    browser.sees_fault("draw", "Entries must close after the start and before the end.").await;
    browser.pick("draw", "2090-01-01T11:00").await;
    browser.save_despite_warning().await;

    browser.sees(".facts", "Note Ask <b>Ann</b>").await;
    browser.sees(".facts", r#"tier: "gold" or "true""#).await;
    browser.sees(".warn", "The list “members” is empty").await;
    let saved = terms_of(&app, "drop").await;
    let claims = json!({"tier": ["gold", "true"], "human": [true], "age": [18]});
    assert_eq!(saved["audience"], json!({"claims": claims, "list": "members"}));
    assert_eq!(saved["waiting_list"], true);
    assert_eq!(saved["payment_grace_seconds"], 30);
    assert_eq!(saved["draw"]["randomness"], "drand");
    assert_eq!(minute(&saved["draw"]["at"]), "2090-01-01T03:00");
    app.admin().post("/v1/admin/lists/members", &json!({"add": ["ann"]})).await.ok();
    browser.stops_seeing(".warn", "is empty").await;

    browser.press("copy").await;
    browser.fill(&[("sale", "Again")]).await;
    browser.sees("dialog li", "Entries close: Jan 2, 2090, 11:00:00").await;
    browser.confirm().await;
    let copy = &app.admin().all("/v1/admin/offers?sale=Again").await[0];
    assert_eq!(minute(&copy["draw"]["at"]), "2090-01-02T03:00");
    for name in ["audience", "note", "waiting_list", "payment_grace_seconds"] {
        assert_eq!(copy[name], saved[name], "{name}");
    }

    // Terms that were left alone are not sent, so a colleague's change to them stands.
    browser.visit("/console#/edit-offer/drop").await;
    browser.pick("note", "").await;
    let theirs = json!({"audience": {"list": "staff"}, "draw": null});
    app.admin().edit("drop", theirs).await.ok();
    browser.press("save").await;
    browser.sees(".facts", "On the list “staff”").await;
    let edited = terms_of(&app, "drop").await;
    assert!(edited["note"].is_null() && edited["draw"].is_null(), "{edited}");
    browser.finish().await;
}

impl Browser {
    async fn save_despite_warning(&self) {
        self.press("save").await;
        self.press("accept").await;
        self.press("save").await;
    }
}

#[tokio::test]
async fn a_colliding_edit_shows_the_colleagues_value_and_keeps_the_typing() {
    let (_shop, app) = Shop::open();
    stock_up(&app, shoes()).await;
    let browser = Browser::in_console(&app, "admin", "edit-offer/shoes").await;
    browser.fill(&[("price", "15"), ("title", "Boots")]).await;
    browser.sees(".field:has([name=currency][readonly])", "cannot change after approval").await;
    browser.press("add-variant").await;
    browser.fill(&[("new-1-title", "EU 43"), ("new-1-sku", "S-42"), ("new-1-stock", "3")]).await;
    browser.press("save").await;
    browser.sees(".bad", "Two sizes have the SKU S-42.").await;
    browser.fill(&[("new-1-sku", "S-43")]).await;

    // The colleague saves while the request is on its way, so only the server can notice.
    let stall = "if (request.method === 'PATCH' && !window.release)
        await new Promise((go) => (window.release = go));
        return send();";
    browser.meddle_with("/shoes", stall).await;
    browser.press("save").await;
    browser.until("'release' in window").await;
    app.admin().edit("shoes", json!({"price": 500})).await.ok();
    browser.release().await;
    browser.sees_fault("price", "It is now: CN¥5.00").await;
    browser.holds("price", "15").await;
    assert_eq!(terms_of(&app, "shoes").await["title"], "Shoes");
    browser.press("save").await;
    browser.sees("h1", "Boots").await;
    browser.sees(".facts", "Price CN¥15.00").await;
    browser.sees("tr[data-key=S-43]", "EU 43 S-43 3").await;

    browser.press("restock").await;
    browser.fill(&[("stock-1", "20")]).await;
    app.admin().edit("shoes", json!({"variants": [{"sku": "S-41", "stock": 8}]})).await.ok();
    browser.press("confirm").await;
    browser.sees("dialog .bad", "“EU 41 · Stock” meanwhile. It is now: 8").await;
    assert_eq!(app.units("shoes").await, [16, 0, 0]);
    browser.confirm().await;
    assert_eq!(app.units("shoes").await, [28, 0, 0]);

    browser.press("edit").await;
    browser.fill(&[("title", "Mine")]).await;
    app.admin().edit("shoes", json!({"title": "Theirs"})).await.ok();
    browser.reload().await;
    browser.holds("title", "Mine").await;
    browser.press("save").await;
    browser.sees_fault("title", "It is now: Theirs").await;
    browser.finish().await;
}

#[tokio::test]
async fn a_draft_is_found_by_part_of_its_name_changes_its_kind_of_stock_and_is_discarded() {
    let (_shop, app) = Shop::open();
    for terms in [offer("phone", 5), shoes()] {
        app.admin().post("/v1/admin/offers", &terms).await.expect(201);
    }
    let browser = Browser::in_console(&app, "admin", "offers").await;
    browser.counts("tbody tr", 2).await;
    browser.fill(&[("q", "128 gb")]).await;
    browser.press("search").await;
    browser.counts("tbody tr", 1).await;
    browser.click("tr[data-key=phone] a").await;

    browser.press("edit").await;
    browser.press("add-variant").await;
    browser.fill(&[("new-1-title", "Red"), ("new-1-sku", "P-R"), ("new-1-stock", "2")]).await;
    browser.press("save").await;
    browser.sees("tr[data-key=P-R]", "Red P-R 2").await;
    browser.press("edit").await;
    browser.press("remove-variant").await;
    browser.fill(&[("stock", "9")]).await;
    browser.press("save").await;
    browser.sees(".tiles", "Available 9").await;

    browser.press("discard").await;
    browser.confirm().await;
    browser.sees("tr[data-key=shoes]", "Draft").await;
    assert_eq!(browser.count("tbody tr").await, 1);
    browser.visit("/console#/offers/phone").await;
    browser.sees("h1", "Discarded").await;
    assert_eq!(browser.count("[data-key=edit], [data-key=approve]").await, 0);
    browser.finish().await;
}

#[tokio::test]
async fn a_round_moves_with_its_draw_once_even_if_the_answer_is_lost() {
    let (_shop, app) = Shop::open();
    let [start, close, end] = [10, 11, 12].map(|hour| format!("2090-01-01T{hour}:00:00+08:00"));
    let round = json!({"sale": "Round", "starts_at": start, "ends_at": end, "draw": {"at": close}});
    for id in ["drop", "other"] {
        app.put_on_sale(with(offer(id, 1), round.clone())).await;
    }
    let browser = Browser::in_console(&app, "admin", "offers").await;
    browser.press("reschedule-sale").await;
    browser.pick("starts_at", "2090-01-01T15:00").await;
    app.admin().edit("other", json!({"starts_at": "2090-01-01T09:00:00+08:00"})).await.ok();
    let lose = "const answer = await send(); if (tries.length === 1) throw 'lost'; return answer;";
    browser.meddle_with("/reschedule", lose).await;
    browser.press("confirm").await;
    browser.sees("dialog .bad", "It is safe to try again.").await;
    browser.press("confirm").await;
    browser.sees("dialog .bad", "Its start was changed to Jan 1, 2090, 09:00:00").await;

    let moved = terms_of(&app, "drop").await;
    let times = [&moved["starts_at"], &moved["draw"]["at"], &moved["ends_at"]].map(minute);
    assert_eq!(times, ["2090-01-01T07:00", "2090-01-01T08:00", "2090-01-01T09:00"]);
    assert_eq!(minute(&terms_of(&app, "other").await["starts_at"]), "2090-01-01T01:00");
    browser.finish().await;
}

#[tokio::test]
async fn an_open_draw_keeps_its_kind_and_can_still_be_moved() {
    let (_shop, app) = Shop::open();
    let terms = json!({"draw": {"at": at(600)}, "ends_at": "2090-06-01T00:00:00Z"});
    stock_up(&app, with(offer("drop", 1), terms)).await;
    let browser = Browser::in_console(&app, "admin", "edit-offer/drop").await;
    browser.sees(".field:has([name=randomness]:disabled)", "The offer has opened").await;
    browser.pick("draw", "2090-01-01T10:00").await;
    browser.press("save").await;
    browser.sees(".facts", "Jan 1, 2090, 10:00:00 · Draw by this server").await;
    browser.press("reschedule").await;
    browser.pick("draw", "2090-01-02T10:00").await;
    browser.confirm().await;
    assert_eq!(minute(&terms_of(&app, "drop").await["draw"]["at"]), "2090-01-02T02:00");
    browser.finish().await;
}
