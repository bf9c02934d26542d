//! The rules of a flash sale: commands, events, and the state that events fold into.
//!
//! Nothing here does I/O, reads a clock or draws a random number; time and ids are passed in.
//! [`Offer::execute`] turns a command into the events of one decision, [`Offer::apply`] cannot fail,
//! and after every event `available + held + sold = stock` for each variant.

mod actor;
mod audit;
mod command;
mod event;
mod ids;
mod json_object;
mod money;
mod offer;
mod order;
mod order_book;
mod payment_owners;
mod refusal;
mod rules;
mod summary;
mod takings;
mod terms;
#[cfg(test)]
mod tests;
mod text;
mod time;

pub use actor::Actor;
pub use audit::{Audit, Violation};
pub use command::{Command, Permit, Reserve};
pub use event::{
    Change, Creation, Event, EventType, OfferChange, OrderChange, Receipt, Refund, RefundReason,
    Reservation, RulesChange, Settlement, UnappliedPayment,
};
pub use ids::{OrderId, StreamId};
pub use json_object::JsonObject;
pub use money::{Currency, Money, Quantity, Stock};
pub use offer::{Offer, Undo};
pub use order::{Order, OrderStatus, Payment, PaymentStatus};
pub use payment_owners::PaymentOwners;
pub use refusal::{BadValue, Failure, Fault, Refusal};
pub use rules::Rules;
pub use summary::{Counts, OfferStatus, Summary, Units};
pub use takings::Takings;
pub use terms::{Edit, StockItem, Terms, Variant, VariantEdit};
pub use text::{BuyerId, ImageUrl, KeyName, OfferId, PaymentId, RefundId, SaleName, Sku, Title};
pub use time::Timestamp;
