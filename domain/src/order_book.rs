use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    hash::BuildHasher,
};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::{BuyerId, Order, OrderId, OrderStatus, Timestamp};

/// A place in [`OrderBook::slots`].
type Index = u32;

#[derive(Clone, Debug)]
struct Slot {
    order: Order,
    /// The same buyer's order before this one.
    previous: Option<Index>,
}

/// An entry of an index. It keeps its hash, so that growing the index reads no order.
#[derive(Clone, Copy, Debug)]
struct Key {
    hash: u32,
    index: Index,
}

impl Key {
    fn spread(hash: u32) -> u64 {
        u64::from(hash) << 32 | u64::from(hash)
    }
}

#[derive(Clone, Copy, Debug)]
struct Account {
    latest: Key,
    /// Units held or bought.
    units: u32,
}

/// An offer's orders, indexed for the rules. The indexes hold places rather than copies of ids,
/// because a hot offer keeps a million orders in memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct OrderBook {
    slots: Vec<Slot>,
    by_id: HashTable<Key>,
    by_buyer: HashTable<Account>,
    hasher: RandomState,
    /// The first of these is always still queued; later ones may have moved on.
    queued: VecDeque<Index>,
    /// The earliest of these is always still open; later ones may have moved on.
    deadlines: BinaryHeap<Reverse<(Timestamp, Index)>>,
}

impl OrderBook {
    pub fn get(&self, id: OrderId) -> Option<&Order> {
        self.index_of(id).map(|index| self.at(index))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Order> {
        self.slots.iter().map(|slot| &slot.order)
    }

    pub fn units_of(&self, buyer: &BuyerId) -> u64 {
        self.account(buyer).map_or(0, |account| account.units.into())
    }

    /// The orders that count against the buyer's limit, oldest first.
    pub fn counted_for(&self, buyer: &BuyerId) -> Vec<OrderId> {
        let mut orders = Vec::new();
        let mut unexplained = self.units_of(buyer);
        let mut next = self.account(buyer).map(|account| account.latest.index);
        while let Some(index) = next.filter(|_| unexplained > 0) {
            let Slot { order, previous } = &self.slots[index as usize];
            if order.units().taken() > 0 {
                unexplained = unexplained.saturating_sub(order.units().taken());
                orders.push(order.id);
            }
            next = *previous;
        }
        orders.reverse();
        orders
    }

    pub fn first_queued(&self) -> Option<&Order> {
        self.queued.front().map(|index| self.at(*index))
    }

    pub fn first_to_expire(&self) -> Option<&Order> {
        self.deadlines.peek().map(|Reverse((_, index))| self.at(*index))
    }

    pub fn insert(&mut self, order: Order) {
        let index = self.slots.len() as Index;
        let hash = self.hash(order.id);
        let spread = Key::spread;
        self.by_id.insert_unique(spread(hash), Key { hash, index }, |key| spread(key.hash));

        let latest = Key { hash: self.hash(&order.buyer), index };
        let units = order.reservation.quantity.get();
        let previous = match self.account_mut(&order.buyer) {
            Some(account) => {
                account.units = account.units.saturating_add(units);
                Some(std::mem::replace(&mut account.latest, latest).index)
            }
            None => {
                let rehash = |account: &Account| spread(account.latest.hash);
                self.by_buyer.insert_unique(spread(latest.hash), Account { latest, units }, rehash);
                None
            }
        };

        if order.status == OrderStatus::Queued {
            self.queued.push_back(index);
        }
        self.deadlines.push(Reverse((order.reservation.expires_at, index)));
        self.slots.push(Slot { order, previous });
    }

    pub fn update(&mut self, id: OrderId, change: impl FnOnce(&mut Order)) {
        let Some(index) = self.index_of(id) else {
            return;
        };
        let order = &mut self.slots[index as usize].order;
        let before = order.units().taken() as u32;
        change(order);
        let after = order.units().taken() as u32;
        if before != after {
            let buyer = order.buyer.clone();
            if let Some(account) = self.account_mut(&buyer) {
                account.units = account.units.saturating_sub(before).saturating_add(after);
            }
        }
        while self.first_queued().is_some_and(|order| order.status != OrderStatus::Queued) {
            self.queued.pop_front();
        }
        while self.first_to_expire().is_some_and(|order| !order.status.is_open()) {
            self.deadlines.pop();
        }
    }

    fn at(&self, index: Index) -> &Order {
        &self.slots[index as usize].order
    }

    fn hash(&self, key: impl std::hash::Hash) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    fn index_of(&self, id: OrderId) -> Option<Index> {
        let hash = self.hash(id);
        let same = |key: &Key| key.hash == hash && self.at(key.index).id == id;
        self.by_id.find(Key::spread(hash), same).map(|key| key.index)
    }

    fn account(&self, buyer: &BuyerId) -> Option<&Account> {
        let hash = self.hash(buyer);
        self.by_buyer.find(Key::spread(hash), belongs_to(&self.slots, buyer, hash))
    }

    fn account_mut(&mut self, buyer: &BuyerId) -> Option<&mut Account> {
        let hash = self.hash(buyer);
        self.by_buyer.find_mut(Key::spread(hash), belongs_to(&self.slots, buyer, hash))
    }
}

fn belongs_to(slots: &[Slot], buyer: &BuyerId, hash: u32) -> impl Fn(&Account) -> bool {
    move |Account { latest, .. }| {
        latest.hash == hash && slots[latest.index as usize].order.buyer == *buyer
    }
}
