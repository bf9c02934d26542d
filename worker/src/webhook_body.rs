//! A webhook's body, folded from the log whenever it is sent.

use seckill_domain::{EventType, Order, Summary};
use seckill_event_store::{Delivery, Error, Record, Result, Store, Until};
use seckill_wire::{self as wire, Webhook, WebhookType};

/// For each delivery about an order, that order as it stood right after the event.
pub(crate) async fn orders_of(
    store: &Store,
    deliveries: &[Delivery],
) -> Result<Vec<Option<Result<Order>>>> {
    let place = |delivery: &Delivery| Some((delivery.event.as_ref()?.order?, delivery.version));
    let places = Vec::from_iter(deliveries.iter().filter_map(place));
    let mut orders = store.orders.as_of(&places).await?.into_iter();
    Ok(deliveries.iter().map(|delivery| place(delivery).and_then(|_| orders.next())).collect())
}

pub(crate) async fn body(
    store: &Store,
    delivery: &Delivery,
    order: Option<Result<Order>>,
) -> Result<Vec<u8>> {
    let damaged = |reason: &str| {
        let Delivery { stream, version, .. } = *delivery;
        Error::Damaged { stream, version, reason: reason.to_owned() }
    };
    let Record { event_type, at, .. } =
        delivery.event.as_ref().ok_or_else(|| damaged("it is missing"))?;
    let (event_type, timestamp) = (EventType::named(event_type), *at);
    let webhook_type =
        event_type.and_then(WebhookType::of).ok_or_else(|| damaged("it has no webhook"))?.name;
    let json = match order.transpose()? {
        Some(order) => {
            serde_json::to_vec(&Webhook { webhook_type, timestamp, data: wire::Order::from(order) })
        }
        None if event_type == Some(EventType::OfferSettled) => {
            let summary =
                offer_at(store, delivery).await?.ok_or_else(|| damaged("it has no offer"))?;
            let data = wire::Offer::for_staff(&summary, timestamp);
            serde_json::to_vec(&Webhook { webhook_type, timestamp, data })
        }
        None => return Err(damaged("it names no order")),
    };
    json.map_err(|error| Error::Unexpected(error.to_string()))
}

async fn offer_at(store: &Store, delivery: &Delivery) -> Result<Option<Summary>> {
    match store.offers.of_streams(&[delivery.stream]).await?.pop() {
        Some(now) if now.head.version == delivery.version => Ok(Some(Summary::clone(&now.summary))),
        _ => {
            let then = store.log.replay(delivery.stream, Until::Version(delivery.version)).await?;
            Ok(then.offer().map(|offer| offer.summary().clone()))
        }
    }
}
