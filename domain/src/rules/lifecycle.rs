//! An offer's own life: approve, pause, resume, close, edit and settle.

use crate::{Edit, OfferChange, Refusal, Settlement, Summary, Terms, Timestamp};

type Decision = Result<Option<OfferChange>, Refusal>;

impl Summary {
    pub(crate) fn approve(&self) -> Decision {
        if self.approved {
            return Ok(None);
        }
        self.ensure_not_closed()?;
        Ok(Some(OfferChange::Approved))
    }

    pub(crate) fn pause(&self) -> Decision {
        if self.paused {
            return Ok(None);
        }
        self.ensure_running()?;
        Ok(Some(OfferChange::Paused))
    }

    pub(crate) fn resume(&self) -> Decision {
        self.ensure_running()?;
        Ok(self.paused.then_some(OfferChange::Resumed))
    }

    pub(crate) fn close(&self) -> Option<OfferChange> {
        (self.closed_at.is_none() && !self.settled).then_some(OfferChange::Closed)
    }

    pub(crate) fn edit(&self, edit: &Edit) -> Decision {
        self.replace_terms(edit.applied_to(&self.terms, self.approved)?)
    }

    pub(crate) fn replace_terms(&self, new: Terms) -> Decision {
        let old = &self.terms;
        if new == *old {
            return Ok(None);
        }
        new.validate()?;
        self.ensure_not_settled()?;
        if (new.starts_at, new.ends_at) != (old.starts_at, old.ends_at) {
            self.ensure_not_closed()?;
        }
        if new.rehearsal != old.rehearsal {
            return Err(Refusal::state("A rehearsal cannot become a real offer, or the reverse."));
        }
        if self.approved && new.currency != old.currency {
            return Err(Refusal::state("currency: froze at approval."));
        }
        let same_skus = new.lines().map(|line| line.sku).eq(old.lines().map(|line| line.sku));
        if self.approved && (new.sku != old.sku || !same_skus) {
            return Err(Refusal::state("sku: SKUs froze at approval."));
        }
        for line in new.lines() {
            let taken = self.units_of(line).taken();
            if u64::from(line.stock.get()) < taken {
                let sku = line.sku;
                let reason =
                    format!("stock: {sku} has {taken} held or sold, so cannot go below that.");
                return Err(Refusal::state(reason));
            }
        }
        Ok(Some(OfferChange::Edited(Box::new(new))))
    }

    pub(crate) fn settle(&self, now: Timestamp) -> Decision {
        if self.settled {
            return Ok(None);
        }
        if self.settles_at().is_none_or(|settles_at| now < settles_at) {
            return Err(Refusal::state("The offer cannot settle yet."));
        }
        let settlement = Settlement { sold: self.units().sold, unsold: self.available() };
        Ok(Some(OfferChange::Settled(settlement)))
    }

    fn ensure_running(&self) -> Result<(), Refusal> {
        self.ensure_not_closed()?;
        self.ensure_not_settled()?;
        match self.approved {
            true => Ok(()),
            false => Err(Refusal::state("The offer is a draft; approve it first.")),
        }
    }

    fn ensure_not_closed(&self) -> Result<(), Refusal> {
        match self.closed_at {
            Some(_) => Err(Refusal::state("The offer is closed for good.")),
            None => Ok(()),
        }
    }

    fn ensure_not_settled(&self) -> Result<(), Refusal> {
        match self.settled {
            true => Err(Refusal::state("The offer has settled, and its terms are final.")),
            false => Ok(()),
        }
    }
}
