use std::collections::BTreeMap;

use crate::{Currency, Offer, PaymentStatus};

/// Where the money that arrived in one currency now stands, in its minor unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Takings {
    pub currency: Currency,
    pub paid: u128,
    pub refund_due: u128,
    pub refunded: u128,
}

impl Offer {
    /// The takings in the offer's own currency, and in any other that money arrived in.
    pub fn takings(&self) -> (Takings, Vec<Takings>) {
        let none = |currency| Takings { currency, paid: 0, refund_due: 0, refunded: 0 };
        let mut all = BTreeMap::new();
        for payment in self.orders().flat_map(|order| &order.payments) {
            let currency = payment.receipt.currency;
            let takings = all.entry(currency).or_insert(none(currency));
            *match payment.status() {
                PaymentStatus::Applied => &mut takings.paid,
                PaymentStatus::RefundDue => &mut takings.refund_due,
                PaymentStatus::Refunded => &mut takings.refunded,
            } += u128::from(payment.receipt.amount.get());
        }
        let own = self.summary.terms.currency;
        (all.remove(&own).unwrap_or(none(own)), all.into_values().collect())
    }
}
