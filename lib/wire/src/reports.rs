use std::collections::BTreeMap;

use seckill_domain::{
    Currency, OfferId, OrderStatus, SaleName, Sku, Summary, Takings, Timestamp, Title,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema;

/// An offer's units, and its money in its own currency.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Report {
    #[schema(value_type = schema::OfferId)]
    pub offer_id: OfferId,
    #[schema(value_type = String)]
    pub sku: Sku,
    #[schema(value_type = String)]
    pub title: Title,
    pub version: u64,
    pub stock: u64,
    pub available: u64,
    pub held: u64,
    pub sold: u64,
    /// `sold` as a share of `stock`, from 0 to 1. Null without stock.
    #[schema(required)]
    pub sell_through: Option<f64>,
    /// When all of the stock was first taken.
    #[schema(value_type = Option<schema::Time>, required)]
    pub sold_out_at: Option<Timestamp>,
    /// From `starts_at` until then.
    #[schema(required)]
    pub seconds_to_sell_out: Option<f64>,
    /// How many orders have each status.
    #[schema(value_type = BTreeMap<String, u64>)]
    pub orders: BTreeMap<OrderStatus, u64>,
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    pub paid: u128,
    pub refunded: u128,
    pub returned: u128,
    pub bounced: u128,
    pub refund_due: u128,
    /// Money that arrived in a wrong currency.
    pub other_currencies: Vec<StrayMoney>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct StrayMoney {
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    pub refunded: u128,
    pub refund_due: u128,
}

/// In the currency's minor unit. `paid + refunded + refund_due` is all that arrived.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MoneyTotals {
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    /// What pays for orders, less what has gone back.
    pub paid: u128,
    /// `returned + bounced`.
    pub refunded: u128,
    /// Refunds of payments that had paid for their orders.
    pub returned: u128,
    /// Refunds of payments that never did, such as late and double ones.
    pub bounced: u128,
    pub refund_due: u128,
}

/// The sums of a sale's offers.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SaleReport {
    #[schema(value_type = String)]
    pub sale: SaleName,
    pub stock: u64,
    pub available: u64,
    pub held: u64,
    pub sold: u64,
    #[schema(required)]
    pub sell_through: Option<f64>,
    /// From the earliest start until the last offer sold out. Null unless all with stock did.
    #[schema(required)]
    pub seconds_to_sell_out: Option<f64>,
    #[schema(value_type = BTreeMap<String, u64>)]
    pub orders: BTreeMap<OrderStatus, u64>,
    /// One for each currency.
    pub money: Vec<MoneyTotals>,
    pub offers: Vec<Report>,
}

fn share(sold: u64, stock: u64) -> Option<f64> {
    (stock > 0).then(|| sold as f64 / stock as f64)
}

impl From<Takings> for MoneyTotals {
    fn from(Takings { currency, paid, refund_due, returned, bounced }: Takings) -> Self {
        Self { currency, paid, refunded: returned + bounced, returned, bounced, refund_due }
    }
}

impl From<&Summary> for Report {
    fn from(summary: &Summary) -> Self {
        let (terms, mut takings) = (&summary.terms, summary.takings.clone());
        let own = MoneyTotals::from(*Takings::entry(&mut takings, terms.currency));
        let others = takings.into_iter().filter(|takings| takings.currency != terms.currency);
        let stray = |MoneyTotals { currency, refunded, refund_due, .. }| StrayMoney {
            currency,
            refunded,
            refund_due,
        };
        Self {
            offer_id: summary.id.clone(),
            sku: terms.sku.clone(),
            title: terms.title.clone(),
            version: summary.version,
            stock: summary.stock(),
            available: summary.available(),
            held: summary.units().held,
            sold: summary.units().sold,
            sell_through: share(summary.units().sold, summary.stock()),
            sold_out_at: summary.sold_out_at,
            seconds_to_sell_out: (summary.sold_out_at)
                .map(|at| terms.starts_at.until(at).as_secs_f64()),
            orders: summary.orders.clone().into_iter().filter(|(_, count)| *count > 0).collect(),
            currency: own.currency,
            paid: own.paid,
            refunded: own.refunded,
            returned: own.returned,
            bounced: own.bounced,
            refund_due: own.refund_due,
            other_currencies: others.map(MoneyTotals::from).map(stray).collect(),
        }
    }
}

impl SaleReport {
    pub fn of(sale: SaleName, summaries: &[Summary]) -> Self {
        let offers = Vec::from_iter(summaries.iter().map(Report::from));
        let sum = |units: fn(&Report) -> u64| offers.iter().map(units).sum();
        let (mut orders, mut money) = (BTreeMap::new(), Vec::new());
        for (status, count) in offers.iter().flat_map(|offer| &offer.orders) {
            *orders.entry(*status).or_default() += count;
        }
        for summary in summaries {
            Takings::entry(&mut money, summary.terms.currency);
            summary.takings.iter().for_each(|it| Takings::entry(&mut money, it.currency).add(it));
        }
        let stocked = || summaries.iter().filter(|summary| summary.stock() > 0);
        let sell_outs = stocked().map(|summary| summary.sold_out_at).collect::<Option<Vec<_>>>();
        let span = stocked()
            .map(|summary| summary.terms.starts_at)
            .min()
            .zip(sell_outs.and_then(|sell_outs| sell_outs.into_iter().max()));
        Self {
            sale,
            stock: sum(|offer| offer.stock),
            available: sum(|offer| offer.available),
            held: sum(|offer| offer.held),
            sold: sum(|offer| offer.sold),
            sell_through: share(sum(|offer| offer.sold), sum(|offer| offer.stock)),
            seconds_to_sell_out: span.map(|(start, end)| start.until(end).as_secs_f64()),
            orders,
            money: money.into_iter().map(MoneyTotals::from).collect(),
            offers,
        }
    }
}
