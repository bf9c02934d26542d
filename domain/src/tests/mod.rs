//! The rules as stories: given this has happened, when this is asked, then this is recorded.

mod auditing;
mod buying;
mod drawing;
mod lifecycle;
mod line;
mod model;
mod ordering;
mod paying;
mod refunding;
mod rule_versions;
mod values;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::{EventType::*, *};

const STREAM: StreamId = StreamId(7);
const OPENS: i64 = 1000;
const ENDS: i64 = 5000;
const WINDOW: i64 = 900;
const PRICE: u64 = 1999;

fn second(second: i64) -> Timestamp {
    Timestamp::default().plus_seconds(second)
}

fn parse<T: std::str::FromStr<Err = BadValue>>(text: &str) -> T {
    text.parse().unwrap()
}

fn terms(changes: Value) -> Terms {
    let mut terms = json!({
        "sale": null, "sku": "P", "title": "Phone", "image_url": null, "list_price": null, "price": PRICE,
        "currency": "CNY", "stock": 1, "variants": [], "per_buyer_limit": 1, "starts_at": second(OPENS),
        "ends_at": second(ENDS), "payment_window_seconds": WINDOW, "metadata": null, "rehearsal": false,
        "max_lapsed_orders": null,
    });
    terms.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_str(&terms.to_string()).unwrap()
}

fn sizes(limit: u32) -> Value {
    let variants = json!([{ "sku": "S", "title": "Small", "stock": 1 }, { "sku": "M", "title": "Medium", "stock": 3 }]);
    json!({ "stock": null, "variants": variants, "per_buyer_limit": limit })
}

/// Someone's command.
#[derive(Clone, Debug)]
struct Ask(Actor, Command);

/// `ann` is Ann's first order and `ann/2` her second. Their codes were issued at the opening.
fn order(name: &str) -> OrderId {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    OrderId::new(second(OPENS), STREAM, hasher.finish())
}

fn buyer(name: &str) -> BuyerId {
    parse(name.split('/').next().unwrap())
}

fn by_buyer(name: &str, command: fn(OrderId) -> Command) -> Ask {
    Ask(Actor::Buyer(buyer(name)), command(order(name)))
}

fn admin(command: Command) -> Ask {
    Ask(Actor::Staff(parse("ops")), command)
}

fn edit(change: impl FnOnce(&mut Edit)) -> Ask {
    let mut edit = Edit::default();
    change(&mut edit);
    admin(Command::Edit(Box::new(edit)))
}

fn restock(stock: u64) -> Ask {
    edit(|edit| edit.stock = Stock::new(stock).ok())
}

fn reserve_with(name: &str, change: impl FnOnce(&mut Reserve)) -> Ask {
    let permit = Permit { order: order(name), price_revision: 0 };
    let mut request =
        Reserve { buyer: buyer(name), permit, sku: None, quantity: Quantity::ONE, hold: false };
    change(&mut request);
    Ask(Actor::Buyer(buyer(name)), Command::Reserve(request))
}

fn reserve(name: &str) -> Ask {
    reserve_with(name, |_| {})
}

fn reserve_size(name: &str, sku: &str, quantity: u64) -> Ask {
    reserve_with(name, |request| {
        (request.sku, request.quantity) = (Some(parse(sku)), Quantity::new(quantity).unwrap())
    })
}

fn hold(name: &str) -> Ask {
    reserve_with(name, |request| request.hold = true)
}

fn cancel(name: &str) -> Ask {
    by_buyer(name, Command::Cancel)
}

fn pay_amount(id: OrderId, payment: &str, amount: u64, currency: &str) -> Ask {
    let receipt = Receipt {
        payment_id: parse(payment),
        amount: Money::new(amount).unwrap(),
        currency: parse(currency),
    };
    admin(Command::Pay(id, Box::new(receipt)))
}

fn pay(name: &str, payment: &str) -> Ask {
    pay_amount(order(name), payment, PRICE, "CNY")
}

fn refund(id: OrderId, payment: &str, refund: &str, restock: bool) -> Ask {
    refund_part(id, (payment, refund), None, restock, None)
}

fn refund_part(
    id: OrderId,
    (payment, refund): (&str, &str),
    amount: Option<u64>,
    restock: bool,
    units: Option<u64>,
) -> Ask {
    let amount = amount.map(|amount| Money::new(amount).unwrap());
    let quantity = units.map(|units| Quantity::new(units).unwrap());
    let (refund_id, payment_id) = (parse(refund), parse(payment));
    admin(Command::Refund(
        id,
        Box::new(Refund { refund_id, payment_id, restock, amount, quantity }),
    ))
}

fn void(id: OrderId, scope: VoidScope) -> Ask {
    admin(Command::Void(id, parse("a mistake"), scope))
}

fn as_entry(reservation: Ask) -> Ask {
    let Ask(actor, Command::Reserve(request)) = reservation else { panic!("{reservation:?}") };
    Ask(actor, Command::Enter(request))
}

fn enter(name: &str) -> Ask {
    as_entry(reserve(name))
}

fn draw_with(randomness: [u8; 32]) -> Ask {
    Ask(Actor::Worker, Command::MakeDraw(Box::new(DrawSeed::local(randomness))))
}

#[derive(Clone)]
struct Story {
    offer: Offer,
    now: Timestamp,
    events: Vec<Event>,
}

fn given_draft(changes: Value) -> Story {
    let creation = Creation::new(parse("phone"), terms(changes));
    let (offer, created) =
        Offer::create(STREAM, creation, admin(Command::Approve).0, second(0)).unwrap();
    Story { offer, now: second(0), events: vec![created] }
}

/// An approved offer, at its opening.
fn given(changes: Value) -> Story {
    given_draft(changes).and(admin(Command::Approve)).at(OPENS)
}

fn one_unit() -> Story {
    given(json!({}))
}

struct Outcome(Story, Result<Vec<EventType>, Refusal>);

impl Story {
    fn at(self, time: i64) -> Self {
        Self { now: second(time), ..self }
    }

    #[track_caller]
    fn and(self, ask: Ask) -> Self {
        let Outcome(story, outcome) = self.when(ask);
        assert!(
            outcome.as_ref().is_ok_and(|types| !types.is_empty()),
            "the story could not happen: {outcome:?}"
        );
        story
    }

    /// The worker does all that is due, and that must be `expected`.
    #[track_caller]
    fn worker_records(mut self, expected: &[EventType]) -> Self {
        let before = self.events.len();
        while let Some(command) = self.offer.due(self.now, self.now) {
            self = self.and(Ask(Actor::Worker, command));
        }
        assert_eq!(
            self.events[before..].iter().map(|event| event.change.event_type()).collect::<Vec<_>>(),
            expected
        );
        self
    }

    /// Ann's order is reserved, and then expires.
    fn ann_expired(self) -> Self {
        self.and(reserve("ann")).at(OPENS + WINDOW).worker_records(&[OrderExpired])
    }

    /// A reservation with a code issued just now.
    fn fresh(&self, name: &str) -> Ask {
        let permit = Permit {
            order: OrderId::new(self.now, STREAM, self.events.len() as u64),
            price_revision: self.offer.summary().price_revision,
        };
        reserve_with(name, |request| request.permit = permit)
    }

    /// A reservation is left queued, so that stories can take one step at a time.
    fn when(self, Ask(actor, command): Ask) -> Outcome {
        self.run(|offer, now, record| offer.execute_alone(&actor, &command, now, record))
    }

    /// The whole decision, as a writer makes it.
    fn when_in_full(self, Ask(actor, command): Ask) -> Outcome {
        self.run(|offer, now, record| offer.execute(&actor, &command, now, record))
    }

    fn run(
        mut self,
        execute: impl FnOnce(&mut Offer, Timestamp, &mut dyn FnMut(Event)) -> Result<bool, Refusal>,
    ) -> Outcome {
        let mut events = Vec::new();
        let outcome = execute(&mut self.offer, self.now, &mut |event| events.push(event));
        let types: Vec<_> = events.iter().map(|event| event.change.event_type()).collect();
        assert_eq!(outcome == Ok(true), !types.is_empty());
        self.events.extend(events);
        Outcome(self, outcome.map(|_| types))
    }

    /// The audit of the whole story.
    fn audit(&self) -> Result<Audit, Violation> {
        let mut audit = Audit::start(STREAM, &self.events[0])?;
        self.events[1..].iter().try_for_each(|event| audit.push(event))?;
        audit.finish().map(|()| audit)
    }

    fn order(&self, name: &str) -> &Order {
        self.offer.order(order(name)).unwrap()
    }

    #[track_caller]
    fn has_units(self, available: u64, held: u64, sold: u64) -> Self {
        let summary = self.offer.summary();
        assert_eq!((summary.available(), summary.units()), (available, Units { held, sold }));
        self
    }

    #[track_caller]
    fn has_order(self, name: &str, status: OrderStatus) -> Self {
        assert_eq!(self.order(name).status, status);
        self
    }

    #[track_caller]
    fn has_status(self, status: OfferStatus) -> Self {
        assert_eq!(self.offer.summary().status(self.now), status);
        self
    }
}

impl Outcome {
    #[track_caller]
    fn then(self, event_type: EventType) -> Story {
        self.then_all(&[event_type])
    }

    #[track_caller]
    fn then_all(self, event_types: &[EventType]) -> Story {
        assert_eq!(self.1.as_deref(), Ok(event_types));
        self.0
    }

    #[track_caller]
    fn then_nothing(self) -> Story {
        self.then_all(&[])
    }

    #[track_caller]
    fn then_refused(self, refusal: Refusal) -> Story {
        assert_eq!(self.1, Err(refusal));
        self.0
    }

    /// Refused as invalid or as out of place, with `words` in the message.
    #[track_caller]
    fn then_told(self, words: &str) -> Story {
        let told = matches!(&self.1, Err(refusal @ (Refusal::Invalid(_) | Refusal::InvalidState(_))) if refusal.to_string().contains(words));
        assert!(told, "wanted {words:?}, got {:?}", self.1);
        self.0
    }
}
