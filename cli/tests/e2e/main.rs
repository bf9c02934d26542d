//! Tests through the real binary. Each starts its own Postgres, Redis and NATS.

mod audit;
mod bad_input;
mod browser;
mod buying;
mod clusters;
mod commands;
mod compose;
mod damage;
mod database;
mod faults;
mod harness;
mod importing;
mod lists;
mod login;
mod offers;
mod outages;
mod overload;
mod payments;
mod rush;
mod sharing;
mod staff;
mod stored_data;
mod views;
mod webhooks;
