use super::*;
use crate::OrderStatus::{Cancelled, Expired, Paid, Queued, Refunded};

#[track_caller]
fn due_for_refund(outcome: Outcome, reason: RefundReason, status: OrderStatus) -> Story {
    let story = outcome.then(PaymentRefundDue).has_order("ann", status);
    let payment = story.order("ann").payments.last().unwrap();
    assert_eq!((payment.status(), payment.reason), (PaymentStatus::RefundDue, Some(reason)));
    story
}

fn reserved() -> Story {
    one_unit().and(reserve("ann"))
}

#[test]
fn any_open_order_can_be_paid_once() {
    for story in
        [reserved(), one_unit().and(hold("ann")), reserved().worker_records(&[OrderCreated])]
    {
        let paid =
            story.when(pay("ann", "p")).then(OrderPaid).has_order("ann", Paid).has_units(0, 0, 1);
        assert_eq!(paid.order("ann").paid_at(), Some(second(OPENS)));
        paid.when(pay("ann", "p"))
            .then_nothing()
            .when(pay_amount(order("ann"), "p", 5, "EUR"))
            .then_nothing()
            .worker_records(&[]);
    }
}

#[test]
fn a_hold_stays_payable_while_the_offer_is_paused_or_ended() {
    for switch in [Command::Pause, Command::Close] {
        reserved().and(admin(switch)).when(pay("ann", "p")).then(OrderPaid);
    }
}

#[test]
fn money_that_cannot_pay_for_the_order_is_due_for_refund() {
    let id = order("ann");
    due_for_refund(
        reserved().when(pay_amount(id, "p", PRICE - 1, "CNY")),
        RefundReason::WrongAmount,
        Queued,
    );
    due_for_refund(
        reserved().when(pay_amount(id, "p", PRICE, "EUR")),
        RefundReason::WrongCurrency,
        Queued,
    );
    due_for_refund(
        reserved().and(cancel("ann")).when(pay("ann", "p")),
        RefundReason::Cancelled,
        Cancelled,
    );
    due_for_refund(
        reserved().and(pay("ann", "p")).when(pay("ann", "q")),
        RefundReason::AlreadyPaid,
        Paid,
    );
}

#[test]
fn a_late_payment_takes_the_unit_if_it_is_still_there() {
    one_unit().ann_expired().when(pay("ann", "p")).then(OrderPaid).has_units(0, 0, 1);
}

#[test]
fn a_late_payment_is_refunded_if_the_stock_the_limit_or_settling_forbids_it() {
    let (gone, at_limit) = (one_unit().ann_expired(), given(json!({ "stock": 5 })).ann_expired());
    let (bo, ann_again) = (gone.fresh("bo"), at_limit.fresh("ann"));
    let settled = one_unit().ann_expired().at(ENDS + WINDOW).worker_records(&[OfferSettled]);
    for story in [gone.and(bo), at_limit.and(ann_again), settled] {
        due_for_refund(story.when(pay("ann", "p")), RefundReason::Expired, Expired);
    }
}

#[test]
fn refunding_the_applied_payment_returns_the_units_only_if_asked_and_only_once() {
    let (paid, id) = (reserved().and(pay("ann", "p")), order("ann"));
    let kept = paid
        .clone()
        .when(refund(id, "p", "r", false))
        .then(OrderRefunded)
        .has_order("ann", Refunded);
    kept.when(refund(id, "p", "r", true)).then_nothing().has_units(0, 0, 1);
    let returned = paid.when(refund(id, "p", "r", true)).then(OrderRefunded).has_units(1, 0, 0);
    returned
        .when(refund(id, "p", "r", true))
        .then_nothing()
        .when(refund(id, "p", "other", true))
        .then_told("already refunded");
}

#[test]
fn refunding_a_second_payment_leaves_the_order_and_the_stock() {
    let (twice, id) = (reserved().and(pay("ann", "p")).and(pay("ann", "q")), order("ann"));
    let story = twice
        .when(refund(id, "q", "r", true))
        .then(PaymentRefunded)
        .has_order("ann", Paid)
        .has_units(0, 0, 1);
    assert_eq!(story.offer.summary().refunds_due, 0);
    story.when(refund(id, "p", "r", false)).then_told("another payment");
}

#[test]
fn a_refund_needs_its_payment_and_a_payment_its_order() {
    reserved().when(refund(order("ann"), "p", "r", false)).then_refused(Refusal::NoSuchPayment);
    reserved().when(pay("bo", "p")).then_refused(Refusal::NoSuchOrder);
}

#[test]
fn takings_keep_currencies_apart() {
    let story = reserved()
        .and(pay_amount(order("ann"), "e", 7, "EUR"))
        .and(pay("ann", "p"))
        .and(pay("ann", "q"));
    let (own, others) = story.offer.takings();
    assert_eq!(own, Takings { currency: parse("CNY"), paid: 1999, refund_due: 1999, refunded: 0 });
    assert_eq!(others, [Takings { currency: parse("EUR"), paid: 0, refund_due: 7, refunded: 0 }]);
}
