use super::*;
use crate::OrderStatus::{AwaitingPayment, Cancelled, Expired, Queued, Reserved};

#[test]
fn the_worker_creates_a_queued_order_once() {
    let story = one_unit().and(reserve("ann")).has_order("ann", Queued);
    story.worker_records(&[OrderCreated]).has_order("ann", AwaitingPayment).worker_records(&[]);
}

#[test]
fn a_held_reservation_waits_for_its_buyer() {
    let create = || by_buyer("ann", Command::CreateOrder);
    let held = one_unit().and(hold("ann")).worker_records(&[]).has_order("ann", Reserved);
    held.clone()
        .when(create())
        .then(OrderCreated)
        .has_order("ann", AwaitingPayment)
        .when(create())
        .then_nothing();
    held.clone().and(cancel("ann")).when(create()).then_told("cancelled");
    held.at(OPENS + WINDOW).when(create()).then_told("expired");
}

#[test]
fn another_buyers_order_does_not_exist() {
    for command in [Command::CreateOrder, Command::Cancel, Command::ChangeDetails] {
        let by_bo = Ask(Actor::Buyer(buyer("bo")), command(order("ann")));
        one_unit().and(hold("ann")).when(by_bo).then_refused(Refusal::NoSuchOrder);
    }
}

#[test]
fn cancelling_returns_the_unit_once() {
    let story = one_unit()
        .and(reserve("ann"))
        .when(cancel("ann"))
        .then(OrderCancelled)
        .has_order("ann", Cancelled);
    story
        .when(cancel("ann"))
        .then_nothing()
        .has_units(1, 0, 0)
        .at(OPENS + WINDOW)
        .worker_records(&[]);
}

#[test]
fn a_paid_order_cannot_be_cancelled_and_does_not_expire() {
    let paid = one_unit().and(reserve("ann")).and(pay("ann", "p"));
    paid.when(cancel("ann"))
        .then_told("paid")
        .at(OPENS + WINDOW)
        .worker_records(&[])
        .has_units(0, 0, 1);
}

#[test]
fn an_expired_order_frees_its_unit_for_the_next_buyer() {
    let held = one_unit().and(hold("ann"));
    assert_eq!(held.offer.next_due(), Some(second(OPENS + WINDOW)));
    let story = held
        .at(OPENS + WINDOW - 1)
        .worker_records(&[])
        .at(OPENS + WINDOW)
        .worker_records(&[OrderExpired]);
    let ask = story.fresh("bo");
    story
        .has_order("ann", Expired)
        .when(cancel("ann"))
        .then_nothing()
        .when(ask)
        .then(OrderReserved);
}

#[test]
fn holds_expire_by_their_own_deadlines_when_the_window_is_shortened() {
    let story = given(json!({ "stock": 2 }))
        .and(hold("ann"))
        .and(edit(|edit| edit.payment_window_seconds = Some(10)));
    story
        .and(hold("bo"))
        .at(OPENS + 10)
        .worker_records(&[OrderExpired])
        .has_order("bo", Expired)
        .has_order("ann", Reserved);
}

#[test]
fn a_buyer_may_change_details_until_paid_and_an_admin_afterwards() {
    let change = || by_buyer("ann", Command::ChangeDetails);
    let paid = one_unit()
        .and(reserve("ann"))
        .when(change())
        .then(OrderDetailsChanged)
        .and(pay("ann", "p"));
    paid.when(change())
        .then_told("paid")
        .when(admin(Command::ChangeDetails(order("ann"))))
        .then(OrderDetailsChanged);
}

#[test]
fn a_buyer_cannot_grow_an_orders_history_without_bound() {
    let change = || by_buyer("ann", Command::ChangeDetails);
    let story = (0..100).fold(one_unit().and(reserve("ann")), |story, _| story.and(change()));
    story.when(change()).then_told("100 times");
}
