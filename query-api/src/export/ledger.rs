//! The columns of an export of payments and refunds.

use seckill_event_store::{Moment, Result};
use seckill_wire::LedgerRow;

use super::{Cell, Column, PAGE, Page, Table};
use crate::ledger::Ledger;

impl Table for Ledger {
    type Row = LedgerRow;
    type Cursor = Moment;
    const NAME: &str = "payments";

    fn columns(&self) -> Vec<Column<LedgerRow>> {
        type Of = Column<LedgerRow>;
        vec![
            Of::new("type", |row| Cell::name_of(row.row_type)),
            Of::new("at", |row| Cell::Time(row.at)),
            Of::new("payment_id", |row| Cell::Text(&row.payment_id)),
            Of::new("refund_id", |row| Cell::or_empty(row.refund_id.as_deref().map(Cell::Text))),
            Of::minor_units("amount", |row| {
                Cell::or_empty(row.amount.map(|it| Cell::Whole(it.get())))
            }),
            Of::decimal("amount_decimal", |row| {
                Cell::or_empty(row.amount.map(|amount| Cell::Amount(amount, row.currency)))
            }),
            Of::new("currency", |row| Cell::Text(row.currency.code())),
            Of::new("status", |row| Cell::name_of(row.status)),
            Of::new("reason", |row| Cell::name_of(row.reason)),
            Of::minor_units("refund_due", |row| Cell::Whole(row.refund_due.get())),
            Of::decimal("refund_due_decimal", |row| Cell::Amount(row.refund_due, row.currency)),
            Of::new("restocked", |row| Cell::Whole(row.restocked.into())),
            Of::new("order_id", |row| Cell::Word(row.order_id.to_string())),
            Of::new("offer_id", |row| Cell::Text(&row.offer_id)),
            Of::new("buyer_id", |row| Cell::Text(&row.buyer_id)),
            Of::new("sku", |row| Cell::Text(&row.sku)),
            Of::new("title", |row| Cell::Text(&row.title)),
        ]
    }

    async fn page(&self, cursor: Option<Moment>) -> Result<Page<Self>> {
        let page = self.read(cursor, PAGE).await?;
        let rows = page.rows.into_iter().map(Ok).chain(page.unreadable.into_iter().map(Err));
        Ok((rows.collect(), page.next))
    }
}
