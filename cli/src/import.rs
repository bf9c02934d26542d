//! `seckill import`: check a whole file, then create its offers.

use std::{fs::File, io::Read, path::PathBuf};

use anyhow::{Context, Result};
use encoding_rs::Encoding;
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::tz::TimeZone;
use seckill_client::{
    Client,
    import::{self, DateOrder, DecimalMark, Imported, Options},
};
use seckill_wire::ErrorCode;

use crate::{
    settings::Environment,
    terminal::{self, count},
};

const AT_ONCE: usize = 8;

#[derive(clap::Args)]
pub struct ImportArgs {
    /// A CSV or xlsx file
    file: PathBuf,
    /// The zone of times that have no offset, such as Asia/Shanghai or +08:00
    #[arg(long, value_name = "ZONE", value_parser = time_zone, allow_hyphen_values = true)]
    time_zone: Option<TimeZone>,
    /// The text encoding of a CSV file that is not UTF-8, such as gb18030 or windows-1252
    #[arg(long, value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// How to read 01/02/2027: dmy or mdy
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// How to read 1.234 and 1,234: point or comma
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<DecimalMark>,
    /// Check the file and show its offers, but create nothing. Without SECKILL_API_KEY, no server is asked
    #[arg(long)]
    dry_run: bool,
}

fn time_zone(name: &str) -> Result<TimeZone, jiff::Error> {
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name)
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("not an encoding; try gb18030, big5 or windows-1252")
}

enum Standing {
    New,
    Exists,
    Conflicts,
}

pub async fn run(env: &Environment, args: ImportArgs) -> Result<bool> {
    let ImportArgs { file, time_zone, encoding, date_order, decimal_mark, dry_run } = args;
    let mut bytes = Vec::new();
    let reading = File::open(&file)
        .and_then(|file| file.take(import::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    reading.with_context(|| format!("cannot read {}", file.display()))?;
    let offers =
        match import::read(&bytes, &Options { time_zone, encoding, date_order, decimal_mark }) {
            Ok(offers) => offers,
            Err(faults) => {
                eprintln!("{faults}\nNothing was created.");
                return Ok(false);
            }
        };
    if dry_run && env.text("SECKILL_API_KEY").is_none() {
        offers.iter().for_each(|offer| println!("{}", describe(offer)));
        println!(
            "{} in the file. Without SECKILL_API_KEY, the server was not asked.",
            count(offers.len(), "good offer")
        );
        return Ok(true);
    }

    let client = &env.client()?;
    let standings = stream::iter(&offers).map(|offer| standing(client, offer)).buffered(AT_ONCE);
    let standings: Vec<_> = standings.try_collect().await.context("SECKILL_URL")?;
    let (mut new, mut conflicts) = (Vec::new(), 0);
    for (offer, standing) in offers.iter().zip(standings) {
        match standing {
            Standing::New => new.push(offer),
            Standing::Exists => {}
            Standing::Conflicts => {
                conflicts += 1;
                eprintln!(
                    "row {}, column id: {} exists with other terms; edit it, or give this row a new id",
                    offer.row,
                    id(offer)
                );
            }
        }
    }
    if conflicts > 0 {
        eprintln!("Nothing was created.");
        return Ok(false);
    }

    if !dry_run {
        let bar = terminal::progress(new.len() as u64, "offers");
        let creations =
            stream::iter(&new).map(|new| client.create_offer(&new.offer)).buffered(AT_ONCE);
        let created = creations.inspect(|_| bar.inc(1)).try_collect::<Vec<_>>().await;
        created.context("the import stopped; running it again creates what is missing")?;
    }
    new.iter().for_each(|offer| println!("{}", describe(offer)));
    let verb = if dry_run { "Would create" } else { "Created" };
    println!(
        "{verb} {}; {} already there. Drafts sell once approved.",
        count(new.len(), "draft"),
        offers.len() - new.len()
    );
    Ok(true)
}

async fn standing(client: &Client, Imported { offer, .. }: &Imported) -> Result<Standing> {
    if client.offer(offer.id.as_ref().context("an imported offer has an id")?).await?.is_none() {
        return Ok(Standing::New);
    }
    // For an id that exists, creating is only a question: the server compares the terms.
    match client.create_offer(offer).await {
        Err(error) if error.code() == Some(ErrorCode::AlreadyExists) => Ok(Standing::Conflicts),
        answer => Ok(answer.map(|_| Standing::Exists)?),
    }
}

fn id(imported: &Imported) -> &str {
    imported.offer.id.as_deref().unwrap_or_default()
}

fn describe(imported: &Imported) -> String {
    let offer = &imported.offer;
    let variants = offer.variants.iter().flatten().map(|variant| variant.stock);
    let stock: u64 =
        offer.stock.into_iter().chain(variants).map(|stock| u64::from(stock.get())).sum();
    let (price, window) =
        (offer.price.decimal(offer.currency), format!("{} to {}", offer.starts_at, offer.ends_at));
    format!(
        "{}  {}  {}  {stock} at {price} {}  {window}",
        id(imported),
        offer.sku,
        offer.title,
        offer.currency
    )
}
