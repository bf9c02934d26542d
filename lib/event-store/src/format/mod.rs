//! How events are stored, hashed and exported. Nothing here talks to Postgres.

mod block;
mod chain;
mod codec;
mod counts;
mod lines;
mod versions;

pub use block::Block;
pub(crate) use block::MAX_EVENTS;
pub(crate) use chain::SharedText;
pub use chain::{Hash, Head, Record, Run};
pub(crate) use codec::to_json;
pub use codec::{Decoder, Encoder};
pub(crate) use counts::{decode_counts, encode_counts};
pub use lines::{ExportLine, LineWriter};
