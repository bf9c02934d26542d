//! Promises about time, which hold only while nothing else goes wrong.

use std::{sync::Arc, time::Duration};

use seckill_domain::{Command, Failure, OrderStatus};
use tokio::time::{Instant, sleep};

use super::{
    shop::{PAYMENT_WINDOW, Shop},
    simulate,
};
use crate::last_batch::Rest;

fn sound_shop(seed: u64) -> Arc<Shop> {
    let shop = Shop::open(seed, None, false);
    shop.database.state().fault_rate = 0.0;
    shop
}

#[test]
fn a_payment_that_waits_for_the_lock_on_any_instance_beats_the_expiry() {
    for seed in 0..400 {
        simulate(async {
            let shop = sound_shop(seed);
            tokio::spawn(Arc::clone(&shop).work());
            let (stream, millis) = (shop.streams[0], Duration::from_millis);
            let (buyer, reserve) = shop.reservation(stream, "ann", 0);
            let order = shop.on_order(0, buyer, reserve).await.unwrap().value;
            sleep(PAYMENT_WINDOW - millis(300)).await;
            let held = shop.database.lock_of(stream).lock_owned().await;
            let (staff, pay) = Shop::payment(&order, 1);
            let release = async {
                sleep(millis(300 + seed * 7)).await;
                drop(held);
            };
            let (paid, ()) = tokio::join!(shop.on_order(seed as usize % 2, staff, pay), release);
            assert_eq!(paid.unwrap().value.status, OrderStatus::Paid);
            let state = shop.database.state();
            assert!(
                state.records(stream).all(|record| record.event_type != "order_expired"),
                "seed {seed}"
            );
        });
    }
}

#[test]
fn a_stuck_offer_holds_up_the_others_once_and_its_commands_end_at_their_deadline() {
    for seed in 0..50 {
        simulate(async {
            let shop = sound_shop(seed);
            let [stuck, free, ..] = shop.streams[..] else { return };
            let _held = shop.database.lock_of(stuck).lock_owned().await;
            let reserve = async |stream, visit| {
                let (started, (buyer, command)) =
                    (Instant::now(), shop.reservation(stream, "ann", visit));
                (shop.on_order(0, buyer, command).await.err(), started.elapsed().as_millis())
            };
            let others = async {
                assert!(reserve(free, 0).await.1 < 150);
                for visit in 1..20 {
                    assert!(reserve(free, visit).await.1 < 50, "seed {seed}");
                }
            };
            let ((failure, millis), ()) = tokio::join!(reserve(stuck, 0), others);
            assert_eq!((failure, millis / 1000), (Some(Failure::Overloaded), 5));
        });
    }
}

/// A new buyer asks `writer` for a unit of the first offer, which may have sold out.
async fn try_to_buy(shop: &Shop, writer: usize, visit: u64) -> bool {
    let (buyer, command) = shop.reservation(shop.streams[0], &format!("b{visit}"), visit);
    let answer = shop.on_order(writer, buyer, command).await;
    assert!(matches!(answer, Ok(_) | Err(Failure::Refused(_))), "{answer:?}");
    answer.is_ok()
}

#[test]
fn a_writer_rests_only_after_a_large_batch_on_an_offer_that_another_instance_writes_too() {
    for seed in 0..50 {
        simulate(async {
            let shop = sound_shop(seed);
            let (stream, buy) = (shop.streams[0], |visit| try_to_buy(&shop, 0, visit));
            let write_elsewhere = async |command| shop.on_offer(1, stream, command).await.unwrap();
            let rest = || shop.writer(0).queues.lock().last_batch.rest;
            buy(0).await;
            tokio::join!(buy(1), buy(2));
            assert_eq!(rest(), None, "seed {seed}");

            write_elsewhere(Command::Pause).await;
            buy(3).await;
            assert_eq!(rest(), None, "seed {seed}");

            write_elsewhere(Command::Resume).await;
            tokio::join!(buy(4), buy(5));
            let rest = rest().expect("the writer caught up, and answered two buyers");
            assert_eq!(rest.enough_commands, 2, "seed {seed}");
            buy(6).await;
            assert!(Instant::now() >= rest.until, "seed {seed}");
        });
    }
}

#[test]
fn a_rest_ends_once_as_many_commands_wait_as_the_last_batch_answered() {
    simulate(async {
        let (shop, start) = (sound_shop(0), Instant::now());
        let rest = Rest { until: start + Duration::from_secs(1), enough_commands: 2 };
        shop.writer(0).queues.lock().last_batch.rest = Some(rest);
        let second = async {
            sleep(Duration::from_millis(300)).await;
            try_to_buy(&shop, 0, 1).await
        };
        let first = async {
            try_to_buy(&shop, 0, 0).await;
            start.elapsed().as_millis()
        };
        let (millis, _) = tokio::join!(first, second);
        assert!((300..400).contains(&millis), "{millis}");
    });
}

#[test]
fn events_are_expected_only_while_commands_wait_after_a_batch_that_had_some() {
    for seed in 0..20 {
        simulate(async {
            let (shop, mut last_was_sold) = (sound_shop(seed), false);
            for visit in 0..8 {
                assert!(!shop.writer(0).expects_events(), "seed {seed}");
                let looking = async { shop.writer(0).expects_events() };
                let (was_sold, expected) =
                    tokio::join!(biased; try_to_buy(&shop, 0, visit), looking);
                assert_eq!(expected, last_was_sold, "seed {seed}");
                last_was_sold = was_sold;
            }
        });
    }
}
