//! `seckill audit`: for someone who does not trust the operator.

mod checkpoint;
mod export_file;
mod verify;

use anyhow::Result;

use self::checkpoint::Checkpoint;
use crate::{args::AuditCommand, settings::Environment, terminal};

pub async fn run(env: &Environment, command: AuditCommand) -> Result<bool> {
    match command {
        AuditCommand::Verify { offer, file, checkpoint, json } => {
            let checkpoint = checkpoint.map(|path| Checkpoint::read(&path)).transpose()?;
            let verdicts = match &file {
                Some(path) => export_file::verify(path, offer.as_ref(), checkpoint.as_ref())?,
                None => {
                    verify::database(
                        &env.reachable_store().await?,
                        offer.as_ref(),
                        checkpoint.as_ref(),
                    )
                    .await?
                }
            };
            return verify::report(&verdicts, checkpoint.as_ref(), offer.is_some(), json);
        }
        AuditCommand::Checkpoint { .. } => {
            terminal::print_json(&Checkpoint::take(&env.reachable_store().await?).await?)?
        }
        AuditCommand::Export { offer, .. } => {
            export_file::write(&env.reachable_store().await?, &offer).await?
        }
    }
    Ok(true)
}
