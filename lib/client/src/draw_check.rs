//! Checks a draw from what its server tells anyone. `docs/draws.md` says what that proves.

use std::{collections::BTreeMap, time::Duration};

use seckill_domain::{Chain, Digest, DrawClosing, DrawSeed, EntryOutcome, OfferId, Sku, line_key};
use seckill_wire::{Draw, Offer, Randomness, Ticket};
use serde::Serialize;

use crate::{Client, Result};

/// Longer than a public answer may be cached, or lag behind the log.
const LOOK_AGAIN: Duration = Duration::from_millis(2500);

/// What the checker knows from elsewhere than the server.
pub struct Trusted<'a> {
    pub chain: &'a Chain,
    /// A digest that was noted before the randomness existed.
    pub digest: Option<Digest>,
    /// A ticket that must be in the draw.
    pub ticket: Option<Digest>,
}

#[derive(Debug, Serialize)]
pub struct Findings {
    pub draw: Draw,
    pub outcomes: BTreeMap<EntryOutcome, u64>,
    /// Where the trusted ticket stands in the whole line, from 1.
    pub position: Option<usize>,
    /// Each shows that the draw was not as it must be.
    pub problems: Vec<String>,
    pub not_ruled_out: Vec<String>,
}

/// `progress` is told how many more tickets have been read.
pub async fn check(
    client: &Client,
    id: &OfferId,
    trusted: &Trusted<'_>,
    progress: &impl Fn(u64),
) -> Result<Findings> {
    // The offer is read first, so that every unit that it shows as taken has its winner listed.
    let (offer, draw) = (client.public_offer(id).await?, client.draw(id).await?);
    let mut findings = Findings {
        outcomes: BTreeMap::new(),
        position: None,
        problems: randomness_problems(&offer, &draw, trusted.chain),
        not_ruled_out: Vec::new(),
        draw,
    };
    if findings.draw.digest.is_none() {
        return Ok(findings);
    }
    let mut line = read_line(client, id, &findings.draw, progress).await?;
    let unserved = Vec::from_iter(line.iter().map(is_unserved));
    let mut passed_over = award_problems(&offer, &findings.draw, &line, &unserved);
    if !passed_over.is_empty() {
        // An entry may have won, or left, after its page was read and before a later one was.
        // The draw itself may have been made meanwhile too.
        tokio::time::sleep(LOOK_AGAIN).await;
        if findings.draw.randomness.is_none() && client.draw(id).await?.randomness.is_some() {
            return Box::pin(check(client, id, trusted, progress)).await;
        }
        let later = read_line(client, id, &findings.draw, progress).await?;
        if later.iter().map(|it| it.ticket).eq(line.iter().map(|it| it.ticket)) {
            // Only the first reading's winners are held against those who are still unserved.
            let is_open =
                |(first, later): (&Ticket, &Ticket)| is_unserved(first) && is_unserved(later);
            let unserved = Vec::from_iter(line.iter().zip(&later).map(is_open));
            passed_over = award_problems(&offer, &findings.draw, &line, &unserved);
            line = later;
        }
    }
    findings.problems.extend(passed_over);
    findings.weigh(&line, trusted);
    Ok(findings)
}

/// The tickets, in the order of the line once the draw is made.
async fn read_line(
    client: &Client,
    id: &OfferId,
    draw: &Draw,
    progress: impl Fn(u64),
) -> Result<Vec<Ticket>> {
    let (mut line, mut cursor) = (Vec::new(), None);
    loop {
        let page = client.tickets(id, cursor.as_deref()).await?;
        let is_empty = page.items.is_empty();
        progress(page.items.len() as u64);
        line.extend(page.items);
        cursor = page.next;
        // A list that is longer than announced is wrong already, and may never end.
        if cursor.is_none() || is_empty || line.len() as u64 > draw.entries {
            break;
        }
    }
    if let Some(randomness) = &draw.randomness {
        line.sort_by_cached_key(|it| line_key(randomness, &it.ticket));
    }
    Ok(line)
}

fn randomness_problems(offer: &Offer, draw: &Draw, chain: &Chain) -> Vec<String> {
    let mut problems = Vec::new();
    let is_drand = offer.draw.is_some_and(|terms| terms.randomness == Some(Randomness::Drand));
    if offer.draw.map(|terms| terms.at) != Some(draw.at) || is_drand != draw.beacon.is_some() {
        problems.push("the draw's time or kind of randomness is not the offer's".to_owned());
    }
    if draw.randomness.is_some() && draw.digest.is_none() {
        problems.push("the draw has randomness, and no digest".to_owned());
    }
    let Some(beacon) = &draw.beacon else { return problems };
    let round = chain.round_for(draw.at);
    if beacon.chain != chain.hash() {
        let (named, trusted) = (beacon.chain, &chain.name);
        problems
            .push(format!("its chain, {named}, is not {trusted}, so its rounds cannot be trusted"));
    } else if beacon.round != round {
        problems.push(format!("it names round {}, and its time gives round {round}", beacon.round));
    } else if let Some(randomness) = draw.randomness {
        match beacon.signature.filter(|signature| chain.has_signed(round, signature)) {
            None => problems.push(format!("the signature is not that of round {round}")),
            Some(signature) if DrawSeed::from_beacon(signature).randomness != randomness => {
                problems.push("the randomness is not the hash of the signature".to_owned());
            }
            Some(_) => {}
        }
    }
    problems
}

fn is_unserved(ticket: &Ticket) -> bool {
    matches!(ticket.outcome, EntryOutcome::Waiting | EntryOutcome::Lost)
}

/// For each SKU, the first ticket that was passed over, and how.
fn award_problems(offer: &Offer, draw: &Draw, line: &[Ticket], unserved: &[bool]) -> Vec<String> {
    let mut by_sku = BTreeMap::<&Sku, Vec<_>>::new();
    line.iter().zip(unserved).for_each(|it| by_sku.entry(&it.0.sku).or_default().push(it));
    let problem = |(sku, tickets): (&Sku, Vec<(&Ticket, &bool)>)| {
        let (mut smallest, mut won) = (None::<&Ticket>, 0);
        for (ticket, is_unserved) in tickets {
            if ticket.outcome == EntryOutcome::Won {
                won += u64::from(ticket.quantity);
                if draw.randomness.is_none() {
                    return Some(format!("{} won before the draw was made", ticket.ticket));
                } else if let Some(ahead) =
                    smallest.filter(|ahead| ahead.quantity <= ticket.quantity)
                {
                    let (ahead, winner) = (ahead.ticket, ticket.ticket);
                    return Some(format!("{winner} won, and {ahead} is ahead of it and did not"));
                }
            } else if *is_unserved && smallest.is_none_or(|it| ticket.quantity < it.quantity) {
                smallest = Some(ticket);
            }
        }
        // While a ticket waits for a single unit, no unit can go to anyone outside the draw.
        let variant = offer.variants.iter().find(|variant| variant.sku == *sku);
        let taken = variant.map_or(offer.held + offer.sold, |variant| variant.held + variant.sold);
        let ahead = smallest.filter(|ticket| ticket.quantity == 1 && taken > won)?.ticket;
        Some(format!("{taken} of {sku} are taken, tickets won only {won}, and {ahead} got none"))
    };
    by_sku.into_iter().filter_map(problem).collect()
}

impl Findings {
    fn weigh(&mut self, line: &[Ticket], trusted: &Trusted<'_>) {
        let Self { draw, outcomes, position, problems, not_ruled_out } = self;
        line.iter().for_each(|ticket| *outcomes.entry(ticket.outcome).or_default() += 1);
        let listed = DrawClosing::of(line.iter().map(|it| it.ticket));
        if (listed.entries, Some(listed.digest)) != (draw.entries, draw.digest) {
            let (count, announced) = (listed.entries, draw.entries);
            problems.push(format!(
                "the {count} tickets listed are not the {announced} that the digest covers"
            ));
        }
        if line.windows(2).any(|pair| pair[0].ticket == pair[1].ticket) {
            problems.push("a ticket is listed twice".to_owned());
        }
        if trusted.digest.is_some() && trusted.digest != draw.digest {
            problems.push("the digest is not the one that you noted".to_owned());
        }
        if let Some(own) = trusted.ticket {
            let found = line.iter().position(|it| it.ticket == own);
            *position = found.filter(|_| draw.randomness.is_some()).map(|index| index + 1);
            problems.extend(found.is_none().then(|| format!("ticket {own} is not in the draw")));
        }

        let voided = outcomes.get(&EntryOutcome::Voided).copied().unwrap_or(0);
        let was_late = draw.closed_at >= Some(draw.randomness_at);
        let doubts = [
            (draw.beacon.is_none(), "that the operator chose the randomness, which is local".to_owned()),
            (
                draw.beacon.is_some() && trusted.digest.is_none(),
                match was_late {
                    true => "that entries were changed to suit the round: the digest was recorded after it",
                    false => "that entries were changed once the round was known, which only a digest noted before it can show",
                }
                .to_owned(),
            ),
            (draw.called_off, "that the draw was called off because of its result".to_owned()),
            (voided > 0, format!("that some of the {voided} voided tickets were voided without cause")),
            (true, "that one person has many of the tickets".to_owned()),
        ];
        not_ruled_out
            .extend(doubts.into_iter().filter(|(applies, _)| *applies).map(|(_, doubt)| doubt));
    }
}
