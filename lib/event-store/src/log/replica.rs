//! An offer in memory.

use seckill_domain::{Offer, StreamId, Undo};

use crate::{Decoder, Head, Result, Run};

/// An offer in memory, and the place in its stream that it reflects.
pub struct Replica {
    stream: StreamId,
    head: Head,
    offer: Option<Offer>,
    decoder: Decoder,
}

impl Replica {
    pub fn new(stream: StreamId) -> Self {
        Self { stream, head: Head::default(), offer: None, decoder: Decoder::default() }
    }

    pub fn stream(&self) -> StreamId {
        self.stream
    }

    pub fn head(&self) -> Head {
        self.head
    }

    pub fn offer(&self) -> Option<&Offer> {
        self.offer.as_ref()
    }

    /// Applies what `run` has after this replica's head, if it passes through that head.
    pub fn extend(&mut self, run: &Run) -> Result<()> {
        for record in run.after(self.head).unwrap_or_default() {
            let event = self.decoder.decode(self.stream, record)?;
            match &mut self.offer {
                Some(offer) => offer.apply(&event),
                none => *none = Offer::opened_by(self.stream, &event),
            }
            self.head = record.head();
        }
        Ok(())
    }

    /// Lets a writer apply events of its own and chain them onto a new run. The replica moves to
    /// the run's end. `None` if it holds no offer.
    pub fn write(&mut self, write: impl FnOnce(&mut Offer, &mut Run)) -> Option<(Run, Undo)> {
        let mut run = Run { stream: self.stream, previous: self.head, records: Vec::new() };
        let undo = self.offer.as_mut()?.tentatively(|offer| write(offer, &mut run));
        self.head = run.head();
        Some((run, undo))
    }

    /// Goes back to before the last write, which is not known to be in the log.
    pub fn undo(&mut self, run: &Run, undo: Undo) {
        self.head = run.previous;
        if let Some(offer) = &mut self.offer {
            offer.undo(undo);
        }
    }
}
