//! Finds the installed servers, also where packages keep them off the PATH.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

/// Folders that hold one Postgres for each major version: the parent, and how the names start.
const VERSIONED: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql@"),
    ("/usr/local/opt", "postgresql@"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql@"),
];
const ELSEWHERE: [&str; 5] = [
    "/usr/sbin",
    "/usr/local/sbin",
    "/usr/local/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
];

#[derive(Clone, Debug)]
pub struct Programs {
    /// The folder with `postgres`, `initdb` and their tools.
    pub postgres: PathBuf,
    pub redis: PathBuf,
    pub nats: PathBuf,
}

impl Programs {
    /// If `data` holds a Postgres cluster, the major version that made it is preferred.
    pub fn find(data: &Path) -> Result<Self> {
        let wanted = fs::read_to_string(data.join("PG_VERSION"))
            .ok()
            .and_then(|text| text.trim().parse().ok());
        let versions = postgres_versions();
        let exact =
            versions.iter().filter(|(major, _)| Some(*major) == wanted).map(|(_, dir)| dir.clone());
        let path = env::var_os("PATH").unwrap_or_default();
        let others =
            versions.iter().map(|(_, dir)| dir.clone()).chain(ELSEWHERE.map(PathBuf::from));
        let folders = env::join_paths(exact.chain(env::split_paths(&path)).chain(others))?;
        let find = |name| which::which_in(name, Some(&folders), ".").ok();

        let postgres = find("postgres")
            .and_then(|program| Some(program.canonicalize().ok()?.parent()?.to_owned()));
        match (
            postgres,
            find("redis-server").or_else(|| find("valkey-server")),
            find("nats-server"),
        ) {
            (Some(postgres), Some(redis), Some(nats)) => Ok(Self { postgres, redis, nats }),
            (postgres, redis, nats) => {
                let (install, packages) = match cfg!(target_os = "macos") {
                    true => ("brew install", ["postgresql@17", "redis", "nats-server"]),
                    false => {
                        ("sudo apt-get install", ["postgresql", "redis-server", "nats-server"])
                    }
                };
                let missing = packages
                    .into_iter()
                    .zip([postgres, redis, nats])
                    .filter(|(_, found)| found.is_none());
                let missing = missing.map(|(package, _)| package).collect::<Vec<_>>().join(" ");
                bail!(
                    "a server is not installed. Install it with:\n\n    {install} {missing}\n\n\
                     seckill starts private servers; any system-wide one that this starts can be disabled."
                )
            }
        }
    }
}

/// Newest first.
fn postgres_versions() -> Vec<(u32, PathBuf)> {
    let mut found = Vec::new();
    for (parent, prefix) in VERSIONED {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let major =
                entry.file_name().to_str().and_then(|name| name.strip_prefix(prefix)?.parse().ok());
            found.extend(major.map(|major: u32| (major, entry.path().join("bin"))));
        }
    }
    found.sort_by(|one, other| other.cmp(one));
    found
}
