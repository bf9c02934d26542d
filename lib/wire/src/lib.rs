//! What travels over HTTP: requests, answers and webhooks, with their OpenAPI schemas.
//!
//! These names are the public API. They are kept apart from the domain's types, so that a change
//! inside cannot alter them by accident. Requests refuse unknown fields.

mod audit;
mod envelope;
mod offers;
mod orders;
pub mod schema;
mod webhooks;

pub use audit::*;
pub use envelope::*;
pub use offers::*;
pub use orders::*;
pub use webhooks::*;
