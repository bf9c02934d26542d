//! Which commits go into each round of messages.
//!
//! Nothing here has to be exact: readers skip repeats, and the relay publishes what is left out.

use std::{ops::RangeInclusive, sync::Arc};

use foldhash::HashMap;
use seckill_domain::StreamId;
use seckill_event_store::Commit;

/// With this many busy offers, each run is short. The runs that other instances committed in
/// between are then published too, so that all of an offer's runs chain into one message.
const MANY_OFFERS: usize = 8;

/// For each stream, the versions in the messages that other processes have published.
pub(crate) type Heard = HashMap<StreamId, Vec<RangeInclusive<u64>>>;

#[derive(Default)]
pub(crate) struct Round {
    /// The commits to publish now, one list for each offer.
    pub now: Vec<Vec<Arc<Commit>>>,
    /// Another instance has been publishing these offers' runs, this process's among them. It will
    /// probably publish these too, so they wait for the next round.
    pub later: Vec<Vec<Arc<Commit>>>,
}

impl Round {
    /// Each stream's `commits` must be in the order of their versions.
    pub fn plan(mut commits: Vec<Arc<Commit>>, heard: &Heard) -> Self {
        commits.sort_by_key(|commit| commit.run.stream);
        let offers =
            Vec::from_iter(commits.chunk_by(|one, next| one.run.stream == next.run.stream));
        let (joins_runs, mut round) = (offers.len() >= MANY_OFFERS, Self::default());
        for commits in offers {
            let spans = heard.get(&commits[0].run.stream).map_or(&[][..], Vec::as_slice);
            let is_published = |Commit { run, .. }: &Commit| {
                let (first, last) = (run.previous.version + 1, run.head().version);
                spans.iter().any(|span| span.contains(&first) && span.contains(&last))
            };
            let last_taken = commits.iter().rposition(|one| one.is_own && is_published(one));
            let (now, later) = commits.split_at(last_taken.unwrap_or(commits.len()));
            for (commits, lists) in [(now, &mut round.now), (later, &mut round.later)] {
                let is_wanted =
                    |one: &&Arc<Commit>| (one.is_own || joins_runs) && !is_published(one);
                let wanted = Vec::from_iter(commits.iter().filter(is_wanted).cloned());
                if wanted.iter().any(|one| one.is_own) {
                    lists.push(wanted);
                }
            }
        }
        round
    }
}

#[cfg(test)]
mod tests {
    use seckill_domain::Timestamp;
    use seckill_event_store::{Hash, Head, Record, Run};

    use super::*;

    /// For each offer, versions 1 to 6 as a commit each. The odd ones are this process's own.
    fn taking_turns(offers: i32) -> Vec<Arc<Commit>> {
        let commit = |stream, version: u64| {
            let record = Record {
                version,
                event_type: "offer_paused".into(),
                schema_version: 1,
                at: Timestamp::default(),
                actor: "staff:ops".into(),
                order: None,
                buyer: None,
                data: "{}".into(),
                hash: Hash::default(),
            };
            let previous = Head { version: version - 1, hash: Hash::default() };
            let run = Run { stream: StreamId(stream), previous, records: vec![record] };
            Arc::new(Commit { offer: "phone".parse().unwrap(), run, is_own: version % 2 == 1 })
        };
        (1..=6)
            .flat_map(|version| (1..=offers).map(move |stream| commit(stream, version)))
            .collect()
    }

    /// The versions of the first offer that are published now, and those that wait.
    fn plan(commits: Vec<Arc<Commit>>, heard: &[RangeInclusive<u64>]) -> [Vec<u64>; 2] {
        let round = Round::plan(commits, &Heard::from_iter([(StreamId(1), heard.to_vec())]));
        [round.now, round.later].map(|lists| {
            let commits = lists.iter().flatten().filter(|one| one.run.stream == StreamId(1));
            commits.map(|one| one.run.head().version).collect()
        })
    }

    #[test]
    fn with_few_offers_each_instance_publishes_its_own_runs_at_once() {
        assert_eq!(plan(taking_turns(1), &[2..=2, 4..=4]), [vec![1, 3, 5], vec![]]);
    }

    #[test]
    fn with_many_offers_an_instance_leaves_an_offer_to_one_that_publishes_its_runs_too() {
        assert_eq!(plan(taking_turns(8), &[]), [vec![1, 2, 3, 4, 5, 6], vec![]]);
        assert_eq!(plan(taking_turns(8), &[1..=2, 3..=4]), [vec![], vec![5, 6]]);
        assert_eq!(plan(taking_turns(8), &[1..=3, 4..=5]), [Vec::<u64>::new(), vec![]]);
        // The other instance has skipped version 1, so nothing is gained by waiting for it.
        assert_eq!(plan(taking_turns(8), &[2..=2, 3..=4]), [vec![1], vec![5, 6]]);
    }

    #[test]
    fn runs_that_waited_are_published_if_the_other_instance_has_stopped() {
        let heard = Heard::from_iter([(StreamId(1), vec![1..=2, 3..=4])]);
        let waited = Round::plan(taking_turns(8), &heard).later.concat();
        assert_eq!(plan(waited, &[]), [vec![5], vec![]]);
    }
}
