//! Remembers tokens whose signatures have been checked, because a public-key check costs more than
//! the rest of a request.

use std::sync::Weak;

use quick_cache::{Weighter, sync::Cache};
use seckill_domain::BuyerId;

/// What an entry takes in the cache, apart from its buyer's id.
const ENTRY_BYTES: u64 = 128;

/// A token that is good until it expires or the provider withdraws its key.
pub(super) struct Verified<Key> {
    pub buyer: BuyerId,
    pub expires_at_seconds: f64,
    pub key: Weak<Key>,
}

impl<Key> Clone for Verified<Key> {
    fn clone(&self) -> Self {
        Self { buyer: self.buyer.clone(), key: self.key.clone(), ..*self }
    }
}

#[derive(Clone)]
pub(super) struct Bytes;

impl<Key> Weighter<[u8; 32], Verified<Key>> for Bytes {
    fn weight(&self, _: &[u8; 32], token: &Verified<Key>) -> u64 {
        ENTRY_BYTES + token.buyer.len() as u64
    }
}

/// Tokens by their SHA-256 digests.
pub(super) type VerifiedTokens<Key> = Cache<[u8; 32], Verified<Key>, Bytes>;

pub(super) fn with_budget<Key>(bytes: u64) -> VerifiedTokens<Key> {
    Cache::with_weighter((bytes / ENTRY_BYTES) as usize, bytes, Bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_buyer_ids_count_against_the_budget() {
        let (budget, buyer) = (1 << 20, "𠮷".repeat(255).parse::<BuyerId>().unwrap());
        let tokens = with_budget::<()>(budget);
        for _ in 0..10_000 {
            let token =
                Verified { buyer: buyer.clone(), expires_at_seconds: 0.0, key: Weak::new() };
            tokens.insert(rand::random(), token);
        }
        assert!((budget / 2..=budget).contains(&((tokens.len() * buyer.len()) as u64)));
    }
}
