//! The model's orders, and their money.

use super::*;

#[derive(Clone, Debug)]
pub struct Row {
    pub id: OrderId,
    pub buyer: String,
    pub size: usize,
    pub quantity: u64,
    pub price: u64,
    pub made_at: i64,
    pub deadline: i64,
    pub status: &'static str,
    pub lapsed: bool,
    pub payments: BTreeMap<String, Paid>,
    /// By refund id: the amount and the restocked units.
    pub refunds: BTreeMap<String, (u64, u64)>,
    pub early: Vec<Asked>,
}

#[derive(Clone, Debug)]
pub struct Paid {
    pub amount: u64,
    pub refunded: u64,
    pub was_applied: bool,
    pub is_due: bool,
    last_refund: Option<String>,
}

/// A refund, as it was reported.
#[derive(Clone, Debug, PartialEq)]
pub struct Asked {
    pub id: String,
    pub payment: String,
    pub amount: Option<u64>,
    pub restock: bool,
    pub units: Option<u64>,
}

impl Row {
    pub fn is_open(&self) -> bool {
        ["queued", "reserved", "awaiting_payment"].contains(&self.status)
    }

    pub fn total(&self) -> u64 {
        self.price * self.quantity
    }

    pub fn held(&self) -> u64 {
        if self.is_open() { self.quantity } else { 0 }
    }

    pub fn sold(&self) -> u64 {
        let restocked: u64 = self.refunds.values().map(|(_, units)| units).sum();
        if ["paid", "refunded"].contains(&self.status) { self.quantity - restocked } else { 0 }
    }

    pub fn create(&mut self) {
        self.status = if self.price == 0 { "paid" } else { "awaiting_payment" };
    }

    pub fn receive(&mut self, id: &str, amount: u64, applies: bool) {
        let paid =
            Paid { amount, refunded: 0, was_applied: applies, is_due: !applies, last_refund: None };
        self.payments.insert(id.to_owned(), paid);
        if applies {
            (self.status, self.lapsed) = ("paid", false);
        }
        self.apply_early_refunds();
    }

    pub fn void(&mut self) {
        self.status = "cancelled";
        self.payments.values_mut().for_each(|payment| payment.is_due = true);
    }

    pub fn refund(&mut self, asked: Asked) {
        let Some(payment) = self.payments.get(&asked.payment) else {
            if self.early.iter().all(|early| early.id != asked.id) {
                self.early.push(asked);
            }
            return;
        };
        match self.refunds.get(&asked.id).copied() {
            None => _ = self.repay(&asked),
            Some((amount, 0)) if asked.amount.is_none_or(|given| given == amount) => {
                let is_last = payment.refunded == payment.amount
                    && payment.last_refund.as_ref() == Some(&asked.id);
                if let Some(units) = self.units_for(&asked, is_last) {
                    self.refunds.insert(asked.id, (amount, units));
                }
            }
            Some(_) => {}
        }
    }

    /// `None` if the refund asks for units that it cannot have, or does not say how many.
    fn units_for(&self, asked: &Asked, is_last: bool) -> Option<u64> {
        match asked.units {
            _ if !asked.restock || self.payments[&asked.payment].is_due => Some(0),
            Some(units) => (units <= self.sold()).then_some(units),
            None => (is_last || self.sold() <= 1).then_some(self.sold()),
        }
    }

    fn repay(&mut self, asked: &Asked) -> Option<()> {
        let payment = self.payments.get(&asked.payment)?;
        let left = payment.amount - payment.refunded;
        let amount =
            Some(asked.amount.unwrap_or(left)).filter(|amount| (1..=left).contains(amount))?;
        let units = self.units_for(asked, amount == left)?;
        if amount == left && !payment.is_due {
            self.status = "refunded";
        }
        let payment = self.payments.get_mut(&asked.payment)?;
        (payment.refunded, payment.last_refund) =
            (payment.refunded + amount, Some(asked.id.clone()));
        self.refunds.insert(asked.id.clone(), (amount, units));
        self.early.retain(|early| early.id != asked.id);
        Some(())
    }

    fn apply_early_refunds(&mut self) {
        for early in self.early.clone() {
            let bare = Asked { restock: false, units: None, ..early.clone() };
            self.repay(&early).or_else(|| self.repay(&bare));
        }
    }
}
