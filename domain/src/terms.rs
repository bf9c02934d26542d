use serde::{Deserialize, Serialize};

use crate::{
    Currency, Fault, ImageUrl, JsonObject, Money, Quantity, Refusal, Rules, SaleName, Sku, Stock,
    Timestamp, Title,
};

/// What is on sale, at what price, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    pub sale: Option<SaleName>,
    pub sku: Sku,
    pub title: Title,
    pub image_url: Option<ImageUrl>,
    pub list_price: Option<Money>,
    pub price: Money,
    pub currency: Currency,
    /// `None` exactly when there are variants.
    pub stock: Option<Stock>,
    pub variants: Vec<Variant>,
    pub per_buyer_limit: Quantity,
    pub starts_at: Timestamp,
    pub ends_at: Timestamp,
    pub payment_window_seconds: u32,
    pub metadata: Option<JsonObject>,
    /// Hidden from real buyers, open only to pretend ones, and silent towards the shop.
    pub rehearsal: bool,
    /// How many of a buyer's orders may lapse before that buyer is refused. `None` is no limit.
    pub max_lapsed_orders: Option<Quantity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub sku: Sku,
    pub title: Title,
    pub stock: Stock,
}

/// Something with its own stock: a variant, or the whole of an offer that has none.
#[derive(Clone, Copy, Debug)]
pub struct StockItem<'a> {
    pub index: usize,
    pub sku: &'a Sku,
    pub variant: Option<&'a Title>,
    pub stock: Stock,
}

impl Terms {
    pub const DEFAULT_MAX_LAPSED_ORDERS: Quantity = Quantity::literal(5);
    const MAX_VARIANTS: usize = 200;
    const MAX_PAYMENT_WINDOW_SECONDS: u32 = 30 * 24 * 3600;

    pub fn items(&self) -> impl Iterator<Item = StockItem<'_>> {
        let whole = self.stock.map(|stock| (&self.sku, None, stock));
        let variants = self.variants.iter();
        let variants = variants.map(|variant| (&variant.sku, Some(&variant.title), variant.stock));
        let items = whole.into_iter().chain(variants).enumerate();
        items.map(|(index, (sku, variant, stock))| StockItem { index, sku, variant, stock })
    }

    /// The item that a buyer means. The SKU may be left out where there is no choice.
    pub fn item(&self, sku: Option<&Sku>) -> Result<StockItem<'_>, Refusal> {
        if sku.is_none() && self.variants.len() > 1 {
            return Err(Refusal::invalid("sku", "is required, as this offer has variants"));
        }
        self.items()
            .find(|item| sku.is_none_or(|sku| sku == item.sku))
            .ok_or_else(|| Refusal::invalid("sku", "is not sold in this offer"))
    }

    pub fn has_sku(&self, sku: &Sku) -> bool {
        self.sku == *sku || self.variants.iter().any(|variant| variant.sku == *sku)
    }

    /// The names by which offers are grouped and goods are told apart, each with its field.
    fn names(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let sale = self.sale.as_deref().map(|name| ("sale", name));
        let variants = self.variants.iter().map(|variant| ("variants", variant.sku.as_str()));
        sale.into_iter().chain([("sku", self.sku.as_str())]).chain(variants)
    }

    /// Checks the terms of a new offer for what no single field can know.
    pub fn validate(&self) -> Result<(), Refusal> {
        self.validate_under(Rules::CURRENT, None)
    }

    /// `old` is the terms that these replace, whose names stay allowed.
    pub(crate) fn validate_under(&self, rules: Rules, old: Option<&Self>) -> Result<(), Refusal> {
        let mut faults = Vec::new();
        let mut require = |holds: bool, field: &str, problem: &str| {
            if !holds {
                faults.push(Fault::new(field, problem));
            }
        };
        require(self.starts_at < self.ends_at, "ends_at", "must be after starts_at");
        require(self.currency.is_listed(), "currency", "is not an ISO 4217 currency");
        require(
            self.price.checked_times(self.per_buyer_limit).is_some(),
            "price",
            "times per_buyer_limit overflows the largest amount, 9007199254740991",
        );
        require(
            (1..=Self::MAX_PAYMENT_WINDOW_SECONDS).contains(&self.payment_window_seconds),
            "payment_window_seconds",
            "must be from 1 to 2592000 (30 days)",
        );
        require(
            self.stock.is_some() == self.variants.is_empty(),
            "stock",
            "give either stock or variants, and not both",
        );
        require(self.variants.len() <= Self::MAX_VARIANTS, "variants", "must be at most 200");
        let mut skus: Vec<_> = self.variants.iter().map(|variant| &variant.sku).collect();
        skus.sort_unstable();
        if let Some(pair) = skus.windows(2).find(|pair| pair[0] == pair[1]) {
            require(false, "variants", &format!("SKU {} appears twice", pair[0]));
        }
        let is_new = |name: &(_, &str)| old.is_none_or(|old| !old.names().any(|own| own == *name));
        let padded = self.names().filter(|(_, name)| rules >= Rules::V2 && is_padded(name));
        for (field, name) in padded.filter(is_new) {
            require(false, field, &format!("{name:?} must not start or end with a space"));
        }
        if faults.is_empty() { Ok(()) } else { Err(Refusal::Invalid(faults)) }
    }
}

/// Such a name looks like another one, and forms and spreadsheets drop the difference.
fn is_padded(name: &str) -> bool {
    let is_blank = |c: char| {
        c.is_whitespace()
            || matches!(c, '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2060}' | '\u{FEFF}')
    };
    name.starts_with(is_blank) || name.ends_with(is_blank)
}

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
}

#[derive(Clone, Debug, PartialEq)]
pub struct VariantEdit {
    pub sku: Sku,
    pub title: Option<Title>,
    pub stock: Option<Stock>,
}

impl Edit {
    /// The terms after this edit. In a draft `variants` is the new list; once SKUs are frozen it
    /// names only the variants to change.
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
        })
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
        let Some(variant) = variants.iter_mut().find(|variant| variant.sku == edit.sku) else {
            let reason = format!("variants: SKUs froze at approval, and {} is not one.", edit.sku);
            return Err(Refusal::state(reason));
        };
        *variant = edit.over(Some(variant))?;
    }
    Ok(variants)
}
