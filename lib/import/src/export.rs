//! Offers as a file that imports back unchanged, with no options.

use jiff::tz::TimeZone;
use rust_xlsxwriter::{Format, Workbook, XlsxError};
use seckill_domain::{BadValue, OfferId, Quantity, Stock, StockItem, Terms};
use seckill_wire::{NewOffer, NewVariant, Offer};

use crate::{
    columns,
    spelling::{fingerprint, spelled},
    terms_of,
    text::guarded,
};

/// A header, and a row for each variant or offer.
pub struct Table {
    rows: Vec<Vec<String>>,
}

fn names() -> impl Iterator<Item = &'static str> {
    columns::all().filter(|name| *name != "variants")
}

/// The columns that hold what people typed.
const TEXT: [&str; 9] = [
    "id",
    "sale",
    "sku",
    "title",
    "variant_sku",
    "variant_title",
    "audience_claims",
    "audience_list",
    "note",
];

impl Table {
    pub fn of(offers: Vec<Offer>, zone: &TimeZone) -> Result<Self, BadValue> {
        let mut rows = vec![names().map(String::from).collect()];
        for offer in offers {
            let (id, terms) = (offer.id.clone(), terms_of(&as_new(offer)?));
            let exported_as = fingerprint(&terms);
            let text = |item, name| match name {
                "exported_as" => exported_as.clone(),
                _ => cell(&id, &terms, item, name, zone),
            };
            let row = |item| names().map(|name| text(item, name)).collect();
            rows.extend(terms.items().map(row));
        }
        Ok(Self { rows })
    }

    fn guarded_rows(&self, is_typed: bool) -> impl Iterator<Item = Vec<String>> {
        let guard = move |(name, text): (&str, &String)| match TEXT.contains(&name) {
            true => guarded(text, is_typed),
            false => text.clone(),
        };
        self.rows.iter().map(move |row| names().zip(row).map(guard).collect())
    }

    /// With the byte-order mark by which Excel knows UTF-8.
    pub fn csv(&self) -> csv::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::from("\u{FEFF}"));
        self.guarded_rows(false).try_for_each(|row| writer.write_record(row))?;
        writer.into_inner().map_err(|error| error.into_error().into())
    }

    /// Every column is formatted as text, so that what is typed into it stays as it is too.
    pub fn xlsx(&self) -> Result<Vec<u8>, XlsxError> {
        let (mut workbook, text) = (Workbook::new(), Format::new().set_num_format("@"));
        let sheet = workbook.add_worksheet();
        sheet.set_column_range_format(0, names().count() as u16 - 1, &text)?;
        for (number, row) in (0..).zip(self.guarded_rows(true)) {
            sheet.write_row_with_format(number, 0, row, &text)?;
        }
        sheet.set_freeze_panes(1, 0)?.autofit();
        workbook.save_to_buffer()
    }
}

fn cell(id: &OfferId, terms: &Terms, item: StockItem, name: &str, zone: &TimeZone) -> String {
    match (name, item.variant) {
        ("id", _) => id.to_string(),
        ("stock", _) => item.stock.get().to_string(),
        ("variant_sku", Some(_)) => item.sku.to_string(),
        ("variant_title", Some(title)) => title.to_string(),
        // 1.250 could be read as 1250, and 1.2500 cannot.
        ("price" | "list_price", _) if terms.currency.decimals() == 3 => {
            let amount = spelled(terms, name, zone);
            if amount.is_empty() { amount } else { amount + "0" }
        }
        _ => spelled(terms, name, zone),
    }
}

fn as_new(offer: Offer) -> Result<NewOffer, BadValue> {
    let variants = offer.variants.into_iter().map(|variant| {
        Ok(NewVariant { sku: variant.sku, title: variant.title, stock: Stock::new(variant.stock)? })
    });
    let variants = variants.collect::<Result<Vec<_>, BadValue>>()?;
    let quantity = |number: u32| Quantity::new(number.into());
    Ok(NewOffer {
        id: Some(offer.id),
        sale: offer.sale,
        sku: offer.sku,
        title: offer.title,
        image_url: offer.image_url,
        list_price: offer.list_price,
        price: offer.price,
        currency: offer.currency,
        stock: variants.is_empty().then(|| Stock::new(offer.stock)).transpose()?,
        variants: Some(variants),
        per_buyer_limit: Some(quantity(offer.per_buyer_limit)?),
        max_lapsed_orders: offer.max_lapsed_orders.map(quantity).transpose()?,
        starts_at: offer.starts_at,
        ends_at: offer.ends_at,
        payment_window_seconds: Some(offer.payment_window_seconds),
        payment_grace_seconds: Some(offer.payment_grace_seconds),
        draw: offer.draw,
        waiting_list: Some(offer.waiting_list),
        audience: offer.audience,
        note: offer.note,
        metadata: offer.metadata,
        rehearsal: Some(offer.rehearsal),
    })
}
