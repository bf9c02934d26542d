//! The decisions, by subject. Each reads state and returns a change; none changes anything.

mod buying;
mod due;
mod lifecycle;
mod ordering;
mod paying;
