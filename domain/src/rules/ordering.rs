//! An unpaid order's life: create, change details, cancel and expire.

use crate::{Actor, Order, OrderChange, OrderStatus, Refusal, Rules, Timestamp};

/// Each change is an event, and an order is folded from all of its events on many reads.
const MAX_DETAILS_CHANGES: u8 = 100;

type Decision = Result<Option<OrderChange>, Refusal>;

impl Order {
    pub(crate) fn create(&self, now: Timestamp) -> Decision {
        if self.created || self.was_paid() {
            Ok(None)
        } else if !self.status.is_open() {
            Err(Refusal::state(format!("The reservation is {}.", self.status)))
        } else if now >= self.reservation.expires_at {
            Err(Refusal::state("The reservation is expired."))
        } else {
            Ok(Some(OrderChange::Created))
        }
    }

    pub(crate) fn change_details(&self, actor: &Actor) -> Decision {
        match actor {
            Actor::Buyer(_) if self.was_paid() => {
                Err(Refusal::state("The order is paid; only the shop can change its details."))
            }
            Actor::Buyer(_) if self.details_changes >= MAX_DETAILS_CHANGES => Err(Refusal::state(
                "The details have been changed 100 times; only the shop can change them again.",
            )),
            _ => Ok(Some(OrderChange::DetailsChanged)),
        }
    }

    pub(crate) fn cancel(&self, rules: Rules, actor: &Actor) -> Decision {
        // Cancelling an expired order keeps a late payment from reviving it. A free order has no
        // payment to refund, so cancelling is the only way to get its units back.
        let is_paid_free = self.status == OrderStatus::Paid && self.paid_free_at.is_some();
        if rules >= Rules::V2
            && matches!(actor, Actor::Staff(_))
            && (self.status == OrderStatus::Expired || is_paid_free)
        {
            return Ok(Some(OrderChange::Cancelled));
        }
        if self.was_paid() {
            return Err(Refusal::state("The order has been paid, so it cannot be cancelled."));
        }
        Ok(self.status.is_open().then_some(OrderChange::Cancelled))
    }

    pub(crate) fn expire(&self, rules: Rules, now: Timestamp) -> Decision {
        if self.status.is_open() && now < self.reservation.expires_at {
            return Err(Refusal::state("The order's deadline has not come."));
        }
        // Only a free order that was created under the first rules is still unpaid by now.
        Ok(self.pay_if_free(rules).or(self.status.is_open().then_some(OrderChange::Expired)))
    }

    pub(crate) fn pay_if_free(&self, rules: Rules) -> Option<OrderChange> {
        (rules >= Rules::V2 && self.is_free() && self.status == OrderStatus::AwaitingPayment)
            .then_some(OrderChange::PaidFree)
    }

    pub(super) fn was_paid(&self) -> bool {
        matches!(self.status, OrderStatus::Paid | OrderStatus::Refunded)
    }
}
