//! Random commands, and what the model makes of each.

use super::{rows::Asked, *};

impl Model {
    /// Draws a command, takes its effect, and says whether it should record an event.
    pub fn step(&mut self, random: &mut StdRng, story: &Story) -> (Ask, bool) {
        match random.random_range(0..100) {
            roll if roll < 35 || self.rows.is_empty() => self.buy(random, story),
            35..88 => self.act_on_order(random),
            _ => self.administer(random),
        }
    }

    fn buy(&mut self, random: &mut StdRng, story: &Story) -> (Ask, bool) {
        let (size, quantity) = (random.random_range(0..2), random.random_range(1..=2));
        let is_entry =
            random.random_bool(if self.has_draw || self.has_waiting_list { 0.7 } else { 0.05 });
        let hold = !is_entry && random.random();
        let row = Row {
            id: OrderId::new(story.now, STREAM, random.random()),
            buyer: format!("b{}", random.random_range(0..9)),
            size,
            quantity,
            price: self.price,
            made_at: self.now,
            deadline: self.now + WINDOW,
            status: [["queued", "reserved"][usize::from(hold)], "waiting"][usize::from(is_entry)],
            lapsed: false,
            payments: BTreeMap::new(),
            refunds: BTreeMap::new(),
            early: Vec::new(),
        };
        let ask = reserve_with(&row.buyer, |request| {
            request.permit =
                Permit { order: row.id, price_revision: story.offer.summary().price_revision };
            (request.sku, request.quantity, request.hold) =
                (Some(parse(SKUS[size])), Quantity::new(quantity).unwrap(), hold);
        });
        let lapsed =
            self.rows.iter().filter(|other| other.buyer == row.buyer && other.lapsed).count();
        let has_room = match is_entry {
            true => self.has_waiting_list || self.has_draw && self.now < DRAW_AT,
            false => !self.awaits_draw() && quantity <= self.free(size),
        };
        let is_open = !self.paused && self.now < self.ends;
        let succeeds = is_open && has_room && self.is_within_limit(&row) && lapsed < MAX_LAPSED;
        self.rows.extend(succeeds.then_some(row));
        (if is_entry { as_entry(ask) } else { ask }, succeeds)
    }

    fn act_on_order(&mut self, random: &mut StdRng) -> (Ask, bool) {
        let index = random.random_range(0..self.rows.len());
        let row = &self.rows[index];
        let can_revive = row.status == "expired"
            && !(self.settled || self.paused || self.closed)
            && self.price <= row.price
            && self.is_within_limit(row)
            && row.quantity <= self.free(row.size);
        let (row, payment) = (&mut self.rows[index], format!("p{}", random.random_range(0..3)));
        let (before, owner) = (format!("{row:?}"), Actor::Buyer(parse(&row.buyer)));
        let is_live = row.is_open() || row.status == "waiting";
        let ask = match random.random_range(0..32) {
            0..2 => {
                if is_live || row.status == "expired" || row.status == "paid" && row.price == 0 {
                    row.status = "cancelled";
                }
                admin(Command::Cancel(row.id))
            }
            2..4 => {
                if is_live {
                    (row.status, row.lapsed) = ("cancelled", true);
                }
                Ask(owner, Command::Cancel(row.id))
            }
            4..6 => {
                if ["queued", "reserved"].contains(&row.status)
                    && self.now < row.deadline + self.grace
                {
                    row.create();
                }
                Ask(owner, Command::CreateOrder(row.id))
            }
            6 => {
                let is_unpaid = !["paid", "refunded"].contains(&row.status);
                return (Ask(owner, Command::ChangeDetails(row.id)), is_unpaid);
            }
            7..9 => {
                let until = self.now + random.random_range(-100..1500);
                if row.is_open() && until > row.deadline.max(self.now) {
                    row.deadline = until;
                }
                admin(Command::Extend(row.id, second(until)))
            }
            9..11 => {
                let paid_too = random.random();
                let is_unpaid = is_live || row.status == "expired" && (paid_too || !self.settled);
                if is_unpaid || paid_too && row.status == "paid" {
                    row.void();
                }
                void(row.id, if paid_too { VoidScope::PaidToo } else { VoidScope::Unpaid })
            }
            11..22 => {
                let amount = row.total() + u64::from(random.random_bool(0.2));
                if amount > 0 && !row.payments.contains_key(&payment) {
                    row.receive(
                        &payment,
                        amount,
                        amount == row.total() && (row.is_open() || can_revive),
                    );
                }
                pay_amount(row.id, &payment, amount, "CNY")
            }
            _ => {
                let (id, restock) =
                    (format!("r{}-{payment}", random.random_range(0..3)), random.random());
                let amount = random.random_bool(0.6).then(|| 500 * random.random_range(1..4));
                let units = (restock && random.random()).then(|| random.random_range(1..=2));
                let ask = refund_part(row.id, (&payment, &id), amount, restock, units);
                row.refund(Asked { id, payment, amount, restock, units });
                ask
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
}
