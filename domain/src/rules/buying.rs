//! Order codes, checkout and ReserveSeckill.

use std::sync::Arc;

use crate::{
    BuyerId, Change, Line, Offer, Order, Permit, Quantity, Refusal, Reservation, Reserve, Summary,
    Timestamp,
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
        let line = self.summary.line_for(request, now)?;
        self.ensure_within_limit(&request.buyer, request.quantity)?;
        self.summary.ensure_available(line, request.quantity)?;
        Ok(Some(Change::Reserved {
            order: request.permit.order,
            buyer: request.buyer.clone(),
            reservation: self.reservation_for(line, request, now),
        }))
    }

    fn ensure_repeat_of(&self, order: &Order, request: &Reserve) -> Result<(), Refusal> {
        let line = self.summary.terms.line(request.sku.as_ref());
        let same = order.buyer == request.buyer
            && order.reservation.quantity == request.quantity
            && line.is_ok_and(|line| *line.sku == order.reservation.sku);
        if same { Ok(()) } else { Err(Refusal::CodeUsed) }
    }

    pub(super) fn is_within_limit(&self, buyer: &BuyerId, quantity: Quantity) -> bool {
        let limit = self.summary.terms.per_buyer_limit.get();
        self.orders.units_of(buyer) + u64::from(quantity.get()) <= limit.into()
    }

    fn ensure_within_limit(&self, buyer: &BuyerId, quantity: Quantity) -> Result<(), Refusal> {
        if self.is_within_limit(buyer, quantity) {
            return Ok(());
        }
        Err(Refusal::LimitReached {
            limit: self.summary.terms.per_buyer_limit.get(),
            orders: self.orders.counted_for(buyer),
        })
    }

    fn reservation_for(
        &self,
        line: Line<'_>,
        request: &Reserve,
        now: Timestamp,
    ) -> Arc<Reservation> {
        let terms = &self.summary.terms;
        let reservation = Reservation {
            offer_id: self.summary.id.clone(),
            sku: line.sku.clone(),
            title: terms.title.clone(),
            variant: line.variant.cloned(),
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
    /// The line that `request` would buy, checked as far as can be without the buyer's orders.
    pub fn checkout(&self, request: &Reserve, now: Timestamp) -> Result<Line<'_>, Refusal> {
        let line = self.line_for(request, now)?;
        if request.quantity > self.terms.per_buyer_limit {
            let limit = self.terms.per_buyer_limit.get();
            return Err(Refusal::LimitReached { limit, orders: Vec::new() });
        }
        self.ensure_available(line, request.quantity)?;
        Ok(line)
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

    fn line_for(&self, request: &Reserve, now: Timestamp) -> Result<Line<'_>, Refusal> {
        self.ensure_open_to(&request.buyer, now)?;
        self.ensure_good(request.permit, now)?;
        self.terms.line(request.sku.as_ref())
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
        line: Line<'_>,
        quantity: Quantity,
    ) -> Result<(), Refusal> {
        match self.available_of(line) {
            0 => Err(Refusal::SoldOut),
            available if available < quantity.get().into() => {
                Err(Refusal::InsufficientStock { available })
            }
            _ => Ok(()),
        }
    }
}
