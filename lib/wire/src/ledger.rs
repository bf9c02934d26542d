use seckill_domain::{
    self as domain, BuyerId, Change, Currency, Event, Money, OfferId, OrderChange, OrderId,
    PaymentId, PaymentStatus, RefundId, RefundReason, Sku, Timestamp, Title,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LedgerRowType {
    Payment,
    Refund,
    /// A refund whose payment has not been reported, or is too small for it.
    EarlyRefund,
}

/// One payment or refund.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LedgerRow {
    #[serde(rename = "type")]
    pub row_type: LedgerRowType,
    #[schema(value_type = schema::Time)]
    pub at: Timestamp,
    #[schema(value_type = String)]
    pub payment_id: PaymentId,
    #[schema(value_type = Option<String>, required)]
    pub refund_id: Option<RefundId>,
    /// Null for an early refund of a whole payment.
    #[schema(value_type = Option<schema::Amount>, required)]
    pub amount: Option<Money>,
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    /// Of the payment, now. Null for an early refund.
    #[schema(value_type = Option<schema::PaymentStatus>, required)]
    pub status: Option<PaymentStatus>,
    /// Why the payment does not pay for the order.
    #[schema(value_type = Option<schema::RefundReason>, required)]
    pub reason: Option<RefundReason>,
    /// On a payment's row, what is still to be refunded. Otherwise 0.
    #[schema(value_type = schema::Amount)]
    pub refund_due: Money,
    /// On a refund's row, the units that went back on sale. Otherwise 0.
    pub restocked: u32,
    #[schema(value_type = schema::OrderId)]
    pub order_id: OrderId,
    #[schema(value_type = schema::OfferId)]
    pub offer_id: OfferId,
    #[schema(value_type = String)]
    pub buyer_id: BuyerId,
    #[schema(value_type = String)]
    pub sku: Sku,
    #[schema(value_type = String)]
    pub title: Title,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LedgerPage {
    pub items: Vec<LedgerRow>,
    /// The `cursor` of the next page; null on the last.
    #[schema(required)]
    pub next: Option<String>,
    /// As in a page of orders.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<schema::OrderId>)]
    pub unreadable: Vec<OrderId>,
}

impl LedgerRow {
    /// The row of the payment or refund that `event` concerns. `order` is as it stands now.
    pub fn of(event: &Event, order: &domain::Order) -> Option<Self> {
        let (Change::Order(_, change), money) = (&event.change, order.money()) else { return None };
        let row = |row_type, payment_id: &PaymentId, amount| {
            let payment =
                money.payment(payment_id).filter(|_| row_type != LedgerRowType::EarlyRefund);
            Self {
                row_type,
                at: event.at,
                payment_id: payment_id.clone(),
                refund_id: None,
                amount,
                currency: payment.map_or(order.reservation.currency, |it| it.receipt.currency),
                status: payment.map(domain::Payment::status),
                reason: payment.and_then(|payment| payment.reason),
                refund_due: Money::ZERO,
                restocked: 0,
                order_id: order.id,
                offer_id: order.reservation.offer_id.clone(),
                buyer_id: order.buyer.clone(),
                sku: order.reservation.sku.clone(),
                title: order.reservation.title.clone(),
            }
        };
        let of_payment = |id| {
            let payment = money.payment(id)?;
            let refund_due = payment.reason.map_or(Money::ZERO, |_| payment.left());
            let row = row(LedgerRowType::Payment, id, Some(payment.receipt.amount));
            Some(Self { at: payment.at, refund_due, ..row })
        };
        match change {
            OrderChange::Paid(receipt) | OrderChange::PaymentVoided(receipt) => {
                of_payment(&receipt.payment_id)
            }
            OrderChange::RefundDue(due) => of_payment(&due.payment.payment_id),
            OrderChange::Refunded(refund)
            | OrderChange::PartlyRefunded(refund)
            | OrderChange::PaymentRefunded(refund)
            | OrderChange::PaymentPartlyRefunded(refund) => {
                let (_, made) = money.refunds().find(|(_, it)| it.refund_id == refund.refund_id)?;
                let row = row(LedgerRowType::Refund, &refund.payment_id, Some(made.amount));
                Some(Self {
                    refund_id: Some(made.refund_id.clone()),
                    restocked: made.restocked,
                    ..row
                })
            }
            OrderChange::RefundedEarly(refund) => {
                money.early_refunds.iter().find(|early| early.refund == **refund)?;
                let row = row(LedgerRowType::EarlyRefund, &refund.payment_id, refund.amount);
                Some(Self { refund_id: Some(refund.refund_id.clone()), ..row })
            }
            _ => None,
        }
    }
}
