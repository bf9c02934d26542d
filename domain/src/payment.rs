//! The money of one order: what arrived, and what went back.

use crate::{Money, PaymentId, Receipt, Refund, RefundId, RefundReason, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PaymentStatus {
    Applied,
    RefundDue,
    Refunded,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Payment {
    pub receipt: Receipt,
    pub at: Timestamp,
    /// Why it does not pay for the order.
    pub reason: Option<RefundReason>,
    pub refunds: Vec<Repayment>,
}

/// Money that went back.
#[derive(Clone, Debug, PartialEq)]
pub struct Repayment {
    pub refund_id: RefundId,
    pub amount: Money,
    /// The units that went back on sale with it.
    pub restocked: u32,
    pub at: Timestamp,
}

/// A refund that waits for its payment to be reported.
#[derive(Clone, Debug, PartialEq)]
pub struct EarlyRefund {
    pub refund: Refund,
    pub at: Timestamp,
}

impl Payment {
    pub fn status(&self) -> PaymentStatus {
        match self.reason {
            _ if !self.refunds.is_empty() && self.left() == Money::ZERO => PaymentStatus::Refunded,
            Some(_) => PaymentStatus::RefundDue,
            None => PaymentStatus::Applied,
        }
    }

    pub fn refunded(&self) -> Money {
        self.receipt.amount.minus(self.left())
    }

    /// What has not gone back.
    pub fn left(&self) -> Money {
        self.refunds.iter().fold(self.receipt.amount, |left, refund| left.minus(refund.amount))
    }

    /// Whether it paid for the order when it arrived, even if the order was voided since.
    pub fn was_applied(&self) -> bool {
        matches!(self.reason, None | Some(RefundReason::Voided))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OrderMoney {
    /// When an order with a total of zero became paid. Such an order has no applied payment.
    pub paid_free_at: Option<Timestamp>,
    pub payments: Vec<Payment>,
    pub early_refunds: Vec<EarlyRefund>,
}

impl OrderMoney {
    pub(crate) const NONE: &Self =
        &Self { paid_free_at: None, payments: Vec::new(), early_refunds: Vec::new() };

    pub fn payment(&self, id: &PaymentId) -> Option<&Payment> {
        self.payments.iter().find(|payment| payment.receipt.payment_id == *id)
    }

    /// The payment that pays for the order, or did until it was refunded.
    pub fn applied(&self) -> Option<&Payment> {
        self.payments.iter().find(|payment| payment.reason.is_none())
    }

    pub fn refunds(&self) -> impl Iterator<Item = (&Payment, &Repayment)> {
        let payments = self.payments.iter();
        payments.flat_map(|payment| payment.refunds.iter().map(move |refund| (payment, refund)))
    }

    pub fn has_refund_due(&self) -> bool {
        self.payments.iter().any(|payment| payment.status() == PaymentStatus::RefundDue)
    }

    pub(crate) fn receive(
        &mut self,
        receipt: &Receipt,
        at: Timestamp,
        reason: Option<RefundReason>,
    ) {
        // Nearly every order has one payment, and a vector's first growth makes room for four.
        self.payments.reserve_exact(usize::from(self.payments.is_empty()));
        self.payments.push(Payment { receipt: receipt.clone(), at, reason, refunds: Vec::new() });
    }

    pub(crate) fn void(&mut self, id: &PaymentId) {
        if let Some(payment) = self.payment_mut(id) {
            payment.reason = Some(RefundReason::Voided);
        }
    }

    pub(crate) fn repay(&mut self, refund: &Refund, restocked: u32, at: Timestamp) {
        self.early_refunds.retain(|early| early.refund.refund_id != refund.refund_id);
        if let Some(payment) = self.payment_mut(&refund.payment_id) {
            let (refund_id, amount) = (refund.refund_id.clone(), refund.amount);
            let amount = amount.unwrap_or(payment.left());
            payment.refunds.push(Repayment { refund_id, amount, restocked, at });
        }
    }

    pub(crate) fn restock(&mut self, id: &RefundId, units: u32) {
        let mut refunds = self.payments.iter_mut().flat_map(|payment| &mut payment.refunds);
        if let Some(refund) = refunds.find(|refund| refund.refund_id == *id) {
            refund.restocked = units;
        }
    }

    fn payment_mut(&mut self, id: &PaymentId) -> Option<&mut Payment> {
        self.payments.iter_mut().find(|payment| payment.receipt.payment_id == *id)
    }
}
