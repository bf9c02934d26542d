//! Seeded random histories, judged after every command by a model that shares no code with the
//! rules: it keeps a plain list of orders and counts everything afresh each time.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;

const SKUS: [&str; 2] = ["S", "M"];
const MAX_LAPSED: usize = 3;

#[derive(Clone, Debug)]
struct Row {
    id: OrderId,
    buyer: String,
    size: usize,
    quantity: u64,
    total: u64,
    deadline: i64,
    status: &'static str,
    restocked: bool,
    lapsed: bool,
    /// By payment id: the amount, and "applied", "due" or "refunded".
    payments: BTreeMap<String, (u64, &'static str)>,
}

impl Row {
    fn is_open(&self) -> bool {
        ["queued", "reserved", "awaiting_payment"].contains(&self.status)
    }

    fn create(&mut self) {
        self.status = if self.total == 0 { "paid" } else { "awaiting_payment" };
    }

    fn is_sold(&self) -> bool {
        self.status == "paid" || self.status == "refunded" && !self.restocked
    }
}

#[derive(Clone)]
struct Model {
    rows: Vec<Row>,
    stock: [u64; 2],
    limit: u64,
    price: u64,
    paused: bool,
    ends: i64,
    closed: bool,
    settled: bool,
    now: i64,
}

impl Model {
    fn count(&self, wanted: impl Fn(&Row) -> bool) -> u64 {
        self.rows.iter().filter(|row| wanted(row)).map(|row| row.quantity).sum()
    }

    fn taken(&self, wanted: impl Fn(&Row) -> bool) -> u64 {
        self.count(|row| (row.is_open() || row.is_sold()) && wanted(row))
    }

    fn has_room(&self, row: &Row) -> bool {
        self.taken(|other| other.buyer == row.buyer) + row.quantity <= self.limit
            && self.taken(|other| other.size == row.size) + row.quantity <= self.stock[row.size]
    }

    /// Draws a command, takes its effect, and says whether it should record an event.
    fn step(&mut self, random: &mut StdRng, story: &Story) -> (Ask, bool) {
        match random.random_range(0..100) {
            roll if roll < 35 || self.rows.is_empty() => self.reserve(random, story),
            35..88 => self.act_on_order(random),
            _ => self.administer(random),
        }
    }

    fn reserve(&mut self, random: &mut StdRng, story: &Story) -> (Ask, bool) {
        let (size, quantity, hold) =
            (random.random_range(0..2), random.random_range(1..=2), random.random());
        let row = Row {
            id: OrderId::new(story.now, STREAM, random.random()),
            buyer: format!("b{}", random.random_range(0..6)),
            size,
            quantity,
            total: self.price * quantity,
            deadline: self.now + WINDOW,
            status: if hold { "reserved" } else { "queued" },
            restocked: false,
            lapsed: false,
            payments: BTreeMap::new(),
        };
        let ask = reserve_with(&row.buyer, |request| {
            request.permit =
                Permit { order: row.id, price_revision: story.offer.summary().price_revision };
            (request.sku, request.quantity, request.hold) =
                (Some(parse(SKUS[size])), Quantity::new(quantity).unwrap(), hold);
        });
        let lapsed =
            self.rows.iter().filter(|other| other.buyer == row.buyer && other.lapsed).count();
        let wins =
            !self.paused && self.now < self.ends && self.has_room(&row) && lapsed < MAX_LAPSED;
        self.rows.extend(wins.then_some(row));
        (ask, wins)
    }

    fn act_on_order(&mut self, random: &mut StdRng) -> (Ask, bool) {
        let index = random.random_range(0..self.rows.len());
        let can_revive = self.rows[index].status == "expired"
            && !(self.settled || self.paused || self.closed)
            && self.price * self.rows[index].quantity <= self.rows[index].total
            && self.has_room(&self.rows[index]);
        let (row, payment) = (&mut self.rows[index], format!("p{}", random.random_range(0..3)));
        let (before, owner) = (format!("{row:?}"), Actor::Buyer(parse(&row.buyer)));
        let ask = match random.random_range(0..10) {
            0 => {
                if row.is_open()
                    || row.status == "expired"
                    || row.status == "paid" && row.total == 0
                {
                    row.status = "cancelled";
                }
                admin(Command::Cancel(row.id))
            }
            1 => {
                if row.is_open() {
                    (row.status, row.lapsed) = ("cancelled", true);
                }
                Ask(owner, Command::Cancel(row.id))
            }
            2 => {
                if ["queued", "reserved"].contains(&row.status) && self.now < row.deadline {
                    row.create();
                }
                Ask(owner, Command::CreateOrder(row.id))
            }
            3 => {
                return (
                    Ask(owner, Command::ChangeDetails(row.id)),
                    !["paid", "refunded"].contains(&row.status),
                );
            }
            4..8 => {
                let amount = row.total + u64::from(random.random_bool(0.2));
                if amount > 0 && !row.payments.contains_key(&payment) {
                    let applies = amount == row.total && (row.is_open() || can_revive);
                    row.payments
                        .insert(payment.clone(), (amount, if applies { "applied" } else { "due" }));
                    if applies {
                        (row.status, row.lapsed) = ("paid", false);
                    }
                }
                pay_amount(row.id, &payment, amount, "CNY")
            }
            _ => {
                let restock = random.random();
                if let Some((_, state)) = row.payments.get_mut(&payment)
                    && std::mem::replace(state, "refunded") == "applied"
                {
                    (row.status, row.restocked) = ("refunded", restock);
                }
                refund(row.id, &payment, &format!("r-{payment}"), restock)
            }
        };
        (ask, before != format!("{row:?}"))
    }

    fn administer(&mut self, random: &mut StdRng) -> (Ask, bool) {
        let (editable, running) = (!self.settled, !self.settled && !self.closed);
        let set = |field: &mut u64, value: u64, allowed: bool| {
            allowed && std::mem::replace(field, value) != value
        };
        match random.random_range(0..40) {
            0 => {
                (self.closed, self.ends) = (true, self.ends.min(self.now));
                (admin(Command::Close), running)
            }
            1..4 => (admin(Command::Pause), running && !std::mem::replace(&mut self.paused, true)),
            4..16 => {
                (admin(Command::Resume), running && std::mem::replace(&mut self.paused, false))
            }
            16..20 => {
                let price = 500 * random.random_range(0..6);
                (
                    edit(|edit| edit.price = Money::new(price).ok()),
                    set(&mut self.price, price, editable),
                )
            }
            20..24 => {
                let limit = random.random_range(1..5);
                (
                    edit(|edit| edit.per_buyer_limit = Quantity::new(limit).ok()),
                    set(&mut self.limit, limit, editable),
                )
            }
            _ => {
                let (size, stock) = (random.random_range(0..2), random.random_range(0..12));
                let fits = stock >= self.taken(|row| row.size == size);
                let variant = VariantEdit {
                    sku: parse(SKUS[size]),
                    title: None,
                    stock: Stock::new(stock).ok(),
                };
                (
                    edit(|edit| edit.variants = Some(vec![variant])),
                    set(&mut self.stock[size], stock, editable && fits),
                )
            }
        }
    }

    fn work(&mut self) {
        for row in self.rows.iter_mut().filter(|row| row.is_open()) {
            if row.deadline <= self.now {
                (row.status, row.lapsed) = ("expired", true);
            } else if row.status == "queued" {
                row.create();
            }
        }
        self.settled |= self.now >= self.ends + WINDOW && self.count(Row::is_open) == 0;
    }

    fn assert_matches(&self, offer: &Offer) {
        let summary = offer.summary();
        for item in summary.terms.items() {
            let held = self.count(|row| row.size == item.index && row.is_open());
            let sold = self.count(|row| row.size == item.index && row.is_sold());
            assert_eq!(summary.units_of(item), Units { held, sold });
            assert_eq!(summary.available_of(item) + held + sold, self.stock[item.index]);
        }
        assert_eq!((summary.settled, offer.orders().count()), (self.settled, self.rows.len()));
        for row in &self.rows {
            let order = offer.order(row.id).unwrap();
            assert_eq!(
                (&*order.status.to_string(), order.payments.len()),
                (row.status, row.payments.len())
            );
        }
        let payments = || self.rows.iter().flat_map(|row| row.payments.values());
        let money = |state| {
            payments()
                .filter(|payment| payment.1 == state)
                .map(|payment| u128::from(payment.0))
                .sum()
        };
        let (takings, _) = offer.takings();
        assert_eq!(
            [takings.paid, takings.refund_due, takings.refunded],
            ["applied", "due", "refunded"].map(money)
        );
    }
}

/// Plays a stretch of another future, due work included, and takes it back.
fn stray(story: &mut Story, mut model: Model, random: &mut StdRng) {
    let asks: Vec<_> =
        (0..random.random_range(1..12)).map(|_| model.step(random, story).0).collect();
    let now = story.now.plus_seconds(random.random_range(0..2 * WINDOW));
    let due_before = story.offer.next_due();
    let undo = story.offer.tentatively(|offer| {
        for Ask(actor, command) in asks {
            let _ = offer.execute(&actor, &command, story.now, drop);
        }
        while let Some(due) = offer.due(now).filter(|_| random.random_bool(0.8)) {
            offer.execute(&Actor::Worker, &due, now, drop).unwrap();
        }
    });
    story.offer.undo(undo);
    let is_due = |due: Option<Timestamp>| due.map(|due| due.max(story.now));
    assert_eq!(is_due(story.offer.next_due()), is_due(due_before));
}

fn history(seed: u64) -> Story {
    let mut terms = sizes(2);
    terms["max_lapsed_orders"] = MAX_LAPSED.into();
    let (mut random, mut story) = (StdRng::seed_from_u64(seed), given(terms));
    let (rows, stock, now) = (Vec::new(), [1, 3], OPENS);
    let mut model = Model {
        rows,
        stock,
        limit: 2,
        price: PRICE,
        paused: false,
        ends: ENDS,
        closed: false,
        settled: false,
        now,
    };
    for _ in 0..200 {
        model.now += random.random_range(0..60);
        story = story.at(model.now);
        if random.random_bool(0.1) {
            stray(&mut story, model.clone(), &mut random);
        }
        if random.random_bool(0.15) {
            let was_due = story.offer.next_due().is_some_and(|due| due <= story.now);
            assert_eq!(was_due, story.offer.due(story.now).is_some(), "seed {seed}");
            while let Some(command) = story.offer.due(story.now) {
                story = story.and(Ask(Actor::Worker, command));
            }
            model.work();
        } else {
            let (ask, should_record) = model.step(&mut random, &story);
            let Outcome(after, outcome) = story.when(ask.clone());
            assert_eq!(
                outcome.as_ref().is_ok_and(|types| !types.is_empty()),
                should_record,
                "seed {seed}: {ask:?} gave {outcome:?}"
            );
            story = match should_record && !matches!(ask.1, Command::ChangeDetails(_)) {
                true => after.when(ask).then_nothing(),
                false => after,
            };
        }
        model.assert_matches(&story.offer);
    }
    story
}

#[test]
fn every_command_agrees_with_the_model_and_every_history_replays_and_audits() {
    let mut seen = BTreeSet::new();
    for seed in 0..300 {
        let Story { offer, events, .. } = history(seed);
        let mut audit = Audit::start(STREAM, &events[0]).unwrap();
        for event in &events[1..] {
            assert_eq!(audit.push(event), Ok(()), "seed {seed}");
            let summary = audit.offer().summary();
            assert_eq!(
                summary.available() + summary.units().taken(),
                summary.stock(),
                "seed {seed}"
            );
        }
        assert_eq!(audit.offer().summary(), offer.summary());
        for order in offer.orders() {
            let own_events = events.iter().filter(|event| event.change.order() == Some(order.id));
            assert_eq!(Order::fold(own_events).as_ref(), Some(order));
        }
        seen.extend(events.iter().map(|event| event.change.event_type().name()));
    }
    // These histories all start under the current rules.
    seen.insert(OfferRulesChanged.name());
    assert_eq!(seen.len(), EventType::ALL.len(), "the histories missed a type: {seen:?}");
}
