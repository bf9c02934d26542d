//! One seeded history: buyers, staff, workers and faults, all at once.

use std::{ops::Range, sync::Arc, time::Duration};

use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use seckill_domain::{
    Actor, BuyerId, Command, Creation, DrawSeed, Edit, Failure, Money, Offer, Order, OrderId,
    Permit, Quantity, Receipt, Reserve, Stock, StreamId, Summary,
};
use seckill_event_store::{Encoder, Head, Run, Verifier};
use serde_json::json;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, timeout},
};

use super::{
    checker::Checker,
    database::{Bug, Database, Entry, State},
};
use crate::{
    dispatch::Committer,
    job::{Answer, Caller, Reply, Request},
};

const OPEN_SECONDS: i64 = 4;
pub const PAYMENT_WINDOW: Duration = Duration::from_secs(2);

pub struct Shop {
    pub database: Database,
    pub streams: Vec<StreamId>,
    has_lines: bool,
    writers: Mutex<Vec<Arc<Committer<Database>>>>,
    told: Mutex<Vec<String>>,
}

fn staff() -> Actor {
    Actor::Staff("ops".parse().unwrap())
}

impl Shop {
    /// With `has_lines`, offers have a draw, a waiting list or both.
    pub fn open(seed: u64, bug: Option<Bug>, has_lines: bool) -> Arc<Self> {
        let mut random = StdRng::seed_from_u64(seed);
        let (offers, writers) = (random.random_range(1..=3), random.random_range(2..=3));
        let mut state = State {
            fault_rate: [0.0, 0.01, 0.04, 0.1][random.random_range(0..4)],
            random,
            bug,
            checker: Checker::default(),
            entries: Vec::new(),
            replicated: offers as usize,
            era: 0,
            started: Instant::now(),
            clock_step_millis: 0,
            locks: Default::default(),
        };
        let streams = Vec::from_iter((1..=offers).map(StreamId));
        streams.iter().for_each(|stream| put_on_sale(&mut state, *stream, has_lines));
        state.checker.replicated();
        let database = Database(Arc::new(Mutex::new(state)));
        let shop = Self {
            database,
            streams,
            has_lines,
            writers: Mutex::default(),
            told: Mutex::default(),
        };
        *shop.writers.lock() = (0..writers).map(|_| shop.start_writer()).collect();
        Arc::new(shop)
    }

    /// About half of the writers get no memory budget, so they drop an offer as soon as it is idle.
    fn start_writer(&self) -> Arc<Committer<Database>> {
        let writer =
            Committer::new(self.database.clone(), self.pick(0..2) as usize * 1_000_000, drop);
        let running = Arc::clone(&writer);
        tokio::spawn(async move { running.run().await });
        writer
    }

    pub fn writer(&self, index: usize) -> Arc<Committer<Database>> {
        Arc::clone(&self.writers.lock()[index])
    }

    fn pick(&self, range: Range<u64>) -> u64 {
        self.database.state().random.random_range(range)
    }

    fn any_writer(&self) -> usize {
        let count = self.writers.lock().len();
        self.pick(0..count as u64) as usize
    }

    fn any_stream(&self) -> StreamId {
        self.streams[self.pick(0..self.streams.len() as u64) as usize]
    }

    async fn pause(&self, longest_millis: u64) {
        sleep(Duration::from_millis(self.pick(0..longest_millis))).await;
    }

    pub async fn trade(self: Arc<Self>) -> (Vec<String>, Vec<String>) {
        let mut people = JoinSet::new();
        for visit in 0..14 {
            people.spawn(Arc::clone(&self).buy(visit));
        }
        people.spawn(Arc::clone(&self).manage());
        people.spawn(Arc::clone(&self).disturb());
        tokio::spawn(Arc::clone(&self).work());
        people.join_all().await;

        self.database.state().fault_rate = 0.0;
        sleep(Duration::from_secs(12)).await;
        for stream in &self.streams {
            self.check_at_rest(*stream).await;
        }
        let broken = std::mem::take(&mut self.database.state().checker.broken);
        (broken, std::mem::take(&mut *self.told.lock()))
    }

    async fn ask<T>(
        &self,
        writer: usize,
        stream: StreamId,
        (actor, command): (Actor, Command),
        caller: impl FnOnce(Reply<T>) -> Caller,
    ) -> Answer<T> {
        let name = format!("{command:?}");
        let name = format!("{} {:?}", name.split('(').next().unwrap(), command.order());
        let asking = self.writer(writer).submit(stream, Request::new(actor, command), caller);
        let answer = timeout(Duration::from_secs(30), asking).await.expect("a caller hangs");
        let outcome = answer.as_ref().map(|done| if done.changed { "changed" } else { "repeat" });
        let now = self.database.state().now().millis();
        self.told
            .lock()
            .push(format!("{now}: writer {writer}, stream {stream}, {name}: {outcome:?}"));
        answer
    }

    pub async fn on_offer(
        &self,
        writer: usize,
        stream: StreamId,
        command: Command,
    ) -> Answer<Summary> {
        self.ask(writer, stream, (staff(), command), Caller::offer).await
    }

    pub async fn on_order(&self, writer: usize, actor: Actor, command: Command) -> Answer<Order> {
        let (id, mark) = (command.order().unwrap(), self.database.state().checker.mark());
        let request = (actor.clone(), command.clone());
        let answer = self.ask(writer, id.stream(), request, |reply| Caller::Order(id, reply)).await;
        let checker = &mut self.database.state().checker;
        match (&answer, &command) {
            (Ok(done), _) => checker.accepted(mark, &done.value),
            (Err(failure), Command::Reserve(request) | Command::Enter(request)) => {
                checker.not_reserved(mark, id, &request.buyer, failure);
            }
            _ => {}
        }
        answer
    }

    /// Sends the command to any writer until it gets a yes or a no, as a client should.
    async fn insist(&self, (actor, command): (Actor, Command)) -> Option<Order> {
        for _ in 0..8 {
            match self.on_order(self.any_writer(), actor.clone(), command.clone()).await {
                Ok(done) => return Some(done.value),
                Err(Failure::Refused(_)) => break,
                Err(_) => self.pause(600).await,
            }
        }
        None
    }

    pub fn reservation(&self, stream: StreamId, buyer: &str, visit: u64) -> (Actor, Command) {
        let buyer: BuyerId = buyer.parse().unwrap();
        let order = OrderId::new(self.database.state().now(), stream, visit);
        let reserve = Reserve {
            buyer: buyer.clone(),
            permit: Permit { order, price_revision: 0 },
            sku: None,
            quantity: Quantity::ONE,
            hold: visit % 3 == 1,
        };
        (Actor::Buyer(buyer), Command::Reserve(reserve))
    }

    pub fn payment(order: &Order, number: u64) -> (Actor, Command) {
        let (payment_id, currency) =
            (format!("p{number}").parse().unwrap(), order.reservation.currency);
        let receipt = Receipt { payment_id, amount: Money::new(100).unwrap(), currency };
        (staff(), Command::Pay(order.id, Box::new(receipt)))
    }

    async fn buy(self: Arc<Self>, visit: u64) {
        // Half of the crowd comes at the opening, so that batches have several commands.
        self.pause(if visit < 7 { 10 } else { 4500 }).await;
        let request = self.reservation(self.any_stream(), &format!("b{}", self.pick(0..6)), visit);
        let request = match request {
            (buyer, Command::Reserve(request)) if self.has_lines && self.pick(0..5) > 0 => {
                (buyer, Command::Enter(request))
            }
            request => request,
        };
        let Some(order) = self.insist(request).await else { return };
        self.pause(3000).await;
        let next = match self.pick(0..4) {
            0 => return,
            1 => (Actor::Buyer(order.buyer.clone()), Command::Cancel(order.id)),
            _ => Self::payment(&order, self.pick(0..8)),
        };
        self.insist(next).await;
    }

    async fn manage(self: Arc<Self>) {
        for _ in 0..4 {
            self.pause(1500).await;
            let command = match self.pick(0..5) {
                0 => Command::Pause,
                1 | 2 => Command::Resume,
                _ => Command::Edit(Box::new(Edit {
                    stock: Stock::new(self.pick(1..8)).ok(),
                    ..Edit::default()
                })),
            };
            let _ = self.on_offer(self.any_writer(), self.any_stream(), command).await;
        }
    }

    /// Plays the worker: asks the first writer for due work, and supplies the randomness of draws.
    pub async fn work(self: Arc<Self>) {
        loop {
            sleep(Duration::from_millis(250)).await;
            for stream in &self.streams {
                let books = self.database.state().checker.books[stream].clone();
                if books.has_holds() || !books.line.is_empty() {
                    self.writer(0).request_due_work(*stream);
                }
                // Any writer may be given randomness, and it differs each time.
                if books.awaits_randomness() && !books.line.is_empty() {
                    let seed = DrawSeed::local(self.database.state().random.random());
                    let request = Request::new(Actor::Worker, Command::MakeDraw(Box::new(seed)));
                    drop(self.writer(self.any_writer()).submit(*stream, request, Caller::offer));
                }
            }
        }
    }

    async fn disturb(self: Arc<Self>) {
        for _ in 0..self.pick(0..5) {
            self.pause(2000).await;
            match self.pick(0..5) {
                0 => {
                    let (index, restarted) = (self.any_writer(), self.start_writer());
                    self.writers.lock()[index] = restarted;
                }
                1 => {
                    let _held = self.database.lock_of(self.any_stream()).lock_owned().await;
                    self.pause(7000).await;
                }
                fault => {
                    let state = &mut *self.database.state();
                    let restored = state.random.random_range(self.streams.len()..=state.replicated);
                    match fault {
                        2 => state.clock_step_millis += state.random.random_range(-1000..1000),
                        3 => state.go_back_to(state.replicated),
                        _ => state.go_back_to(restored),
                    }
                }
            }
        }
    }

    /// Checks that every hold has ended, every writer agrees with the log, and the log verifies.
    async fn check_at_rest(&self, stream: StreamId) {
        let writers = self.writers.lock().len();
        for writer in 0..writers {
            let seen = self.on_offer(writer, stream, Command::Approve).await;
            let seen = seen.map(|done| (done.value.version, done.value.units().taken()));
            let checker = &mut self.database.state().checker;
            let logged = (checker.books[&stream].version, checker.books[&stream].taken(None));
            checker.require(seen == Ok(logged), || {
                format!("writer {writer} has {seen:?}, not {logged:?}")
            });
        }
        let (state, mut verifier) = (&mut *self.database.state(), Verifier::new(stream, None));
        state.records(stream).for_each(|record| verifier.push(record));
        let (problems, checker) = (verifier.finish(None).problems, &mut state.checker);
        checker.require(problems.is_empty(), || format!("the audit finds {problems:?}"));
        checker.require(!checker.books[&stream].has_holds(), || "a hold never ended".to_owned());
        checker
            .require(checker.books[&stream].line.is_empty(), || "an entry still waits".to_owned());
    }
}

fn put_on_sale(state: &mut State, stream: StreamId, has_line: bool) {
    let (now, kind) = (state.now(), state.random.random_range(0..3));
    let draw = (has_line && kind > 0).then(|| json!({ "at": now.plus_seconds(1), "chain": null }));
    let terms = json!({
        "sale": null, "sku": "P", "title": "Phone", "image_url": null, "list_price": null, "price": 100,
        "currency": "CNY", "stock": state.random.random_range(1..6), "variants": [],
        "per_buyer_limit": state.random.random_range(1..3), "starts_at": now,
        "ends_at": now.plus_seconds(OPEN_SECONDS), "payment_window_seconds": PAYMENT_WINDOW.as_secs(),
        "metadata": null, "rehearsal": false, "max_lapsed_orders": null,
        "draw": draw, "waiting_list": has_line && kind < 2,
    });
    let terms = serde_json::from_str(&terms.to_string()).unwrap();
    let creation = Creation::new(format!("offer-{stream}").parse().unwrap(), terms);
    let (mut offer, created) = Offer::create(stream, creation, staff(), now).unwrap();
    let mut run = Run { stream, previous: Head::default(), records: Vec::new() };
    let mut record = |event| Encoder::default().push(&mut run, &event);
    record(created);
    offer.execute(&staff(), &Command::Approve, now, record).unwrap();
    state.store(Entry { runs: vec![run], payments: Vec::new() });
}
