//! What importing a file would create and change, or why it cannot be imported.

use std::collections::HashMap;

use seckill_domain::{
    Chain, Creation, OfferChange, OfferId, Refusal, Rules, Sku, Summary, Terms, Timestamp,
};
use seckill_wire::{FieldChange, ImportPlan, ImportWarningKind as Kind, PlannedEdit, PlannedOffer};

use crate::{
    Faults, Imported, Paired,
    changes::{self, field},
    collisions::{self, Difference},
    faults::{listed, quoted},
    pairing::{is_sibling, overlap},
    spelling,
    warnings::{self, warning},
};

impl From<Faults> for ImportPlan {
    fn from(faults: Faults) -> Self {
        Self { faults: faults.to_string().lines().map(String::from).collect(), ..Self::default() }
    }
}

impl Paired {
    /// `creations` has those of the offers that are [`Self::in_dispute`].
    pub fn plan(&self, creations: &HashMap<OfferId, Creation>, now: Timestamp) -> ImportPlan {
        let plan = ImportPlan { warnings: self.file.warnings.clone(), ..ImportPlan::default() };
        let mut planner = Planner { paired: self, creations, now, plan, faults: Faults::default() };
        let mut outcomes = Vec::new();
        for (row, partner) in self.file.offers.iter().zip(&self.partners) {
            outcomes.extend(match partner {
                None => Some(planner.create(row)),
                Some(offer) => planner.compare(row, offer),
            });
        }
        planner.refuse_overlaps(&outcomes);
        let Planner { plan, faults, .. } = planner;
        if faults.is_empty() {
            plan
        } else {
            ImportPlan { warnings: plan.warnings, ..faults.into() }
        }
    }
}

/// An offer of the file that will be on sale, as it will be after the import.
struct Outcome<'a> {
    row: &'a Imported,
    terms: Terms,
    /// The terms that it has now.
    before: Option<&'a Terms>,
}

struct Planner<'a> {
    paired: &'a Paired,
    creations: &'a HashMap<OfferId, Creation>,
    now: Timestamp,
    plan: ImportPlan,
    faults: Faults,
}

impl<'a> Planner<'a> {
    fn warn(&mut self, row: &Imported, kind: Kind, subject: impl ToString) {
        self.plan.warnings.push(warning(row.place(), kind, subject));
    }

    fn is_over(&self, offer: &Summary) -> bool {
        offer.closed_at.is_some() || (offer.approved && offer.terms.ends_at <= self.now)
    }

    /// The offers of this SKU that are not in the file and may still sell.
    fn others(&self, sku: &Sku) -> impl Iterator<Item = &'a Summary> {
        let offers = self.paired.others.get(sku).into_iter().flatten();
        offers.map(|offer| &**offer).filter(|offer| !self.is_over(offer))
    }

    fn create(&mut self, row: &'a Imported) -> Outcome<'a> {
        for kind in warnings::about(&row.terms, None, self.now) {
            self.warn(row, kind, &row.terms.sku);
        }
        let may_be_moved = |offer: &&Summary| {
            !row.is_named && is_sibling(row, offer) && !overlap(&row.terms, &offer.terms)
        };
        let sibling = self.others(&row.terms.sku).find(may_be_moved);
        match sibling.map(|offer| &offer.id) {
            Some(id) if self.paired.may_update => {
                let problem = format!("may be a new offer, or {id} at another time");
                let fix = "give the row that id to move the offer, or a new id to add one";
                self.faults.add(row.place(), format_args!("{problem}; {fix}"));
            }
            Some(id) => self.warn(row, Kind::SameSkuInSale, id),
            None => {}
        }
        self.plan.create.push(PlannedOffer { row: row.row, offer: row.offer.clone() });
        Outcome { row, terms: row.terms.clone(), before: None }
    }

    fn compare(&mut self, row: &'a Imported, offer: &'a Summary) -> Option<Outcome<'a>> {
        let (id, before) = (&offer.id, Some(&*offer.terms));
        if offer.discarded {
            let problem = "was discarded, and an id cannot be used again";
            self.faults.add(row.place(), format!("{id} {problem}; give the row a new id, or none"));
            return None;
        }
        let kept = changes::missing_variants(&offer.terms, &row.terms).map(|it| it.sku.to_string());
        let kept = Vec::from_iter(kept);
        if offer.approved && !kept.is_empty() {
            self.warn(row, Kind::VariantsKept, listed(&kept));
        }
        let changes = changes::between(offer, row, &self.paired.zone);
        let creation = self.creations.get(id);
        let difference = (!changes.is_empty())
            .then(|| collisions::judge(row, offer, creation, &changes, &self.paired.zone));
        match difference {
            None => self.plan.unchanged += 1,
            Some(Difference::EditedSince) => {
                self.plan.unchanged += 1;
                let fields = Vec::from_iter(changes.iter().map(field));
                self.warn(row, Kind::EditedSince, format!("{id}: {}", listed(&fields)));
            }
            Some(_) if !self.paired.may_update => {
                let differences = changes.iter().map(|change| {
                    let (from, to) = (quoted(&change.from), quoted(&change.to));
                    format!("{} is {from} there and {to} here", field(change))
                });
                let differences = listed(&Vec::from_iter(differences));
                let problem = format!("{id} exists with other terms: {differences}");
                self.faults.add(row.place(), format_args!("{problem}; pass --update to change it"));
            }
            Some(Difference::Collides(problem)) => {
                self.faults.add(row.place(), format_args!("{id} {problem}"));
            }
            Some(Difference::Corrected) => {
                return self.update(row, offer, changes).map(|terms| Outcome {
                    row,
                    terms,
                    before,
                });
            }
        }
        (!self.is_over(offer)).then(|| Outcome { row, terms: Terms::clone(&offer.terms), before })
    }

    /// The offer's new terms, unless its rules refuse them.
    fn update(
        &mut self,
        row: &Imported,
        offer: &Summary,
        changes: Vec<FieldChange>,
    ) -> Option<Terms> {
        let patch = changes::patch(offer, row, &changes);
        let edit = patch.clone().into_edit(&Chain::quicknet());
        let decision = match changes.iter().any(|change| change.field == "rehearsal") {
            true => Err(Refusal::InvalidState("rehearsal: is fixed at creation.".into())),
            false => offer.edit(Rules::CURRENT, &edit, self.now),
        };
        let terms = match decision {
            Ok(Some(OfferChange::Edited(terms))) => *terms,
            Ok(_) => {
                self.plan.unchanged += 1;
                return None;
            }
            Err(refusal) => {
                let fields = listed(&Vec::from_iter(changes.iter().map(field)));
                let problem = format!("{} cannot take the change to {fields}: {refusal}", offer.id);
                self.faults.add(row.place(), problem);
                return None;
            }
        };
        let reopens = self.is_over(offer) && terms.ends_at > self.now;
        let kinds = warnings::about(&terms, Some(&offer.terms), self.now);
        for kind in kinds.into_iter().chain(reopens.then_some(Kind::Reopens)) {
            self.warn(row, kind, &terms.sku);
        }
        let (id, title) = (offer.id.clone(), terms.title.clone());
        self.plan.update.push(PlannedEdit { row: row.row, id, title, changes, patch });
        Some(terms)
    }

    /// Offers that overlap already are left alone, so that they do not block every later import.
    fn refuse_overlaps(&mut self, outcomes: &[Outcome]) {
        let is_new = |one: &Outcome, terms: &Terms, before: Option<&Terms>| {
            overlap(&one.terms, terms)
                && !one.before.zip(before).is_some_and(|(a, b)| overlap(a, b))
        };
        let mut earlier = HashMap::<&Sku, Vec<&Outcome>>::new();
        for outcome in outcomes {
            let (row, sku) = (outcome.row, &outcome.terms.sku);
            let in_file = earlier.entry(sku).or_default();
            let rival = in_file.iter().find(|it| is_new(outcome, &it.terms, it.before)).map(|it| {
                let name = format!("{} in {}", it.row.id, it.row.place());
                (name, &it.terms, "change a window, or delete one of the rows")
            });
            let rival = rival.or_else(|| {
                let offer =
                    self.others(sku).find(|it| is_new(outcome, &it.terms, Some(&it.terms)))?;
                let fix = match !self.paired.may_update && !row.is_named && is_sibling(row, offer) {
                    true => "pass --update to move that offer, or close it first",
                    false => "to change that offer, give this row its id and pass --update",
                };
                Some((format!("the offer {}", offer.id), &*offer.terms, fix))
            });
            if let Some((name, terms, fix)) = rival {
                let [from, to] = [terms.starts_at, terms.ends_at];
                let [from, to] = [from, to].map(|time| spelling::time(time, &self.paired.zone));
                let problem = format!(
                    "{} overlaps {name}, which also sells {sku} in {} from {from} to {to}; {fix}",
                    row.id, terms.currency
                );
                self.faults.add(row.place(), problem);
            }
            in_file.push(outcome);
        }
    }
}
