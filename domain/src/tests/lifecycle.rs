use super::*;
use crate::Command::{Approve, Close, Pause, Resume};

#[test]
fn status_follows_the_switches_the_clock_and_the_stock() {
    given_draft(json!({}))
        .has_status(OfferStatus::Draft)
        .and(admin(Approve))
        .has_status(OfferStatus::Upcoming)
        .at(OPENS)
        .has_status(OfferStatus::Live)
        .and(reserve("ann"))
        .has_status(OfferStatus::SoldOut)
        .and(admin(Pause))
        .has_status(OfferStatus::Paused)
        .at(ENDS)
        .has_status(OfferStatus::Ended);
}

#[test]
fn each_switch_is_safe_to_repeat() {
    let switches = [
        (Approve, OfferApproved),
        (Pause, OfferPaused),
        (Resume, OfferResumed),
        (Close, OfferClosed),
    ];
    switches.into_iter().fold(given_draft(json!({})), |story, (command, event)| {
        story.when(admin(command.clone())).then(event).when(admin(command)).then_nothing()
    });
}

#[test]
fn a_pause_stops_buying_until_it_is_resumed() {
    let paused = one_unit().and(admin(Pause)).when(reserve("ann")).then_refused(Refusal::Paused);
    paused.and(admin(Resume)).when(reserve("ann")).then(OrderReserved);
}

#[test]
fn closing_is_for_good() {
    let closed = one_unit().and(admin(Close)).when(reserve("ann")).then_refused(Refusal::Ended);
    let closed = closed.when(admin(Resume)).then_told("closed");
    closed.when(edit(|edit| edit.ends_at = Some(second(9000)))).then_told("closed");
    given_draft(json!({})).and(admin(Close)).when(admin(Approve)).then_told("closed");
}

#[test]
fn a_draft_cannot_be_paused() {
    given_draft(json!({})).when(admin(Pause)).then_told("draft");
}

#[test]
fn stock_never_goes_below_what_is_held_and_sold() {
    let story =
        given(json!({ "stock": 5 })).and(reserve("ann")).and(pay("ann", "p")).and(reserve("bo"));
    story
        .when(restock(1))
        .then_told("2 held or sold")
        .when(restock(2))
        .then(OfferEdited)
        .has_units(0, 1, 1);
}

#[test]
fn an_edit_that_changes_nothing_records_nothing() {
    one_unit().when(restock(1)).then_nothing();
}

#[test]
fn currency_and_skus_freeze_at_approval() {
    let (currency, sku) =
        (edit(|edit| edit.currency = Some(parse("eur"))), edit(|edit| edit.sku = Some(parse("Q"))));
    given_draft(json!({})).and(currency.clone()).and(sku.clone());
    one_unit().when(currency).then_told("currency").when(sku).then_told("SKUs");
}

#[test]
fn variants_are_replaced_in_a_draft_and_changed_by_name_afterwards() {
    let variant = |sku: &str| {
        let variant =
            VariantEdit { sku: parse(sku), title: Some(parse("Size")), stock: Stock::new(10).ok() };
        edit(|edit| edit.variants = Some(vec![variant]))
    };
    given_draft(sizes(1)).and(variant("XL")).has_units(10, 0, 0);
    let approved = given(sizes(1)).and(variant("M")).has_units(11, 0, 0);
    approved.and(variant("XL")).has_units(21, 0, 0).when(restock(5)).then_told("per variant");
}

#[test]
fn bad_terms_are_refused_with_every_field_named() {
    let bad = json!({ "ends_at": second(OPENS), "price": 1u64 << 52, "per_buyer_limit": 2, "currency": "ABC",
                      "payment_window_seconds": 0, "stock": null });
    let Err(Refusal::Invalid(faults)) = terms(bad).validate() else { panic!("accepted") };
    let fields: Vec<_> = faults.iter().map(|fault| fault.field.as_str()).collect();
    assert_eq!(fields, ["ends_at", "currency", "price", "payment_window_seconds", "stock"]);
    let twice = json!({ "sku": "S", "title": "Small", "stock": 1 });
    assert!(terms(json!({ "stock": null, "variants": [twice, twice] })).validate().is_err());
    one_unit().when(edit(|edit| edit.ends_at = Some(second(1)))).then_told("ends_at");
}

#[test]
fn an_offer_settles_one_payment_window_after_its_end_and_is_then_final() {
    let story = given(json!({ "stock": 3 })).and(reserve("ann")).and(pay("ann", "p"));
    assert_eq!(story.offer.next_due(), Some(second(ENDS + WINDOW)));
    let story = story
        .at(ENDS + WINDOW - 1)
        .worker_records(&[])
        .at(ENDS + WINDOW)
        .worker_records(&[OfferSettled]);
    assert_eq!(
        story.events.last().unwrap().change,
        Change::Offer(OfferChange::Settled(Settlement { sold: 1, unsold: 2 }))
    );
    assert_eq!(story.offer.next_due(), None);
    story.when(restock(9)).then_told("settled").when(admin(Close)).then_nothing();
}

#[test]
fn a_closed_offer_settles_from_its_closing_but_not_while_anything_is_held() {
    let story = one_unit()
        .and(hold("ann"))
        .and(edit(|edit| edit.payment_window_seconds = Some(1)))
        .and(admin(Close));
    story
        .at(OPENS + 2)
        .worker_records(&[])
        .at(OPENS + WINDOW)
        .worker_records(&[OrderExpired, OfferSettled]);
}

#[test]
fn a_draft_never_settles() {
    given_draft(json!({})).at(ENDS * 2).worker_records(&[]);
}

#[test]
fn a_sku_or_sale_that_starts_or_ends_with_a_space_is_refused() {
    let twins = json!([{ "sku": "T-M", "title": "M", "stock": 1 }, { "sku": "T-M ", "title": "M", "stock": 1 }]);
    for (changes, field) in [
        (json!({ "stock": null, "variants": twins }), "variants: \"T-M \""),
        (json!({ "sku": "\u{3000}P" }), "sku"),
        (json!({ "sale": "10am\u{feff}" }), "sale"),
    ] {
        assert!(terms(changes).validate().unwrap_err().to_string().starts_with(field));
    }
    one_unit().when(edit(|edit| edit.sale = Some(Some(parse("10am "))))).then_told("space");
}

#[test]
fn an_edit_is_refused_if_a_field_is_not_as_its_sender_expects() {
    let restock_from = |seen, stock| {
        let expected = Edit { stock: Stock::new(seen).ok(), ..Edit::default() };
        edit(|edit| {
            (edit.stock, edit.expected) = (Stock::new(stock).ok(), Some(Box::new(expected)))
        })
    };
    one_unit()
        .and(edit(|edit| edit.title = Some(parse("Another field"))))
        .and(restock_from(1, 5))
        .when(restock_from(1, 5))
        .then_nothing()
        .when(restock_from(1, 3))
        .then_refused(Refusal::EditConflict { fields: vec!["stock".to_owned()] });
}

#[test]
fn a_size_can_be_added_after_approval_and_only_a_draft_discarded() {
    let large = || {
        let size =
            VariantEdit { sku: parse("L"), title: Some(parse("Large")), stock: Stock::new(2).ok() };
        edit(|edit| edit.variants = Some(vec![size]))
    };
    let story = given(sizes(2))
        .and(reserve_size("ann", "M", 1))
        .and(large())
        .and(reserve_size("bo", "L", 2));
    assert_eq!(story.has_units(3, 3, 0).audit().err(), None);
    one_unit()
        .when(large())
        .then_told("either stock or variants")
        .when(admin(Command::Discard))
        .then_told("Only a draft");
    let discarded = given_draft(json!({}))
        .and(admin(Command::Discard))
        .when(admin(Command::Discard))
        .then_nothing();
    discarded
        .when(admin(Command::Approve))
        .then_told("discarded")
        .when(restock(2))
        .then_told("discarded");
}
