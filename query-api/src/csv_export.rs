//! Orders as CSV that is safe to open in a spreadsheet, streamed a page at a time.

use std::borrow::Cow;

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use seckill_domain::{JsonObject, PaymentStatus};
use seckill_event_store::{OrderFilter, Result, SearchCursor, Store};
use seckill_web::{ApiResult, Staff};
use seckill_wire::{Order, Role};

use crate::{QueryApi, staff_view::as_seen_by};

const PAGE: usize = 2000;

/// The byte-order mark makes Excel read UTF-8.
const HEADER: &str = "\u{feff}id,offer_id,buyer_id,sku,title,variant,quantity,unit_price,total,currency,\
    unit_price_decimal,total_decimal,status,version,reserved_at,expires_at,paid_at,payment_id,refunds_due";

struct Export {
    store: Store,
    staff: Staff,
    filter: OrderFilter,
    _turn: tokio::sync::OwnedSemaphorePermit,
}

/// A failure before the first row is an ordinary error. A later one breaks the connection, so a
/// short file cannot pass for a whole one.
pub(crate) async fn stream(
    api: &QueryApi,
    staff: Staff,
    filter: OrderFilter,
    cursor: Option<SearchCursor>,
) -> ApiResult<Response> {
    let header = header(&staff) + "\r\n";
    let export =
        Export { store: api.store().clone(), staff, filter, _turn: api.heavy_read().await? };
    let (first, next) = export.page(cursor).await?;
    let rest = stream::try_unfold((export, next), |(export, next)| async move {
        match next {
            Some(cursor) => {
                export.page(Some(cursor)).await.map(|(rows, next)| Some((rows, (export, next))))
            }
            None => Ok(None),
        }
    });
    let body = Body::from_stream(stream::iter([Ok(header.into_bytes()), Ok(first)]).chain(rest));
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"orders.csv\""),
    ];
    Ok((headers, body).into_response())
}

fn header(staff: &Staff) -> String {
    [HEADER, if staff.has(Role::Fulfilment) { ",address,metadata" } else { "" }].concat()
}

impl Export {
    async fn page(&self, cursor: Option<SearchCursor>) -> Result<(Vec<u8>, Option<SearchCursor>)> {
        let page = self.store.orders.search(&self.filter, cursor, PAGE).await?;
        let mut csv = csv::WriterBuilder::new()
            .has_headers(false)
            .terminator(csv::Terminator::CRLF)
            .from_writer(Vec::new());
        for order in as_seen_by(&self.staff, &self.store, page.orders).await? {
            write_row(&mut csv, &order)
                .expect("every row has the same columns, and goes to memory");
        }
        let mut rows = csv.into_inner().unwrap_or_default();
        // An order with a damaged event gets a row too, so that the file cannot pass for whole.
        for id in page.unreadable {
            let cell = |column: &str| match column {
                "\u{feff}id" => id.to_string(),
                "status" => "unreadable".to_owned(),
                _ => String::new(),
            };
            let cells = Vec::from_iter(header(&self.staff).split(',').map(cell));
            rows.extend((cells.join(",") + "\r\n").bytes());
        }
        Ok((rows, page.next))
    }
}

fn write_row(csv: &mut csv::Writer<Vec<u8>>, order: &Order) -> csv::Result<()> {
    let applied = order.payments.iter().find(|payment| payment.reason.is_none());
    let refunds_due =
        order.payments.iter().filter(|payment| payment.status == PaymentStatus::RefundDue).count();
    let json = |object: &Option<JsonObject>| {
        inert(object.as_ref().map_or("", JsonObject::as_str)).into_owned()
    };
    let details: Vec<_> = order
        .details
        .iter()
        .flat_map(|details| [json(&details.address), json(&details.metadata)])
        .collect();
    csv.serialize((
        (
            order.id,
            inert(&order.offer_id),
            inert(&order.buyer_id),
            inert(&order.sku),
            inert(&order.title),
        ),
        (
            order.variant.as_deref().map(inert),
            order.quantity,
            order.unit_price,
            order.total,
            order.currency,
        ),
        (
            order.unit_price.decimal(order.currency),
            order.total.decimal(order.currency),
            order.status,
            order.version,
        ),
        (order.reserved_at, order.expires_at, order.paid_at),
        (applied.map(|payment| inert(&payment.payment_id)), refunds_due, details),
    ))
}

/// Puts an apostrophe wherever a spreadsheet could see a formula begin: at the start of the text,
/// and after a semicolon or tab, at which some locales split cells.
fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = |cell: &str| {
        let cell = cell.trim_start_matches(|first: char| first.is_whitespace() || first == '"');
        cell.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    let cells = || text.split_inclusive([';', '\t']);
    match cells().any(is_formula) {
        true => cells().flat_map(|cell| [if is_formula(cell) { "'" } else { "" }, cell]).collect(),
        false => text.into(),
    }
}
