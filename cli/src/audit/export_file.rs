//! Writing an export, and verifying one with no server.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use futures_util::TryStreamExt;
use seckill_domain::{OfferId, StreamId};
use seckill_event_store::{ExportLine, LineWriter, Store, Verdict, Verifier};

use super::checkpoint::{Checkpoint, Entry};
use crate::terminal;

/// Several times the largest event.
const MAX_LINE_BYTES: u64 = 4 << 20;

pub async fn write(store: &Store, offer: &OfferId) -> Result<()> {
    let missing = || format!("there is no offer {offer}");
    let stream = store.log.stream_of(offer).await?.with_context(missing)?;
    let last = store.log.head(stream).await?.with_context(missing)?.head.version;
    let (mut lines, mut buffer) = (LineWriter::new(offer, stream, last), Vec::new());
    let (mut pages, bar, mut written) =
        (store.log.pages(stream, last), terminal::progress(last, "events"), 0);
    while let Some(page) = pages.try_next().await?.filter(|page| !page.is_empty()) {
        buffer.clear();
        page.iter().for_each(|record| lines.write(&mut buffer, record));
        match io::stdout().write_all(&buffer) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
            outcome => outcome.context("cannot write the export")?,
        }
        written += page.len() as u64;
        bar.set_position(written);
    }
    ensure!(
        written == last,
        "the log has {written} of the offer's {last} events; run `seckill audit verify`"
    );
    Ok(())
}

/// One stream of a file; exports may be joined end to end.
struct Section {
    offer: OfferId,
    stream: StreamId,
    last_version: Option<u64>,
    verifier: Verifier,
}

impl Section {
    fn finish(mut self) -> Verdict {
        let reached = self.verifier.head().version;
        match self.last_version {
            Some(last) if last == reached => {}
            Some(last) => self.verifier.fail(format!(
                "the file was cut or added to: its first line says that it ends at event {last}"
            )),
            None => self.verifier.fail(
                "the file's first line has no last_version, so it may have been cut".to_owned(),
            ),
        }
        self.verifier.finish(Some(self.offer))
    }
}

pub fn verify(
    path: &Path,
    only: Option<&OfferId>,
    checkpoint: Option<&Checkpoint>,
) -> Result<Vec<Verdict>> {
    let unreadable = || format!("--file: cannot read {}", path.display());
    let file = File::open(path).with_context(unreadable)?;
    let bar = terminal::progress(file.metadata()?.len(), "bytes");
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bar.wrap_read(file));
    let (mut reader, mut parse, mut bytes) =
        (BufReader::with_capacity(1 << 20, text), ExportLine::parser(), Vec::new());
    let (mut verdicts, mut section) = (Vec::new(), None::<Section>);
    for number in 1u64.. {
        bytes.clear();
        if reader
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut bytes)
            .with_context(unreadable)?
            == 0
        {
            break;
        }
        if bytes.trim_ascii().is_empty() {
            continue;
        }
        let line = match (parse(&bytes), &mut section) {
            (Ok(line), _) => line,
            (Err(error), Some(section)) => {
                let what = if error.is_eof() {
                    "cut short".to_owned()
                } else {
                    format!("damaged ({error})")
                };
                section.verifier.fail(format!("line {number} of the file is {what}"));
                continue;
            }
            (Err(error), None) => {
                return Err(error).context(format!(
                    "--file: line {number} is damaged or cut, or this is not an export"
                ));
            }
        };
        verdicts.extend(section.take_if(|_| line.last_version.is_some()).map(Section::finish));
        let section = section.get_or_insert_with(|| {
            let kept =
                checkpoint.and_then(|checkpoint| checkpoint.entry(&line.offer)).map(Entry::head);
            let ExportLine { stream, last_version, .. } = line;
            Section {
                offer: line.offer.clone(),
                stream,
                last_version,
                verifier: Verifier::new(stream, kept),
            }
        });
        if (&line.offer, line.stream) != (&section.offer, section.stream) {
            section
                .verifier
                .fail(format!("line {number} of the file names another offer or stream"));
        }
        section.verifier.push(&line.record);
    }
    verdicts.extend(section.map(Section::finish));
    ensure!(!verdicts.is_empty(), "--file: {} is empty", path.display());
    if let Some(only) = only {
        verdicts.retain(|verdict| verdict.offer.as_ref() == Some(only));
        ensure!(!verdicts.is_empty(), "--file: {} does not have offer {only}", path.display());
    }
    Ok(verdicts)
}
