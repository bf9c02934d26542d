//! Payments and refunds. Money that arrives is never refused: it is applied, or due for refund.

use crate::{
    Misdirected, Offer, Order, OrderChange, OrderStatus, Receipt, Refund, RefundReason, Refusal,
};

impl Offer {
    pub(crate) fn pay(&self, order: &Order, receipt: &Receipt) -> Option<OrderChange> {
        if order.payment(&receipt.payment_id).is_some() {
            return None;
        }
        let payment = receipt.clone();
        Some(match self.reason_to_refund(order, receipt) {
            None => OrderChange::Paid(Box::new(payment)),
            Some(reason) => OrderChange::RefundDue(Box::new(Misdirected { payment, reason })),
        })
    }

    fn reason_to_refund(&self, order: &Order, receipt: &Receipt) -> Option<RefundReason> {
        if order.was_paid() {
            Some(RefundReason::AlreadyPaid)
        } else if order.status == OrderStatus::Cancelled {
            Some(RefundReason::Cancelled)
        } else if receipt.currency != order.reservation.currency {
            Some(RefundReason::WrongCurrency)
        } else if receipt.amount != order.total() {
            Some(RefundReason::WrongAmount)
        } else if order.status == OrderStatus::Expired && !self.can_revive(order) {
            Some(RefundReason::Expired)
        } else {
            None
        }
    }

    /// A late payment takes its units anew, so it must pass the same checks as a reservation.
    fn can_revive(&self, order: &Order) -> bool {
        let (summary, quantity) = (&self.summary, order.reservation.quantity);
        let line = summary.terms.line(Some(&order.reservation.sku));
        !summary.settled
            && self.is_within_limit(&order.buyer, quantity)
            && line.and_then(|line| summary.ensure_available(line, quantity)).is_ok()
    }
}

impl Order {
    pub(crate) fn refund(&self, refund: &Refund) -> Result<Option<OrderChange>, Refusal> {
        let payment = self.payment(&refund.payment_id).ok_or(Refusal::NoSuchPayment)?;
        match &payment.refund_id {
            Some(id) if *id == refund.refund_id => return Ok(None),
            Some(id) => {
                return Err(Refusal::state(format!("The payment was already refunded, as {id}.")));
            }
            None => {}
        }
        if self.payments.iter().any(|other| other.refund_id.as_ref() == Some(&refund.refund_id)) {
            return Err(Refusal::state("This refund_id has already refunded another payment."));
        }
        let refund = refund.clone();
        Ok(Some(match payment.reason {
            None => OrderChange::Refunded(Box::new(refund)),
            Some(_) => OrderChange::PaymentRefunded(Box::new(Refund { restock: false, ..refund })),
        }))
    }
}
