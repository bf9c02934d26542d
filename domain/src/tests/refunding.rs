//! Partial refunds, voiding, extending, and the grace for late reports.

use OrderStatus::*;

use super::*;

fn two_paid() -> Story {
    given(sizes(2)).and(reserve_size("ann", "M", 2)).and(pay_amount(
        order("ann"),
        "p",
        2 * PRICE,
        "CNY",
    ))
}

fn part(id: &str, amount: u64, units: Option<u64>) -> Ask {
    refund_part(order("ann"), ("p", id), Some(amount), units.is_some(), units)
}

#[test]
fn refunds_add_up_to_their_payment_and_no_further() {
    two_paid()
        .when(refund_part(order("ann"), ("p", "r"), Some(PRICE), true, None))
        .then_told("quantity: is required")
        .when(part("r", PRICE, Some(3)))
        .then_told("2 left to restock")
        .when(part("r", 0, None))
        .then_told("more than 0")
        .when(part("r", PRICE, Some(1)))
        .then(OrderPartlyRefunded)
        .has_order("ann", Paid)
        .has_units(3, 0, 1)
        .when(part("r", 5, Some(1)))
        .then_told("another amount")
        .when(part("s", PRICE + 1, None))
        .then_told("only 19.99 CNY")
        .when(part("s", PRICE, None))
        .then(OrderRefunded)
        .has_units(3, 0, 1)
        .when(part("s", PRICE, Some(1)))
        .then(OrderRestocked)
        .has_units(4, 0, 0);
}

#[test]
fn a_refund_that_is_reported_first_waits_for_its_payment() {
    let story =
        one_unit().and(reserve("ann")).when(part("r", 100, None)).then(PaymentRefundedEarly);
    let story = story
        .and(part("too much", PRICE, None))
        .when(pay("ann", "p"))
        .then_all(&[OrderPaid, OrderPartlyRefunded]);
    let money = story.order("ann").money();
    assert_eq!((money.payments[0].left().get(), money.early_refunds.len()), (PRICE - 100, 1));
    assert_eq!(story.audit().err(), None);
}

#[test]
fn voiding_returns_the_units_and_makes_the_rest_of_the_payment_due() {
    let story = two_paid()
        .and(part("r", 100, Some(1)))
        .when(void(order("ann"), VoidScope::Unpaid))
        .then_nothing()
        .when(void(order("ann"), VoidScope::PaidToo))
        .then_all(&[OrderVoided, PaymentVoided])
        .has_order("ann", Cancelled)
        .has_units(4, 0, 0);
    let takings = story.offer.summary().takings[0];
    assert_eq!([takings.paid, takings.refund_due, takings.returned], [0, 2 * 1999 - 100, 100]);
    story.when(refund(order("ann"), "p", "s", true)).then(PaymentRefunded).has_units(4, 0, 0);
}

#[test]
fn an_order_keeps_its_units_through_its_extension_and_its_grace() {
    let extend = |until| admin(Command::Extend(order("ann"), second(until)));
    let story = given(json!({ "payment_grace_seconds": 60 }))
        .and(hold("ann"))
        .when(extend(OPENS + 5))
        .then_told("must be after")
        .and(extend(OPENS + 1000))
        .at(OPENS + 1059)
        .worker_records(&[]);
    story.clone().when(pay("ann", "p")).then(OrderPaid);
    story
        .at(OPENS + 1060)
        .worker_records(&[OrderExpired])
        .when(extend(OPENS + 2000))
        .then_told("expired");
}
