//! `seckill export`: a sale's offers as a file to correct and import again.

use std::{io::Write, path::PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use seckill_domain::SaleName;
use seckill_import::export::Table;

use crate::{settings::Environment, terminal::count};

#[derive(clap::Args)]
pub struct ExportArgs {
    /// The sale whose offers to write
    #[arg(long, value_name = "NAME")]
    sale: SaleName,
    /// Write to this file instead of standard output: a workbook if it ends in .xlsx, or else CSV
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The zone in which to write times, each with its offset
    #[arg(long, value_name = "ZONE", default_value = "+00:00", allow_hyphen_values = true)]
    #[arg(value_parser = seckill_import::time_zone)]
    time_zone: TimeZone,
}

pub async fn run(
    env: &Environment,
    ExportArgs { sale, output, time_zone }: ExportArgs,
) -> Result<()> {
    let (client, mut offers, mut cursor) = (env.client()?, Vec::new(), None);
    loop {
        let page = client.offers_of(&sale, cursor.as_deref()).await.context("SECKILL_URL")?;
        offers.extend(page.items);
        cursor = page.next;
        if cursor.is_none() {
            break;
        }
    }
    ensure!(!offers.is_empty(), "no offer is in a sale named {:?}", sale.as_str());
    offers.reverse();
    let (written, table) = (count(offers.len(), "offer"), Table::of(offers, &time_zone)?);
    let Some(path) = output else {
        return Ok(std::io::stdout().write_all(&table.csv()?)?);
    };
    let ends_in = |name| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(name));
    ensure!(!ends_in("xls") && !ends_in("ods"), "--output can be an .xlsx or a .csv file");
    let bytes = if ends_in("xlsx") { table.xlsx()? } else { table.csv()? };
    std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
    println!("Wrote {written} to {}.", path.display());
    Ok(())
}
