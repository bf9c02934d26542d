//! Tests through the real binary. Each starts its own Postgres, Redis and NATS.

mod browser;
mod harness;
