//! Seeded random histories, judged after every command by a model that shares no code with the
//! rules: it keeps a plain list of orders and counts everything afresh each time.

mod commands;
mod rows;

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use sha2::{Digest as _, Sha256};

use self::rows::Row;
use super::*;

const SKUS: [&str; 2] = ["S", "M"];
const MAX_LAPSED: usize = 3;
const DRAW_AT: i64 = OPENS + 800;

#[derive(Clone, Default)]
struct Model {
    rows: Vec<Row>,
    stock: [u64; 2],
    limit: u64,
    price: u64,
    grace: i64,
    has_draw: bool,
    has_waiting_list: bool,
    randomness: Option<[u8; 32]>,
    paused: bool,
    ends: i64,
    closed: bool,
    settled: bool,
    now: i64,
}

impl Model {
    fn taken(&self, wanted: impl Fn(&Row) -> bool) -> u64 {
        self.rows.iter().filter(|row| wanted(row)).map(|row| row.held() + row.sold()).sum()
    }

    fn free(&self, size: usize) -> u64 {
        self.stock[size] - self.taken(|row| row.size == size)
    }

    fn is_within_limit(&self, row: &Row) -> bool {
        let own = self.rows.iter().filter(|other| other.buyer == row.buyer);
        let waited_for: u64 = own.filter(|it| it.status == "waiting").map(|it| it.quantity).sum();
        self.taken(|other| other.buyer == row.buyer) + waited_for + row.quantity <= self.limit
    }

    fn awaits_draw(&self) -> bool {
        self.has_draw && self.randomness.is_none()
    }

    /// The rows that wait, first in line first.
    fn line(&self) -> Vec<usize> {
        let mut line =
            Vec::from_iter((0..self.rows.len()).filter(|it| self.rows[*it].status == "waiting"));
        line.sort_by_cached_key(|index| match self.randomness {
            Some(randomness) if self.rows[*index].made_at < DRAW_AT => {
                let ticket = Sha256::digest(self.rows[*index].id.as_bytes());
                (
                    false,
                    Sha256::digest([&b"seckill-draw-1"[..], &randomness, &ticket].concat())
                        .to_vec(),
                )
            }
            _ => (true, Vec::new()),
        });
        line
    }

    /// Returns how many entries won.
    fn serve(&mut self) -> usize {
        if self.paused || self.awaits_draw() || self.now >= self.ends {
            return 0;
        }
        let mut winners = 0;
        for index in self.line() {
            if self.rows[index].quantity <= self.free(self.rows[index].size) {
                let row = &mut self.rows[index];
                (row.price, row.deadline) = (row.price.min(self.price), self.now + WINDOW);
                row.create();
                winners += 1;
            }
        }
        winners
    }

    fn work(&mut self) {
        let is_overdue =
            |row: &Row, model: &Self| row.is_open() && row.deadline + model.grace <= model.now;
        while let Some(index) = (0..self.rows.len())
            .filter(|index| is_overdue(&self.rows[*index], self))
            .min_by_key(|index| self.rows[*index].deadline)
        {
            (self.rows[index].status, self.rows[index].lapsed) = ("expired", true);
            self.serve();
        }
        for row in &mut self.rows {
            match row.status {
                "queued" => row.create(),
                "waiting" if self.now >= self.ends => row.status = "lost",
                _ => {}
            }
        }
        self.settled |= self.now >= self.ends + WINDOW && !self.rows.iter().any(Row::is_open);
    }

    fn assert_matches(&self, offer: &Offer) {
        let summary = offer.summary();
        for item in summary.terms.items() {
            let rows = || self.rows.iter().filter(|row| row.size == item.index);
            let (held, sold) = (rows().map(Row::held).sum(), rows().map(Row::sold).sum());
            assert_eq!(summary.units_of(item), Units { held, sold });
            assert_eq!(summary.available_of(item) + held + sold, self.stock[item.index]);
        }
        assert_eq!((summary.settled, offer.orders().count()), (self.settled, self.rows.len()));
        for row in &self.rows {
            let order = offer.order(row.id).unwrap();
            let money = order.money();
            assert_eq!(
                (
                    &*order.status.to_string(),
                    order.total().get(),
                    money.payments.len(),
                    money.early_refunds.len()
                ),
                (row.status, row.total(), row.payments.len(), row.early.len())
            );
        }
        let mut places = [0; 2];
        for row in self.line().into_iter().map(|index| &self.rows[index]) {
            places[row.size] += 1;
            assert_eq!(offer.place_of(row.id), (!self.awaits_draw()).then_some(places[row.size]));
        }
        let mut expected = Takings::none(parse("CNY"));
        for payment in self.rows.iter().flat_map(|row| row.payments.values()) {
            let (left, refunded) = (payment.amount - payment.refunded, payment.refunded);
            *if payment.is_due { &mut expected.refund_due } else { &mut expected.paid } +=
                u128::from(left);
            *if payment.was_applied { &mut expected.returned } else { &mut expected.bounced } +=
                u128::from(refunded);
        }
        assert_eq!(*Takings::entry(&mut summary.takings.clone(), parse("CNY")), expected);
    }
}

/// Plays a stretch of another future, due work and a draw included, and takes it back.
fn stray(story: &mut Story, mut model: Model, random: &mut StdRng) {
    let asks: Vec<_> =
        (0..random.random_range(1..12)).map(|_| model.step(random, story).0).collect();
    let now = story.now.plus_seconds(random.random_range(0..2 * WINDOW));
    let due_before = story.offer.next_due();
    let undo = story.offer.tentatively(|offer| {
        for Ask(actor, command) in asks {
            let _ = offer.execute(&actor, &command, story.now, drop);
        }
        let _ = offer.execute(&Actor::Worker, &draw_with(random.random()).1, now, drop);
        while let Some(due) = offer.due(now, now).filter(|_| random.random_bool(0.8)) {
            offer.execute(&Actor::Worker, &due, now, drop).unwrap();
        }
    });
    story.offer.undo(undo);
    let is_due = |due: Option<Timestamp>| due.map(|due| due.max(story.now));
    assert_eq!(is_due(story.offer.next_due()), is_due(due_before));
}

fn work(mut story: Story, model: &mut Model, random: &mut StdRng) -> Story {
    let now = story.now;
    let was_due = story.offer.next_due().is_some_and(|due| due <= now);
    let awaits_randomness = story.offer.summary().awaits_randomness_at().is_some();
    assert_eq!(was_due, story.offer.due(now, now).is_some() || awaits_randomness);
    if model.awaits_draw() && (DRAW_AT..model.ends).contains(&model.now) && random.random() {
        story = story.and(draw_with(*model.randomness.insert(random.random())));
        model.serve();
    }
    while let Some(command) = story.offer.due(now, now) {
        story = story.and(Ask(Actor::Worker, command));
    }
    model.work();
    story
}

fn history(seed: u64) -> Story {
    let (has_draw, has_waiting_list, grace) = (seed % 4 >= 2, seed % 2 == 1, seed as i64 % 3 * 100);
    let mut terms = sizes(2);
    terms["max_lapsed_orders"] = MAX_LAPSED.into();
    terms["payment_grace_seconds"] = grace.into();
    terms["waiting_list"] = has_waiting_list.into();
    terms["draw"] = json!(has_draw.then(|| json!({ "at": second(DRAW_AT), "chain": null })));
    let (mut random, mut story) = (StdRng::seed_from_u64(seed), given(terms));
    let mut model = Model {
        stock: [1, 3],
        limit: 2,
        price: PRICE,
        grace,
        has_draw,
        has_waiting_list,
        ends: ENDS,
        now: OPENS,
        ..Model::default()
    };
    for _ in 0..200 {
        model.now += random.random_range(0..60);
        story = story.at(model.now);
        if random.random_bool(0.1) {
            stray(&mut story, model.clone(), &mut random);
        }
        if random.random_bool(0.15) {
            story = work(story, &mut model, &mut random);
        } else {
            let (ask, should_record) = model.step(&mut random, &story);
            let Outcome(after, outcome) = story.when(ask.clone());
            let types = outcome.clone().unwrap_or_default();
            assert_eq!(!types.is_empty(), should_record, "seed {seed}: {ask:?} gave {outcome:?}");
            // In these tests a decision awards up to three entries itself, and the worker the rest.
            let winners = model.serve();
            assert_eq!(
                types.iter().filter(|it| **it == OrderWon).count(),
                winners.min(3),
                "seed {seed}"
            );
            story =
                (3..winners).fold(after, |story, _| story.and(Ask(Actor::Worker, Command::Award)));
            if should_record && !matches!(ask.1, Command::ChangeDetails(_)) {
                story = story.when(ask).then_nothing();
            }
        }
        model.assert_matches(&story.offer);
    }
    story
}

#[test]
fn every_command_agrees_with_the_model_and_every_history_replays_and_audits() {
    let mut seen = BTreeSet::new();
    for seed in 0..400 {
        let Story { offer, events, .. } = history(seed);
        let mut audit = Audit::start(STREAM, &events[0]).unwrap();
        let (mut arrived, mut winners) = (0, BTreeSet::new());
        for event in &events[1..] {
            assert_eq!(audit.push(event), Ok(()), "seed {seed}");
            match &event.change {
                Change::Order(_, OrderChange::Paid(receipt)) => arrived += receipt.amount.get(),
                Change::Order(_, OrderChange::RefundDue(due)) => {
                    arrived += due.payment.amount.get()
                }
                Change::Order(id, OrderChange::Won(_)) => {
                    assert!(winners.insert(id), "seed {seed}")
                }
                _ => {}
            }
            let summary = audit.offer().summary();
            assert_eq!(
                summary.available() + summary.units().taken(),
                summary.stock(),
                "seed {seed}"
            );
            let cents =
                summary.takings.iter().map(|it| it.paid + it.refund_due + it.returned + it.bounced);
            assert_eq!(cents.sum::<u128>(), arrived.into(), "seed {seed}");
        }
        assert_eq!(audit.offer().summary(), offer.summary());
        for order in offer.orders() {
            let own_events = events.iter().filter(|event| event.change.order() == Some(order.id));
            assert_eq!(Order::fold(own_events).as_ref(), Some(order));
        }
        seen.extend(events.iter().map(|event| event.change.event_type().name()));
    }
    // These histories all start approved, and under the current rules.
    seen.extend([OfferRulesChanged, OfferDiscarded].map(EventType::name));
    assert_eq!(seen.len(), EventType::ALL.len(), "the histories missed a type: {seen:?}");
}
