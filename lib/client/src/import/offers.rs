//! Gives each offer its id, joins the rows of its variants, and refuses duplicates.

use std::collections::HashMap;

use seckill_domain::{BadValue, OfferId, Terms};
use seckill_wire::NewOffer;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    Imported,
    faults::Place,
    record::{Entry, Record},
};

#[derive(Default)]
pub struct Offers<'a> {
    entries: Vec<(Place<'a>, Entry)>,
    indexes: HashMap<OfferId, usize>,
}

impl<'a> Offers<'a> {
    pub fn add(&mut self, mut entry: Entry, record: &mut Record<'a, '_>) {
        let named = entry.offer.id.is_some();
        let id = match entry.offer.id.take().map_or_else(|| derived_id(&entry.offer), Ok) {
            Ok(id) => id,
            Err(rule) => return record.fault("id", rule),
        };
        entry.offer.id = Some(id.clone());
        let index = *self.indexes.entry(id).or_insert(self.entries.len());
        match self.entries.get_mut(index) {
            None => self.entries.push((record.place, entry)),
            Some((place, first)) if first.is_variant && entry.is_variant => {
                join(&mut first.offer, *place, entry.offer, record);
            }
            Some((place, _)) if named => record.fault("id", format!("is also the id in {place}")),
            Some((place, _)) => record.fault(
                "sku",
                format!(
                    "repeats the sale, SKU and start of {place}; delete one, or give each an id"
                ),
            ),
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn into_list(self) -> Vec<Imported> {
        let entries = self.entries.into_iter();
        entries.map(|(place, entry)| Imported { row: place.row, offer: entry.offer }).collect()
    }
}

/// A contract: were this to change, an old file imported again would create its offers again.
fn derived_id(offer: &NewOffer) -> Result<OfferId, BadValue> {
    let key = json!([offer.sale, offer.sku, offer.starts_at.micros()]).to_string();
    format!("import-{}", const_hex::encode(&Sha256::digest(key)[..10])).parse()
}

fn join(offer: &mut NewOffer, first_place: Place, mut next: NewOffer, record: &mut Record) {
    let shared = |offer: &NewOffer| {
        json!(Terms {
            variants: Vec::new(),
            ..offer.clone().into_terms(&seckill_domain::Chain::quicknet())
        })
    };
    let (first, this) = (shared(offer), shared(&next));
    for (name, value) in first.as_object().into_iter().flatten() {
        if this[name] != *value {
            record.fault(name, format!("differs from {first_place}, a variant of the same offer"));
        }
    }
    let variants = offer.variants.iter().chain(&next.variants).flatten().cloned().collect();
    next.variants = Some(variants);
    if record.validate(&next) {
        offer.variants = next.variants;
    }
}
