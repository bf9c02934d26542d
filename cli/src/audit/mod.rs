//! `seckill audit`: for someone who does not trust the operator.

mod checkpoint;
mod export_file;
mod verify;

use anyhow::{Context, Result};
use seckill_event_store::Store;

use self::checkpoint::Checkpoint;
use crate::{args::AuditCommand, settings::Environment, terminal};

pub async fn run(env: &Environment, command: AuditCommand) -> Result<bool> {
    match command {
        AuditCommand::Verify { offer, file, checkpoint, json } => {
            let checkpoint = checkpoint.map(|path| Checkpoint::read(&path)).transpose()?;
            let verdicts = match &file {
                Some(path) => export_file::verify(path, offer.as_ref(), checkpoint.as_ref())?,
                None => {
                    verify::database(&connect(env).await?, offer.as_ref(), checkpoint.as_ref())
                        .await?
                }
            };
            return verify::report(&verdicts, checkpoint.as_ref(), json);
        }
        AuditCommand::Checkpoint { .. } => {
            terminal::print_json(&Checkpoint::take(&connect(env).await?).await?)?
        }
        AuditCommand::Export { offer, .. } => {
            export_file::write(&connect(env).await?, &offer).await?
        }
    }
    Ok(true)
}

/// Reads only, so it works with a read-only role and never migrates.
pub async fn connect(env: &Environment) -> Result<Store> {
    let store = env.store()?;
    store.check_connection().await.context("DATABASE_URL")?;
    Ok(store)
}
