use crate::{BuyerId, Edit, OrderId, Quantity, Receipt, Refund, Sku, Timestamp};

/// A request to an offer that exists.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Approve,
    Pause,
    Resume,
    Close,
    Edit(Box<Edit>),
    Settle,
    /// Asks whether the buyer may have an order code now. Never records anything.
    IssueCode(BuyerId),
    Reserve(Reserve),
    CreateOrder(OrderId),
    ChangeDetails(OrderId),
    Cancel(OrderId),
    Expire(OrderId),
    Pay(OrderId, Box<Receipt>),
    Refund(OrderId, Box<Refund>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reserve {
    pub buyer: BuyerId,
    pub permit: Permit,
    pub sku: Option<Sku>,
    pub quantity: Quantity,
    /// Leaves the order for its buyer to create.
    pub hold: bool,
}

/// What an order code says once its signature has been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permit {
    /// The id that the order will have.
    pub order: OrderId,
    /// The offer's price revision when the code was issued.
    pub price_revision: u32,
}

impl Permit {
    const LIFETIME_SECONDS: i64 = 300;

    pub fn expires_at(&self) -> Timestamp {
        self.order.issued_at().plus_seconds(Self::LIFETIME_SECONDS)
    }
}

impl Command {
    pub fn order(&self) -> Option<OrderId> {
        match self {
            Self::Reserve(reserve) => Some(reserve.permit.order),
            Self::CreateOrder(order)
            | Self::ChangeDetails(order)
            | Self::Cancel(order)
            | Self::Expire(order)
            | Self::Pay(order, _)
            | Self::Refund(order, _) => Some(*order),
            _ => None,
        }
    }
}
