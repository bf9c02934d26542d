//! Processor time and memory, from /proc.

use std::fs;

use seckill::local::{Process, Server, Stores};

pub fn pid(server: &Server) -> u32 {
    server.process.as_ref().map_or(0, Process::id)
}

fn own_seconds(pid: u32, with_ended_children: bool) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11);
    fields
        .take(if with_ended_children { 4 } else { 2 })
        .filter_map(|ticks| ticks.parse::<f64>().ok())
        .sum::<f64>()
        / 100.0
}

fn seconds_with_children(server: &Server) -> f64 {
    let children =
        fs::read_to_string(format!("/proc/{0}/task/{0}/children", pid(server))).unwrap_or_default();
    children
        .split(' ')
        .filter_map(|child| child.parse().ok())
        .chain([pid(server)])
        .map(|pid| own_seconds(pid, true))
        .sum()
}

/// Seconds used by the servers under test, Postgres, Redis, NATS, and the load generator.
#[derive(Clone, Copy, Default)]
pub struct Cpu(pub [f64; 5]);

impl Cpu {
    pub fn now(servers: &[Server], stores: &Stores) -> Self {
        let [postgres, redis, nats] =
            [&stores.postgres.server, &stores.redis, &stores.nats].map(seconds_with_children);
        Self([
            servers.iter().map(seconds_with_children).sum(),
            postgres,
            redis,
            nats,
            own_seconds(std::process::id(), false),
        ])
    }

    pub fn since(self, before: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] - before.0[index]))
    }
}

fn megabytes(pid: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kilobytes: f64 = status
        .lines()
        .find_map(|line| line.strip_prefix(field))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some(kilobytes * 1024.0 / 1e6)
}

pub fn resident_mb(server: &Server) -> f64 {
    megabytes(pid(server), "VmRSS:").unwrap_or(f64::NAN)
}

/// `None` once the process has ended.
pub fn peak_mb(pid: u32) -> Option<f64> {
    megabytes(pid, "VmHWM:")
}
