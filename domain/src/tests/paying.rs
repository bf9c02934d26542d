use super::*;
use crate::OrderStatus::{Cancelled, Expired, Paid, Queued, Refunded};

#[track_caller]
fn due_for_refund(outcome: Outcome, reason: RefundReason, status: OrderStatus) -> Story {
    let story = outcome.then(PaymentRefundDue).has_order("ann", status);
    let payment = story.order("ann").money().payments.last().unwrap();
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
    kept.has_units(0, 0, 1)
        .when(refund(id, "p", "r", true))
        .then(OrderRestocked)
        .has_units(1, 0, 0);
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
fn a_payment_needs_its_order() {
    reserved().when(pay("bo", "p")).then_refused(Refusal::NoSuchOrder);
}

#[test]
fn takings_keep_currencies_apart() {
    let story = reserved()
        .and(pay_amount(order("ann"), "e", 7, "EUR"))
        .and(pay("ann", "p"))
        .and(pay("ann", "q"));
    let [own, other] = ["CNY", "EUR"].map(|code| Takings::none(parse(code)));
    assert_eq!(
        story.offer.summary().takings,
        [Takings { paid: 1999, refund_due: 1999, ..own }, Takings { refund_due: 7, ..other }]
    );
}

#[test]
fn a_late_payment_is_refunded_after_a_price_rise_a_pause_a_closing_or_a_staff_cancellation() {
    let price = |price| edit(|edit| edit.price = Money::new(price).ok());
    for withdrawal in [price(PRICE + 1), admin(Command::Pause), admin(Command::Close)] {
        let story = one_unit().ann_expired().and(withdrawal);
        due_for_refund(story.when(pay("ann", "p")), RefundReason::Expired, Expired);
    }
    let cancel = || admin(Command::Cancel(order("ann")));
    let cancelled = one_unit().ann_expired().and(cancel()).when(cancel()).then_nothing();
    due_for_refund(
        cancelled.has_units(1, 0, 0).when(pay("ann", "p")),
        RefundReason::Cancelled,
        Cancelled,
    );
    one_unit().ann_expired().and(price(PRICE - 1)).when(pay("ann", "p")).then(OrderPaid);
}

#[test]
fn a_free_order_is_paid_when_it_is_created_and_a_payment_of_zero_changes_nothing() {
    let (id, free) = (order("ann"), || given(json!({ "price": 0 })));
    let zero = || pay_amount(id, "p", 0, "CNY");
    let paid = free()
        .and(hold("ann"))
        .when(zero())
        .then_nothing()
        .when(by_buyer("ann", Command::CreateOrder))
        .then_all(&[OrderCreated, OrderPaidFree])
        .when(zero())
        .then_nothing()
        .has_order("ann", Paid)
        .has_units(0, 0, 1);
    assert_eq!(
        (paid.order("ann").paid_at(), paid.order("ann").money().payments.len()),
        (Some(second(OPENS)), 0)
    );
    due_for_refund(paid.clone().when(pay("ann", "q")), RefundReason::AlreadyPaid, Paid);
    paid.when(cancel("ann")).then_told("paid").and(admin(Command::Cancel(id))).has_units(1, 0, 0);

    free().when_in_full(reserve("ann")).then_all(&[OrderReserved, OrderCreated, OrderPaidFree]);
}

#[test]
fn a_payment_belongs_to_the_first_order_that_it_was_reported_on() {
    let story =
        given(json!({ "stock": 2 })).and(reserve("ann")).and(reserve("bo")).and(pay("ann", "p"));
    let check = |owner: &str, Ask(actor, command)| {
        let mut owners = PaymentOwners::default();
        owners.insert(parse("p"), order(owner));
        owners.check(&story.offer, &actor, &command, story.now)
    };
    assert_eq!(check("ann", pay("bo", "p")), Err(Refusal::PaymentUsed { order: order("ann") }));
    assert_eq!(check("ann", pay("bo", "q")), Ok(()));
    assert_eq!(check("ann", pay("cy", "p")), Err(Refusal::NoSuchOrder));
    // Under the first rules, several orders could get one payment. A repeat on any is harmless.
    assert_eq!(check("bo", pay("ann", "p")), Ok(()));
}

#[test]
fn an_order_takes_a_hundred_payments() {
    let story = (0..100).fold(reserved(), |story, n| story.and(pay("ann", &n.to_string())));
    story
        .when(pay("ann", "one more"))
        .then_told("100 payments")
        .when(pay("ann", "7"))
        .then_nothing();
}
