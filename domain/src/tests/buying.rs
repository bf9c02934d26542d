use super::*;

#[test]
fn the_last_unit_goes_to_one_buyer() {
    one_unit()
        .when(reserve("ann"))
        .then(OrderReserved)
        .has_units(0, 1, 0)
        .when(reserve("bo"))
        .then_refused(Refusal::SoldOut);
}

#[test]
fn the_window_includes_its_start_and_not_its_end() {
    let code = || Ask(Actor::Buyer(buyer("ann")), Command::IssueCode(buyer("ann")));
    let early = one_unit().at(OPENS - 1).when(code()).then_refused(Refusal::NotStarted);
    let open = early
        .when(reserve("ann"))
        .then_refused(Refusal::NotStarted)
        .at(OPENS)
        .when(code())
        .then_nothing();
    let last = open.at(ENDS - 1);
    let ask = last.fresh("ann");
    last.clone().when(ask.clone()).then(OrderReserved).when(code()).then_nothing();
    last.at(ENDS).when(ask).then_refused(Refusal::Ended).when(code()).then_refused(Refusal::Ended);
}

#[test]
fn a_draft_does_not_exist_for_buyers() {
    given_draft(json!({})).at(OPENS).when(reserve("ann")).then_refused(Refusal::NoSuchOffer);
}

#[test]
fn real_and_pretend_buyers_cannot_reach_each_others_offers() {
    let pretend = || reserve(&BuyerId::rehearsal(1));
    one_unit().when(pretend()).then_refused(Refusal::NoSuchOffer);
    let rehearsal = given(json!({ "rehearsal": true }));
    rehearsal
        .when(reserve("ann"))
        .then_refused(Refusal::NoSuchOffer)
        .when(pretend())
        .then(OrderReserved);
}

#[test]
fn a_repeat_finds_its_order_after_sell_out_pause_close_and_the_codes_expiry() {
    let story = one_unit().and(reserve("ann")).when(reserve("ann")).then_nothing();
    let story = story.and(admin(Command::Pause)).when(reserve("ann")).then_nothing();
    story.and(admin(Command::Close)).at(ENDS).when(reserve("ann")).then_nothing();
}

#[test]
fn a_code_buys_once_even_if_its_order_was_cancelled() {
    one_unit()
        .and(reserve("ann"))
        .and(cancel("ann"))
        .when(reserve("ann"))
        .then_nothing()
        .has_units(1, 0, 0);
}

#[test]
fn a_used_code_cannot_buy_another_size_or_quantity() {
    let story = given(sizes(3)).and(reserve_size("ann", "M", 1));
    let story = story.when(reserve_size("ann", "S", 1)).then_refused(Refusal::CodeUsed);
    story.when(reserve_size("ann", "M", 2)).then_refused(Refusal::CodeUsed);
}

#[test]
fn a_code_lasts_five_minutes() {
    one_unit().at(OPENS + 299).when(reserve("ann")).then(OrderReserved);
    one_unit().at(OPENS + 300).when(reserve("ann")).then_refused(Refusal::CodeExpired);
}

#[test]
fn a_code_for_another_stream_is_invalid() {
    let stray = reserve_with("ann", |request| {
        request.permit.order = OrderId::new(second(OPENS), StreamId(8), 1)
    });
    one_unit().when(stray).then_refused(Refusal::InvalidCode);
}

#[test]
fn a_new_price_expires_unused_codes_and_leaves_orders_alone() {
    let story = given(json!({ "stock": 3 }))
        .and(reserve("ann"))
        .and(edit(|edit| edit.price = Money::new(5).ok()));
    let story = story.when(reserve("bo")).then_refused(Refusal::CodeExpired);
    let ask = story.fresh("bo");
    let story = story.when(ask).then(OrderReserved);
    assert_eq!(
        story.offer.orders().map(|order| order.total().get()).collect::<Vec<_>>(),
        [PRICE, 5]
    );
}

#[test]
fn a_restock_leaves_codes_good() {
    one_unit().and(reserve("ann")).and(restock(2)).when(reserve("bo")).then(OrderReserved);
}

#[test]
fn the_limit_outranks_sold_out_and_lists_the_buyers_orders() {
    let reached = Refusal::LimitReached { limit: 1, orders: vec![order("ann")] };
    one_unit().and(reserve("ann")).when(reserve("ann/2")).then_refused(reached);
}

#[test]
fn the_limit_spans_sizes_and_counts_held_and_sold_but_not_cancelled_units() {
    given(sizes(2))
        .and(reserve_size("ann", "S", 1))
        .and(pay("ann", "p"))
        .and(reserve_size("ann/2", "M", 1))
        .and(cancel("ann/2"))
        .and(reserve_size("ann/3", "M", 1))
        .when(reserve_size("ann/4", "M", 1))
        .then_refused(Refusal::LimitReached {
            limit: 2,
            orders: vec![order("ann"), order("ann/3")],
        });
}

#[test]
fn stock_is_kept_for_each_size() {
    given(sizes(5))
        .and(reserve_size("ann", "S", 1))
        .when(reserve_size("bo", "S", 1))
        .then_refused(Refusal::SoldOut)
        .when(reserve_size("bo", "M", 4))
        .then_refused(Refusal::InsufficientStock { available: 3 })
        .when(reserve_size("bo", "M", 3))
        .then(OrderReserved)
        .has_status(OfferStatus::SoldOut);
}

#[test]
fn a_size_must_be_chosen_and_must_exist() {
    given(sizes(1))
        .when(reserve("ann"))
        .then_told("sku: is required")
        .when(reserve_size("ann", "XL", 1))
        .then_told("sku: is not sold");
}

#[test]
fn time_never_runs_backwards_within_a_stream() {
    let story = given(json!({ "stock": 2 }))
        .at(OPENS + 10)
        .and(reserve("ann"))
        .at(OPENS - 50)
        .and(reserve("bo"));
    assert_eq!(story.order("bo").reserved_at, second(OPENS + 10));
}

#[test]
fn an_order_is_reserved_and_created_in_one_decision_unless_it_is_held() {
    given(json!({ "stock": 2 }))
        .when_in_full(reserve("ann"))
        .then_all(&[OrderReserved, OrderCreated])
        .when_in_full(reserve("ann"))
        .then_nothing()
        .when_in_full(hold("bo"))
        .then(OrderReserved);
}

#[test]
fn a_buyer_whose_orders_keep_lapsing_is_refused_but_not_for_what_staff_cancelled() {
    let story = given(json!({ "max_lapsed_orders": 2 }))
        .and(reserve("ann"))
        .and(cancel("ann"))
        .and(reserve("ann/2"))
        .and(admin(Command::Cancel(order("ann/2"))))
        .and(hold("ann/3"))
        .at(OPENS + WINDOW)
        .worker_records(&[OrderExpired]);
    let (again, other) = (story.fresh("ann"), story.fresh("bo"));
    let story = story
        .when(again.clone())
        .then_refused(Refusal::TooManyLapsed { limit: 2, orders: Vec::new() });
    story.clone().when(other).then(OrderReserved);
    story.and(edit(|edit| edit.max_lapsed_orders = Some(None))).when(again).then(OrderReserved);
}
