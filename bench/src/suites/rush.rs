use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use seckill::local::Server;
use seckill_domain::StreamId;
use serde_json::json;

use crate::{
    Args,
    internals::{COUNT_ORDERS, EVENTS_OF_AN_ORDER, UNINDEXED, until_viewed},
    lab::{ALL_ROLES, Lab, until},
    load::Load,
    report::{Rounds, chart, figure, percent, row, table, verdict},
    requests::{Buyer, Request, Requests, Target, buyers},
    rivals::{Rival, SCHEMA, SOUND},
    usage::Cpu,
};

const ORDERS: usize = 200_000;
/// For designs that would need minutes for more.
const FEW_ORDERS: usize = 10_000;
const READ_SECONDS: f64 = 1.5;

#[derive(Clone, Copy)]
enum Work {
    Sale {
        roles: &'static str,
        instances: usize,
        offers: usize,
    },
    /// A sale, timed until the worker has also indexed it.
    Indexed,
    Rival(Rival, usize),
    SoldOut,
    Codes,
    Polls,
    Goods,
    Static,
}

const SECKILL: &str = "seckill";
const TUNED: &str = "5. Tuned Redis";
const FLOOR: &str = "The floor";
const WORK: [(&str, Work); 17] = [
    (SECKILL, Work::Sale { roles: ALL_ROLES, instances: 1, offers: 1 }),
    (TUNED, Work::Rival(Rival::TunedRedis, ORDERS)),
    ("4. Distributed lock", Work::Rival(Rival::RedisLock, FEW_ORDERS)),
    ("3. Redis and a queue", Work::Rival(Rival::RedisQueue, FEW_ORDERS)),
    ("2. Conditional UPDATE", Work::Rival(Rival::ConditionalUpdate, FEW_ORDERS)),
    ("1. Version column", Work::Rival(Rival::VersionColumn, FEW_ORDERS)),
    ("Until its orders are indexed too", Work::Indexed),
    ("Three instances", Work::Sale { roles: ALL_ROLES, instances: 3, offers: 1 }),
    ("20 offers", Work::Sale { roles: ALL_ROLES, instances: 1, offers: 20 }),
    ("1,000 offers", Work::Sale { roles: ALL_ROLES, instances: 1, offers: 1000 }),
    ("command-api alone", Work::Sale { roles: "command-api", instances: 1, offers: 1 }),
    (FLOOR, Work::Rival(Rival::Floor, ORDERS)),
    ("Sold-out answers", Work::SoldOut),
    ("Order codes", Work::Codes),
    ("Order polls", Work::Polls),
    ("A goods list of 50", Work::Goods),
    ("A static answer of that size", Work::Static),
];

pub struct Measured {
    pub rate: f64,
    /// Microseconds for each order or answer.
    cpu: [f64; 5],
}

impl Measured {
    fn new(count: usize, seconds: f64, cpu: Cpu) -> Self {
        Self {
            rate: count as f64 / seconds,
            cpu: cpu.0.map(|seconds| seconds * 1e6 / count as f64),
        }
    }
}

/// More buyers than stock, and the first few twice at once, so that a design that could oversell
/// or sell twice has its chance to.
fn crowd(targets: &[Target], orders: usize) -> Vec<Buyer> {
    buyers(targets, (0..100).flat_map(|number| [number; 2]).chain(100..orders + 100))
}

pub fn start_rival(lab: &Lab, rival: Rival, stock: usize) -> Result<(Server, [Target; 1])> {
    lab.sql(&format!("{SCHEMA} INSERT INTO items VALUES (1, {stock})"))?;
    let name = rival.to_possible_value().context("every rival has a name")?;
    Ok((
        lab.start(&["rival", name.get_name()])?,
        [Target { offer: "phone-0".parse()?, stream: StreamId(1) }],
    ))
}

pub async fn rival(lab: &Lab, rival: Rival, orders: usize) -> Result<Measured> {
    let (server, target) = start_rival(lab, rival, orders)?;
    let (load, servers) =
        (Load::new(&server, Requests::reservations(&crowd(&target, orders))), [server]);
    let before = Cpu::now(&servers, &lab.stores);
    let outcome = load.run().await?;
    let finished = async || {
        Ok(lab
            .get(&servers[0], "/finished")
            .await?
            .as_u64()
            .is_none_or(|finished| finished >= orders as u64))
    };
    until("every order is written", finished).await?;
    let measured = Measured::new(
        orders,
        outcome.started.elapsed().as_secs_f64(),
        Cpu::now(&servers, &lab.stores).since(before),
    );
    let is_sound = rival == Rival::Floor
        || outcome.count(202) == orders && lab.sql(SOUND)? == orders.to_string();
    ensure!(is_sound, "{rival:?} oversold, undersold or sold twice: {:?}", outcome.statuses);
    Ok(measured)
}

async fn sale(
    lab: &Lab,
    roles: &str,
    instances: usize,
    offers: usize,
    until_indexed: bool,
) -> Result<Measured> {
    let mut servers = Vec::new();
    for _ in 0..instances {
        servers.push(lab.seckill(roles).await?);
    }
    let orders = if offers > 100 { ORDERS / 4 } else { ORDERS };
    let targets =
        lab.offers(&servers[0], "phone", offers, json!({ "stock": orders / offers })).await?;
    let ports = servers.iter().map(|server| server.port).collect();
    let load =
        Load { ports, ..Load::new(&servers[0], Requests::reservations(&crowd(&targets, orders))) };
    let before = Cpu::now(&servers, &lab.stores);
    let outcome = load.run().await?;
    ensure!(outcome.count(202) == orders, "{:?}", outcome.statuses);
    if roles == ALL_ROLES {
        until_viewed(lab, &targets, EVENTS_OF_AN_ORDER * orders).await?;
    }
    if until_indexed {
        lab.until_none(UNINDEXED).await?;
    }
    let measured = Measured::new(
        orders,
        outcome.started.elapsed().as_secs_f64(),
        Cpu::now(&servers, &lab.stores).since(before),
    );
    let logged = lab.sql(COUNT_ORDERS)?;
    ensure!(
        logged == format!("{orders}|{orders}"),
        "seckill oversold, undersold or sold twice: {logged}"
    );
    Ok(measured)
}

/// Requests that store nothing, over and over.
async fn reads(lab: &mut Lab, work: Work) -> Result<Measured> {
    let mut server = lab.seckill(ALL_ROLES).await?;
    let (requests, status) = if let Work::Goods | Work::Static = work {
        lab.offers(&server, "phone", 50, json!({ "stock": 100 })).await?;
        until("all are listed", async || {
            Ok(lab.get(&server, "/v1/offers").await?["items"][49].is_object())
        })
        .await?;
        if let Work::Static = work {
            let answer = lab
                .request(reqwest::Method::GET, &server, "/v1/offers")
                .send()
                .await?
                .text()
                .await?;
            lab.settings.push(("STATIC_ANSWER", answer));
            server = lab.start(&["rival", "floor"])?;
        }
        (Requests::get(if let Work::Static = work { "/static" } else { "/v1/offers" }), 200)
    } else {
        let (targets, winners) = (lab.offer(&server, 20_000).await?, 20_000);
        let crowd = buyers(&targets, 0..ORDERS);
        Load::new(&server, Requests::reservations(&crowd[..winners])).run().await?.rate_of(202)?;
        until_viewed(lab, &targets, EVENTS_OF_AN_ORDER * winners).await?;
        match work {
            Work::SoldOut => (Requests::reservations(&crowd[winners..]), 409),
            Work::Codes => (
                Requests::of(&crowd, |buyer| {
                    Request::new(format!("POST /v1/offers/{}/codes", buyer.offer), &buyer.token)
                }),
                200,
            ),
            _ => (Requests::polls(&crowd[..winners], ""), 200),
        }
    };
    let (load, servers) = (Load::new(&server, requests).lasting(READ_SECONDS), [server]);
    let before = Cpu::now(&servers, &lab.stores);
    let outcome = load.run().await?;
    outcome.rate_of(status)?;
    Ok(Measured::new(
        outcome.count(status),
        outcome.elapsed.as_secs_f64(),
        Cpu::now(&servers, &lab.stores).since(before),
    ))
}

pub async fn run(lab: &mut Lab, args: &Args) -> Result<()> {
    let is_wanted =
        |name: &str| args.only.is_empty() || args.only.iter().any(|part| name.contains(part));
    let mut work: Vec<_> = WORK.into_iter().filter(|(name, _)| is_wanted(name)).collect();
    let mut results = BTreeMap::<&str, Vec<Measured>>::new();
    for round in 1..=args.rounds {
        for (name, work) in &work {
            lab.reset()?;
            let measured = match *work {
                Work::Sale { roles, instances, offers } => {
                    sale(lab, roles, instances, offers, false).await
                }
                Work::Indexed => sale(lab, ALL_ROLES, 1, 1, true).await,
                Work::Rival(design, orders) => rival(lab, design, orders).await,
                work => reads(lab, work).await,
            };
            let measured = measured.context(*name)?;
            eprintln!("round {round}: {name}: {}", figure(measured.rate));
            results.entry(name).or_default().push(measured);
        }
        work.reverse();
    }

    let of = |name: &str, part: &dyn Fn(&Measured) -> f64| {
        Rounds(results.get(name).into_iter().flatten().map(part).collect())
    };
    let rates = |name: &str| of(name, &|measured| measured.rate);
    for (title, group) in
        [("Finished orders", &WORK[..10]), ("Reservations, refusals and reads", &WORK[10..])]
    {
        table(
            title,
            &["Work", "A second", "µs each: server", "Postgres", "Redis", "NATS", "Load generator"],
        );
        for (name, _) in group.iter().filter(|(name, _)| is_wanted(name)) {
            let cpu = [0, 1, 2, 3, 4]
                .map(|part| format!("{:.1}", of(name, &|measured| measured.cpu[part]).median()));
            row(&[name, &rates(name).show(figure), &cpu.join(" | ")]);
        }
    }
    goals(rates);
    lab.tuned_rate = is_wanted(TUNED).then(|| rates(TUNED).median());
    if let Some(path) = &args.chart {
        let bars: Vec<_> =
            WORK[..6].iter().map(|(name, _)| (*name, rates(name).median())).collect();
        std::fs::write(path, chart("Finished orders a second on one hot offer", &bars))?;
    }
    Ok(())
}

fn goals(rates: impl Fn(&str) -> Rounds) {
    let simple = WORK[2..6].iter().map(|(name, _)| *name);
    let best_simple =
        simple.max_by(|one, other| rates(one).median().total_cmp(&rates(other).median()));
    let goals = [
        (SECKILL, TUNED, 2.0),
        (SECKILL, best_simple.unwrap_or(TUNED), 10.0),
        ("command-api alone", FLOOR, 0.62),
        ("Sold-out answers", FLOOR, 0.85),
        ("Order codes", FLOOR, 0.85),
        ("Order polls", FLOOR, 0.7),
        ("A goods list of 50", "A static answer of that size", 0.85),
        ("Three instances", SECKILL, 0.7),
        ("1,000 offers", SECKILL, 0.7),
    ];
    table("Goals", &["Work", "Against", "Ratio", "Goal", ""]);
    for (work, against, goal) in goals {
        let ratio = rates(work).over(&rates(against));
        let format = |ratio: f64| if goal > 1.0 { format!("{ratio:.2}x") } else { percent(ratio) };
        if !ratio.0.is_empty() {
            row(&[
                work,
                against,
                &ratio.show(format),
                &format(goal),
                verdict(ratio.median() >= goal),
            ]);
        }
    }
}
