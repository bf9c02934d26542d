//! The columns of an export of orders.

use seckill_domain::{JsonObject, PaymentStatus};
use seckill_event_store::{OrderFilter, Result, SearchCursor, Store};
use seckill_web::Staff;
use seckill_wire::Order;

use super::{AddressOf, Cell, Column, PAGE, Page, Table};
use crate::staff_view::{as_seen_by, sees_details};

#[derive(Clone)]
pub(crate) struct Orders {
    pub store: Store,
    pub staff: Staff,
    pub filter: OrderFilter,
}

fn address(order: &Order) -> Option<&JsonObject> {
    order.details.as_ref()?.address.as_ref()
}

impl Table for Orders {
    type Row = Order;
    type Cursor = SearchCursor;
    const NAME: &str = "orders";

    /// Programs read the CSV's columns by place, so new ones go at the end.
    fn columns(&self) -> Vec<Column<Order>> {
        type Of = Column<Order>;
        let mut columns = vec![
            Of::new("id", |order| Cell::Word(order.id.to_string())),
            Of::new("offer_id", |order| Cell::Text(&order.offer_id)),
            Of::new("buyer_id", |order| Cell::Text(&order.buyer_id)),
            Of::new("sku", |order| Cell::Text(&order.sku)),
            Of::new("title", |order| Cell::Text(&order.title)),
            Of::new("variant", |order| Cell::or_empty(order.variant.as_deref().map(Cell::Text))),
            Of::new("quantity", |order| Cell::Whole(order.quantity.into())),
            Of::minor_units("unit_price", |order| Cell::Whole(order.unit_price.get())),
            Of::minor_units("total", |order| Cell::Whole(order.total.get())),
            Of::new("currency", |order| Cell::Text(order.currency.code())),
            Of::decimal("unit_price_decimal", |order| {
                Cell::Amount(order.unit_price, order.currency)
            }),
            Of::decimal("total_decimal", |order| Cell::Amount(order.total, order.currency)),
            Of::new("status", |order| Cell::name_of(order.status)),
            Of::new("version", |order| Cell::Whole(order.version)),
            Of::new("reserved_at", |order| Cell::Time(order.reserved_at)),
            Of::new("expires_at", |order| Cell::or_empty(order.expires_at.map(Cell::Time))),
            Of::new("paid_at", |order| Cell::or_empty(order.paid_at.map(Cell::Time))),
            Of::new("payment_id", |order| {
                let applied = order.payments.iter().find(|payment| payment.reason.is_none());
                Cell::or_empty(applied.map(|payment| Cell::Text(&payment.payment_id)))
            }),
            Of::new("refunds_due", |order| {
                let due = order.payments.iter().filter(|it| it.status == PaymentStatus::RefundDue);
                Cell::Whole(due.count() as u64)
            }),
        ];
        if sees_details(&self.staff) {
            columns.extend([
                Of::new("address", |order| Cell::or_empty(address(order).map(Cell::Json))),
                Of::new("metadata", |order| {
                    let metadata = order.details.as_ref().and_then(|it| it.metadata.as_ref());
                    Cell::or_empty(metadata.map(Cell::Json))
                }),
            ]);
        }
        columns.extend([
            Of::minor_units("refunded_amount", |order| Cell::Whole(order.refunded_amount.get())),
            Of::decimal("refunded_amount_decimal", |it| {
                Cell::Amount(it.refunded_amount, it.currency)
            }),
            Of::new("restocked", |order| Cell::Whole(order.restocked.into())),
        ]);
        columns
    }

    fn address(&self) -> Option<AddressOf<Order>> {
        sees_details(&self.staff).then_some(address)
    }

    async fn page(&self, cursor: Option<SearchCursor>) -> Result<Page<Self>> {
        let page = self.store.orders.search(&self.filter, cursor, PAGE).await?;
        let orders = as_seen_by(&self.staff, &self.store, page.orders).await?.into_iter().map(Ok);
        Ok((orders.chain(page.unreadable.into_iter().map(Err)).collect(), page.next))
    }
}
