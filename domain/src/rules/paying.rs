//! Payments and refunds. Money that arrives is applied, or is due for refund.

use crate::{
    Offer, Order, OrderChange, OrderStatus, Receipt, Refund, RefundReason, Refusal, Rules,
    UnappliedPayment,
};

/// Every answer, view and webhook of an order lists all of its payments.
const MAX_PAYMENTS: usize = 100;

impl Offer {
    pub(crate) fn pay(
        &self,
        rules: Rules,
        order: &Order,
        receipt: &Receipt,
    ) -> Result<Option<OrderChange>, Refusal> {
        if order.payment(&receipt.payment_id).is_some() {
            return Ok(None);
        }
        if rules >= Rules::V2 {
            // A free order awaits payment only if it was created under the first rules.
            let needs_none = order.is_free() && order.status != OrderStatus::AwaitingPayment;
            if needs_none && receipt.amount.get() == 0 {
                return Ok(None);
            }
            if order.payments.len() >= MAX_PAYMENTS {
                let reason = "The order has 100 payments, which is the limit. Refund this one at the provider.";
                return Err(Refusal::state(reason));
            }
        }
        let payment = receipt.clone();
        Ok(Some(match self.reason_to_refund(rules, order, receipt) {
            None => OrderChange::Paid(Box::new(payment)),
            Some(reason) => OrderChange::RefundDue(Box::new(UnappliedPayment { payment, reason })),
        }))
    }

    fn reason_to_refund(
        &self,
        rules: Rules,
        order: &Order,
        receipt: &Receipt,
    ) -> Option<RefundReason> {
        if order.was_paid() {
            Some(RefundReason::AlreadyPaid)
        } else if order.status == OrderStatus::Cancelled {
            Some(RefundReason::Cancelled)
        } else if receipt.currency != order.reservation.currency {
            Some(RefundReason::WrongCurrency)
        } else if receipt.amount != order.total() {
            Some(RefundReason::WrongAmount)
        } else if order.status == OrderStatus::Expired && !self.can_revive(rules, order) {
            Some(RefundReason::Expired)
        } else {
            None
        }
    }

    /// A late payment takes its units anew, so it must pass the same checks as a reservation.
    fn can_revive(&self, rules: Rules, order: &Order) -> bool {
        let (summary, quantity) = (&self.summary, order.reservation.quantity);
        let item = summary.terms.item(Some(&order.reservation.sku));
        let is_withdrawn = summary.paused
            || summary.closed_at.is_some()
            || summary.terms.price > order.reservation.unit_price;
        !summary.settled
            && (rules < Rules::V2 || !is_withdrawn)
            && self.is_within_limit(self.orders.usage_of(&order.buyer), quantity)
            && item.and_then(|item| summary.ensure_available(item, quantity)).is_ok()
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
