//! A change to an offer's terms, field by field.

use std::sync::Arc;

use crate::{
    Audience, Chain, Currency, Draw, ImageUrl, JsonObject, Money, Note, Quantity, Refusal,
    SaleName, Sku, Stock, Terms, Timestamp, Title, Variant,
};

/// The fields to change. `Some(None)` clears an optional field.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit {
    pub sale: Option<Option<SaleName>>,
    pub sku: Option<Sku>,
    pub title: Option<Title>,
    pub image_url: Option<Option<ImageUrl>>,
    pub list_price: Option<Option<Money>>,
    pub price: Option<Money>,
    pub currency: Option<Currency>,
    pub stock: Option<Stock>,
    pub variants: Option<Vec<VariantEdit>>,
    pub per_buyer_limit: Option<Quantity>,
    pub starts_at: Option<Timestamp>,
    pub ends_at: Option<Timestamp>,
    pub payment_window_seconds: Option<u32>,
    pub metadata: Option<Option<JsonObject>>,
    pub max_lapsed_orders: Option<Option<Quantity>>,
    pub payment_grace_seconds: Option<u32>,
    pub draw: Option<Option<DrawEdit>>,
    pub waiting_list: Option<bool>,
    pub audience: Option<Option<Arc<Audience>>>,
    pub note: Option<Option<Note>>,
    /// What the sender last saw of some fields. If the offer differs now, the edit is refused.
    pub expected: Option<Box<Edit>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DrawEdit {
    pub at: Timestamp,
    /// `None` keeps the kind of randomness.
    pub chain: Option<Option<Arc<Chain>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VariantEdit {
    pub sku: Sku,
    pub title: Option<Title>,
    pub stock: Option<Stock>,
}

impl Edit {
    /// The terms after this edit. In a draft `variants` is the new list; once SKUs are frozen it
    /// names only the variants to change or add.
    pub(crate) fn applied_to(&self, old: &Terms, frozen: bool) -> Result<Terms, Refusal> {
        let edit = self.clone();
        let old = old.clone();
        let (stock, variants) = match (edit.stock, edit.variants) {
            (None, None) => (old.stock, old.variants),
            (Some(_), None) if !old.variants.is_empty() => {
                let problem = "is kept per variant in this offer; send variants: [{sku, stock}]";
                return Err(Refusal::invalid("stock", problem));
            }
            (stock, None) => (stock, Vec::new()),
            (stock, Some(edits)) if frozen => {
                (stock.or(old.stock), changed_variants(old.variants, edits)?)
            }
            (stock, Some(edits)) => (stock, listed_variants(&old.variants, edits)?),
        };
        Ok(Terms {
            sale: edit.sale.unwrap_or(old.sale),
            sku: edit.sku.unwrap_or(old.sku),
            title: edit.title.unwrap_or(old.title),
            image_url: edit.image_url.unwrap_or(old.image_url),
            list_price: edit.list_price.unwrap_or(old.list_price),
            price: edit.price.unwrap_or(old.price),
            currency: edit.currency.unwrap_or(old.currency),
            stock,
            variants,
            per_buyer_limit: edit.per_buyer_limit.unwrap_or(old.per_buyer_limit),
            starts_at: edit.starts_at.unwrap_or(old.starts_at),
            ends_at: edit.ends_at.unwrap_or(old.ends_at),
            payment_window_seconds: edit
                .payment_window_seconds
                .unwrap_or(old.payment_window_seconds),
            metadata: edit.metadata.unwrap_or(old.metadata),
            rehearsal: old.rehearsal,
            max_lapsed_orders: edit.max_lapsed_orders.unwrap_or(old.max_lapsed_orders),
            payment_grace_seconds: edit.payment_grace_seconds.unwrap_or(old.payment_grace_seconds),
            draw: match edit.draw {
                Some(new) => new.map(|new| new.over(old.draw)),
                None => old.draw,
            },
            waiting_list: edit.waiting_list.unwrap_or(old.waiting_list),
            audience: edit.audience.unwrap_or(old.audience),
            note: edit.note.unwrap_or(old.note),
        })
    }

    /// Refuses the edit if `terms` are not as its sender expects.
    pub(crate) fn ensure_expected(&self, terms: &Terms, frozen: bool) -> Result<(), Refusal> {
        let Some(expected) = &self.expected else {
            return Ok(());
        };
        let fields = match expected.applied_to(terms, frozen) {
            Ok(expected) => expected.fields_unlike(terms),
            Err(_) => vec!["variants".to_owned()],
        };
        if fields.is_empty() { Ok(()) } else { Err(Refusal::EditConflict { fields }) }
    }
}

impl DrawEdit {
    /// A draw keeps the chain that it was announced with, even if the server now has another.
    fn over(self, old: Option<Draw>) -> Draw {
        let old = old.and_then(|old| old.chain);
        let chain = self.chain.map_or(old.clone(), |new| new.map(|new| old.unwrap_or(new)));
        Draw { at: self.at, chain }
    }
}

impl VariantEdit {
    fn over(self, old: Option<&Variant>) -> Result<Variant, Refusal> {
        let title = self.title.or_else(|| old.map(|old| old.title.clone()));
        match (title, self.stock.or(old.map(|old| old.stock))) {
            (Some(title), Some(stock)) => Ok(Variant { sku: self.sku, title, stock }),
            _ => Err(Refusal::invalid(
                "variants",
                format!("new SKU {} needs a title and a stock", self.sku),
            )),
        }
    }
}

fn listed_variants(old: &[Variant], edits: Vec<VariantEdit>) -> Result<Vec<Variant>, Refusal> {
    let listed = edits.into_iter().map(|edit| {
        let old = old.iter().find(|old| old.sku == edit.sku);
        edit.over(old)
    });
    listed.collect()
}

fn changed_variants(
    mut variants: Vec<Variant>,
    edits: Vec<VariantEdit>,
) -> Result<Vec<Variant>, Refusal> {
    for edit in edits {
        match variants.iter().position(|variant| variant.sku == edit.sku) {
            Some(place) => variants[place] = edit.over(Some(&variants[place]))?,
            None if variants.len() > Terms::MAX_VARIANTS => break,
            None => variants.push(edit.over(None)?),
        }
    }
    Ok(variants)
}
