//! Order codes, checkout and ReserveSeckill.

use std::sync::Arc;

use crate::{
    BuyerId, Change, Offer, Order, Permit, Quantity, Refusal, Reservation, Reserve, StockItem,
    Summary, Timestamp, order_book::Usage,
};

impl Offer {
    /// Stock is held here and nowhere else.
    pub(crate) fn reserve(
        &self,
        request: &Reserve,
        now: Timestamp,
    ) -> Result<Option<Change>, Refusal> {
        if let Some(order) = self.order(request.permit.order) {
            return self.ensure_repeat_of(order, request).map(|()| None);
        }
        let item = self.summary.item_for(request, now)?;
        self.ensure_within_limits(&request.buyer, request.quantity)?;
        self.summary.ensure_available(item, request.quantity)?;
        Ok(Some(Change::Reserved {
            order: request.permit.order,
            buyer: request.buyer.clone(),
            reservation: self.reservation_for(item, request, now),
        }))
    }

    fn ensure_repeat_of(&self, order: &Order, request: &Reserve) -> Result<(), Refusal> {
        let item = self.summary.terms.item(request.sku.as_ref());
        let same = order.buyer == request.buyer
            && order.reservation.quantity == request.quantity
            && item.is_ok_and(|item| *item.sku == order.reservation.sku);
        if same { Ok(()) } else { Err(Refusal::CodeUsed) }
    }

    pub(super) fn is_within_limit(&self, usage: Usage, quantity: Quantity) -> bool {
        usage.units.saturating_add(quantity.get()) <= self.summary.terms.per_buyer_limit.get()
    }

    fn ensure_within_limits(&self, buyer: &BuyerId, quantity: Quantity) -> Result<(), Refusal> {
        let (terms, usage) = (&self.summary.terms, self.orders.usage_of(buyer));
        let orders = || self.orders.counted_for(buyer);
        if !self.is_within_limit(usage, quantity) {
            return Err(Refusal::LimitReached {
                limit: terms.per_buyer_limit.get(),
                orders: orders(),
            });
        }
        match terms.max_lapsed_orders.map(Quantity::get) {
            Some(limit) if usage.lapsed_orders >= limit => {
                Err(Refusal::TooManyLapsed { limit, orders: orders() })
            }
            _ => Ok(()),
        }
    }

    fn reservation_for(
        &self,
        item: StockItem<'_>,
        request: &Reserve,
        now: Timestamp,
    ) -> Arc<Reservation> {
        let terms = &self.summary.terms;
        let reservation = Reservation {
            offer_id: self.summary.id.clone(),
            sku: item.sku.clone(),
            title: terms.title.clone(),
            variant: item.variant.cloned(),
            quantity: request.quantity,
            unit_price: terms.price,
            currency: terms.currency,
            expires_at: now.plus_seconds(terms.payment_window_seconds.into()),
            hold: request.hold,
        };
        match &self.last_reservation {
            Some(last) if **last == reservation => Arc::clone(last),
            _ => Arc::new(reservation),
        }
    }
}

impl Summary {
    /// The item that `request` would buy, checked as far as can be without the buyer's orders.
    pub fn checkout(&self, request: &Reserve, now: Timestamp) -> Result<StockItem<'_>, Refusal> {
        let item = self.item_for(request, now)?;
        if request.quantity > self.terms.per_buyer_limit {
            let limit = self.terms.per_buyer_limit.get();
            return Err(Refusal::LimitReached { limit, orders: Vec::new() });
        }
        self.ensure_available(item, request.quantity)?;
        Ok(item)
    }

    /// Whether the buyer may have an order code, and use one.
    pub fn ensure_open_to(&self, buyer: &BuyerId, now: Timestamp) -> Result<(), Refusal> {
        if !self.approved || self.terms.rehearsal != buyer.is_rehearsal() {
            Err(Refusal::NoSuchOffer)
        } else if self.has_ended(now) {
            Err(Refusal::Ended)
        } else if self.paused {
            Err(Refusal::Paused)
        } else if now < self.terms.starts_at {
            Err(Refusal::NotStarted)
        } else {
            Ok(())
        }
    }

    fn item_for(&self, request: &Reserve, now: Timestamp) -> Result<StockItem<'_>, Refusal> {
        self.ensure_open_to(&request.buyer, now)?;
        self.ensure_good(request.permit, now)?;
        self.terms.item(request.sku.as_ref())
    }

    fn ensure_good(&self, permit: Permit, now: Timestamp) -> Result<(), Refusal> {
        if permit.order.stream() != self.stream {
            Err(Refusal::InvalidCode)
        } else if now >= permit.expires_at() || permit.price_revision != self.price_revision {
            Err(Refusal::CodeExpired)
        } else {
            Ok(())
        }
    }

    pub(super) fn ensure_available(
        &self,
        item: StockItem<'_>,
        quantity: Quantity,
    ) -> Result<(), Refusal> {
        match self.available_of(item) {
            0 => Err(Refusal::SoldOut),
            available if available < quantity.get().into() => {
                Err(Refusal::InsufficientStock { available })
            }
            _ => Ok(()),
        }
    }
}
