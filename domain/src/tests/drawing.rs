//! Draws, and the beacon.

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;

const DRAW_AT: i64 = OPENS + 200;
/// Rounds that drand's quicknet has published, with their randomness.
const ROUNDS: [(u64, &str, &str); 3] = [
    (
        123,
        "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486d591aa9d43765482e26cd02df835d3546d23c4b13e0dfc92",
        "fb8f7bc29bf24db51871ec8c79f3a1e4bd0557bc0dfcee9ed1d924e69d1c60dc",
    ),
    (
        1000,
        "b44679b9a59af2ec876b1a6b1ad52ea9b1615fc3982b19576350f93447cb1125e342b73a8dd2bacbe47e4b6b63ed5e39",
        "fe290beca10872ef2fb164d2aa4442de4566183ec51c56ff3cd603d930e54fdd",
    ),
    (
        32_281_667,
        "b0f5ae301358ff87a9d3dd539ed4a07c0148b1ab4f7b61a8ca43c7e9ca7ca9553e4faae9188deb30b2cd1a7f447e3e5b",
        "4fd2fc55983dbfa3f446d8a0bd56f16cc8c5e76afd1ec154b60d477cbabed13b",
    ),
];

fn local_draw() -> Value {
    json!({ "draw": { "at": second(DRAW_AT), "chain": null } })
}

fn move_draw(at: Option<i64>) -> Ask {
    edit(|edit| edit.draw = Some(at.map(|at| DrawEdit { at: second(at), chain: None })))
}

#[test]
fn quicknet_verifies_its_published_rounds_and_no_others() {
    let chain = Chain::quicknet();
    assert_eq!(
        chain.hash(),
        parse("52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971")
    );
    for (round, signature, randomness) in ROUNDS {
        assert!(chain.has_signed(round, &parse(signature)));
        assert!(!chain.has_signed(round + 1, &parse(signature)));
        assert_eq!(DrawSeed::from_beacon(parse(signature)).randomness, parse(randomness));
    }
    assert!(!chain.has_signed(1000, &Hex([0; 48])));
    assert_eq!(chain.time_of(1000), parse("2023-08-23T15:59:24Z"));
    let rounds = ["15:58:51.001", "15:58:54", "15:58:54.001"]
        .map(|at| chain.round_for(parse(&format!("2023-08-23T{at}Z"))));
    assert_eq!(rounds, [1000, 1000, 1001]);
}

#[test]
fn a_drand_draw_takes_only_its_own_round_and_only_in_its_time() {
    let close = parse::<Timestamp>("2023-08-23T15:58:54Z").millis() / 1000;
    let story = given(
        json!({ "ends_at": second(close + 600), "draw": { "at": second(close), "chain": Chain::quicknet() } }),
    );
    let hand_in =
        |signature| admin(Command::MakeDraw(Box::new(DrawSeed::from_beacon(parse(signature)))));
    let story = story
        .and(enter("ann"))
        .at(close + 29)
        .when(hand_in(ROUNDS[1].1))
        .then_told("cannot be made before")
        .at(close + 30)
        .when(hand_in(ROUNDS[0].1))
        .then_told("not that of round 1000")
        .when(draw_with([1; 32]))
        .then_told("signature");
    story.clone().at(close + 600).when(hand_in(ROUNDS[1].1)).then_refused(Refusal::Ended);
    let mut story = story
        .when(hand_in(ROUNDS[1].1))
        .then_all(&[DrawClosed, DrawMade, OrderWon])
        .when(hand_in(ROUNDS[1].1))
        .then_nothing();
    assert_eq!(story.audit().err(), None);
    let Change::Offer(OfferChange::DrawMade(seed)) = &mut story.events[4].change else { panic!() };
    seed.randomness = Hex([1; 32]);
    assert!(story.audit().err().unwrap().to_string().contains("signature"));
}

#[test]
fn the_entries_are_fixed_before_anything_else_is_recorded_and_the_audit_insists() {
    let mut story = given(local_draw())
        .when(reserve("ann"))
        .then_refused(Refusal::DrawOnly)
        .and(enter("ann"))
        .and(enter("bo"))
        .and(enter("cy"))
        .and(cancel("cy"))
        .at(DRAW_AT)
        .when(enter("di"))
        .then_told("closed")
        .when(void(order("bo"), VoidScope::Unpaid))
        .then_all(&[DrawClosed, OrderVoided]);
    let closing = DrawClosing::of(["bo", "ann"].into_iter().map(|it| order(it).ticket()));
    assert_eq!(story.offer.summary().draw.as_ref().unwrap().closing, closing);
    assert_eq!(story.offer.entries_of_draw().len(), 2);
    story.clone().when(admin(draw_with([1; 32]).1)).then_told("local");
    story.events.remove(story.events.len() - 2);
    assert!(story.audit().err().unwrap().to_string().contains("draw_closed"));
}

#[test]
fn a_draw_can_change_less_and_less() {
    one_unit().when(move_draw(Some(DRAW_AT))).then_told("cannot be added");
    given(local_draw()).at(OPENS - 1).and(move_draw(None));
    let story = given(local_draw())
        .at(OPENS + 50)
        .when(move_draw(None))
        .then_told("cannot be added, removed")
        .when(move_draw(Some(OPENS + 50)))
        .then_told("still to come")
        .when(move_draw(Some(ENDS)))
        .then_told("before ends_at")
        .and(enter("ann"))
        .and(move_draw(Some(DRAW_AT + 1)))
        .at(DRAW_AT + 1)
        .when(move_draw(Some(DRAW_AT + 9)))
        .then_told("final");
    story
        .at(ENDS)
        .worker_records(&[DrawClosed, OrderLost])
        .when(edit(|edit| edit.ends_at = Some(second(ENDS + 9))))
        .then_told("reopened");
}

/// Each of ten entrants should win 1,000 times in 10,000 draws, with a standard deviation of 30.
#[test]
fn entering_first_or_last_makes_no_difference() {
    let (mut random, mut wins) = (StdRng::seed_from_u64(1), [0_u32; 10]);
    for _ in 0..10_000 {
        let mut story = given(local_draw());
        let entries = Vec::from_iter(
            (0..10).map(|arrival| OrderId::new(second(OPENS + arrival), STREAM, random.random())),
        );
        for (arrival, id) in (0..).zip(&entries) {
            let entry =
                reserve_with(&format!("fan{arrival}"), |request| request.permit.order = *id);
            story = story.at(OPENS + arrival).and(as_entry(entry));
        }
        let story = story.at(DRAW_AT).and(draw_with(random.random()));
        wins[entries.iter().position(|id| story.offer.order(*id).unwrap().created).unwrap()] += 1;
    }
    assert!(wins.iter().all(|wins| wins.abs_diff(1000) < 100), "{wins:?}");
}

#[test]
fn a_draft_whose_entries_have_closed_is_not_approved_until_its_draw_is_moved() {
    given_draft(local_draw())
        .at(DRAW_AT)
        .when(admin(Command::Approve))
        .then_told("its time has passed")
        .and(move_draw(Some(DRAW_AT + 1)))
        .and(admin(Command::Approve));
}
