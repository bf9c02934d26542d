//! The routes that change something.
//!
//! A handler checks who is calling and what they sent, hands the command to the offer's writer,
//! and waits. It decides nothing itself, and answers only what the writer has made durable.

mod buying;
mod housekeeping;
mod offers;
mod orders;
mod sales;

use std::sync::Arc;

use seckill_event_store::Store;
use seckill_web::{Gate, HasGate};
use seckill_writer::Writer;
use utoipa_axum::{router::OpenApiRouter, routes};

pub struct CommandApi {
    pub gate: Arc<Gate>,
    pub writer: Writer,
    pub store: Store,
}

impl HasGate for CommandApi {
    fn gate(&self) -> &Gate {
        &self.gate
    }
}

type Api = axum::extract::State<Arc<CommandApi>>;

pub fn routes() -> OpenApiRouter<Arc<CommandApi>> {
    OpenApiRouter::new()
        .routes(routes!(buying::issue_code))
        .routes(routes!(buying::reserve_seckill))
        .routes(routes!(orders::create_order))
        .routes(routes!(orders::put_order_details))
        .routes(routes!(orders::cancel_order))
        .routes(routes!(orders::record_payment))
        .routes(routes!(orders::record_refund))
        .routes(routes!(offers::create_offer))
        .routes(routes!(offers::edit_offer))
        .routes(routes!(offers::approve_offer))
        .routes(routes!(offers::pause_offer))
        .routes(routes!(offers::resume_offer))
        .routes(routes!(offers::close_offer))
        .routes(routes!(sales::approve_sale))
        .routes(routes!(sales::pause_sale))
        .routes(routes!(sales::resume_sale))
        .routes(routes!(sales::close_sale))
        .routes(routes!(sales::reschedule_sale))
        .routes(routes!(housekeeping::erase_personal_data))
        .routes(routes!(housekeeping::redeliver_webhook))
        .routes(routes!(housekeeping::issue_rehearsal_tokens))
}
