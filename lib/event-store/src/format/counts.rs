//! An offer's counts, as the last block of each commit carries them: in postcard, about 15 bytes.

use seckill_domain::{Counts, OrderStatus, Units};

/// Held and sold units of each stock item; each status' code and count; the refunds due.
type Stored = (Vec<(u64, u64)>, Vec<(u8, u64)>, u64);

/// A status' code is its place here, so a new one goes at the end.
const STATUSES: [OrderStatus; 7] = [
    OrderStatus::Queued,
    OrderStatus::Reserved,
    OrderStatus::AwaitingPayment,
    OrderStatus::Paid,
    OrderStatus::Refunded,
    OrderStatus::Cancelled,
    OrderStatus::Expired,
];

pub(crate) fn encode_counts(counts: &Counts) -> Vec<u8> {
    let units = counts.units.iter().map(|units| (units.held, units.sold));
    let orders =
        (0..).zip(STATUSES).filter_map(|(code, status)| Some((code, *counts.orders.get(&status)?)));
    let stored: Stored = (units.collect(), orders.collect(), counts.refunds_due);
    postcard::to_allocvec(&stored).expect("every list has a known length")
}

pub(crate) fn decode_counts(bytes: &[u8]) -> Option<Counts> {
    let (units, orders, refunds_due): Stored = postcard::from_bytes(bytes).ok()?;
    let status = |(code, count)| Some((*STATUSES.get(usize::from(code))?, count));
    Some(Counts {
        units: units.into_iter().map(|(held, sold)| Units { held, sold }).collect(),
        orders: orders.into_iter().map(status).collect::<Option<_>>()?,
        refunds_due,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_keep_their_stored_bytes() {
        let counts = Counts {
            units: vec![Units { held: 300, sold: 1 }],
            orders: [(OrderStatus::Queued, 0), (OrderStatus::Expired, 2)].into(),
            refunds_due: 3,
        };
        let bytes = [1, 0xac, 2, 1, 2, 0, 0, 6, 2, 3];
        assert_eq!(encode_counts(&counts), bytes);
        assert_eq!(decode_counts(&bytes), Some(counts));
    }
}
