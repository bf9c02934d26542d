//! What the server would accept, and is probably a slip.

use seckill_domain::{Terms, Timestamp};
use seckill_wire::{ImportWarning, ImportWarningKind as Kind};

use crate::faults::Place;

pub fn warning(place: Place, kind: Kind, subject: impl ToString) -> ImportWarning {
    let subject = subject.to_string();
    let problem = match kind {
        Kind::SkippedColumns => format!("these unknown columns are skipped: {subject}"),
        Kind::Free => format!("the price of {subject} is 0"),
        Kind::AboveListPrice => format!("the price of {subject} is above its list price"),
        Kind::Past => format!("the window of {subject} is in the past"),
        Kind::Reopens => format!("{subject} has ended, and this puts it on sale again"),
        Kind::EditedSince => format!(
            "the offer was edited after this row was imported, and is left as it is ({subject})"
        ),
        Kind::SameSkuInSale => format!(
            "this is a new offer, and {subject} also sells its SKU in this sale; to move that \
             offer instead, give the row its id"
        ),
        Kind::VariantsKept => format!(
            "the file lacks {subject}, which an approved offer keeps; to stop selling a variant, \
             lower its stock"
        ),
    };
    let (sheet, message) = (place.sheet.map(String::from), format!("{place}: {problem}"));
    ImportWarning { sheet, row: place.row, kind, subject, message }
}

/// With `old`, only what the change brings about.
pub fn about(new: &Terms, old: Option<&Terms>, now: Timestamp) -> Vec<Kind> {
    let holds = |kind, terms: &Terms| match kind {
        Kind::Free => terms.price.get() == 0,
        Kind::AboveListPrice => terms.list_price.is_some_and(|it| it.get() < terms.price.get()),
        _ => terms.ends_at <= now,
    };
    let mut kinds = vec![Kind::Free, Kind::AboveListPrice, Kind::Past];
    kinds.retain(|&kind| holds(kind, new) && !old.is_some_and(|old| holds(kind, old)));
    kinds
}
