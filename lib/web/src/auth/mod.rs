//! Who is calling: a buyer with a token, or staff with an API key.

mod api_keys;
mod claims;
mod jwks;
mod rehearsal;
mod tokens;
mod verified;

use std::{
    hash::BuildHasher,
    num::NonZeroU32,
    sync::{Arc, Weak},
    time::Duration,
};

pub use api_keys::{ApiKeys, Staff};
use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, header::AUTHORIZATION, request::Parts},
};
pub use claims::{TokenSettings, has_email_address};
use foldhash::quality::RandomState;
use governor::{Quota, RateLimiter, clock::DefaultClock, state::keyed::DashMapStateStore};
use seckill_domain::{Actor, BuyerId};
use seckill_wire::{ErrorCode, Role};

use self::tokens::Tokens;
use crate::{ApiError, ApiResult, OrderCodes, now};

#[derive(Clone)]
pub struct GateSettings {
    pub tokens: TokenSettings,
    pub keys: ApiKeys,
    pub code_secret: String,
    /// Commands a second for each buyer, with a burst of twice that.
    pub rate_limit: Option<NonZeroU32>,
}

/// The checks that every request passes before a handler sees it.
pub struct Gate {
    pub codes: OrderCodes,
    tokens: Tokens,
    keys: ApiKeys,
    limiter: Option<RateLimiter<u64, DashMapStateStore<u64, RandomState>, DefaultClock>>,
    /// The limiter keeps a hash of each buyer's id instead of the id, which halves its memory.
    hasher: RandomState,
}

/// A router's state that has a [`Gate`].
pub trait HasGate: Send + Sync {
    fn gate(&self) -> &Gate;
}

impl<S: HasGate> HasGate for Arc<S> {
    fn gate(&self) -> &Gate {
        S::gate(self)
    }
}

fn unauthenticated(message: impl Into<String>) -> ApiError {
    ApiError::new(ErrorCode::Unauthenticated, message)
}

fn forbidden(message: impl Into<String>) -> ApiError {
    ApiError::new(ErrorCode::Forbidden, message)
}

fn bearer(headers: &HeaderMap) -> ApiResult<&str> {
    let value = headers.get(AUTHORIZATION).and_then(|value| str::from_utf8(value.as_bytes()).ok());
    match value.and_then(|value| value.split_once(' ')) {
        Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => Ok(secret.trim_ascii()),
        _ => Err(unauthenticated("Send the header Authorization: Bearer <token or API key>.")),
    }
}

impl Gate {
    pub fn start(settings: GateSettings) -> reqwest::Result<Arc<Self>> {
        let quota =
            |rate: NonZeroU32| Quota::per_second(rate).allow_burst(rate.saturating_add(rate.get()));
        let gate = Arc::new(Self {
            codes: OrderCodes::new(&settings.code_secret),
            tokens: Tokens::start(&settings.tokens, &settings.code_secret)?,
            keys: settings.keys,
            hasher: RandomState::default(),
            limiter: settings
                .rate_limit
                .map(quota)
                .map(|quota| RateLimiter::dashmap_with_hasher(quota, RandomState::default())),
        });
        tokio::spawn(Self::forget_quiet_buyers(Arc::downgrade(&gate)));
        Ok(gate)
    }

    async fn forget_quiet_buyers(gate: Weak<Self>) {
        while let Some(gate) = gate.upgrade() {
            gate.limiter.iter().for_each(|limiter| limiter.retain_recent());
            drop(gate);
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    /// A token for a pretend buyer, good for two hours and only for rehearsal offers.
    pub fn rehearsal_token(&self, number: u32) -> ApiResult<String> {
        self.tokens.rehearsal.issue(number, now())
    }

    pub(crate) fn staff(&self, headers: &HeaderMap) -> Option<&Staff> {
        self.keys.find(bearer(headers).ok()?)
    }

    async fn buyer(&self, parts: &Parts) -> ApiResult<BuyerId> {
        let buyer = self.tokens.verify(bearer(&parts.headers)?).await?;
        let is_command = !parts.method.is_safe();
        if is_command
            && self
                .limiter
                .as_ref()
                .is_some_and(|limiter| limiter.check_key(&self.hasher.hash_one(&buyer)).is_err())
        {
            return Err(ApiError::new(
                ErrorCode::RateLimited,
                "Too many commands from this buyer. Wait a second.",
            ));
        }
        Ok(buyer)
    }
}

pub struct Buyer(pub BuyerId);

impl<S: HasGate> FromRequestParts<S> for Buyer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let gate = state.gate();
        gate.buyer(parts).await.map(Self).map_err(|error| match gate.staff(&parts.headers) {
            Some(_) => forbidden("This route needs a buyer's token, not an API key of any role."),
            None => error,
        })
    }
}

impl<S: HasGate> FromRequestParts<S> for Staff {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let gate = state.gate();
        if let Some(staff) = gate.staff(&parts.headers) {
            return Ok(staff.clone());
        }
        Err(match gate.tokens.verify(bearer(&parts.headers)?).await {
            Ok(_) => {
                forbidden("This route needs an API key with a staff role, not a buyer's token.")
            }
            Err(_) => unauthenticated("This API key is not known."),
        })
    }
}

macro_rules! role {
    ($name:ident, $role:ident) => {
        /// Staff with this role, or an admin, as the actor to record.
        pub struct $name(pub Actor);

        impl<S: HasGate> FromRequestParts<S> for $name {
            type Rejection = ApiError;

            async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
                Staff::from_request_parts(parts, state).await?.acting_as(Role::$role).map(Self)
            }
        }
    };
}

role!(Admin, Admin);
role!(Payments, Payments);
role!(Auditor, Auditor);

/// A buyer, or an admin acting for one.
pub struct Caller(pub Actor);

impl<S: HasGate> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        match state.gate().staff(&parts.headers) {
            Some(staff) => staff.acting_as(Role::Admin).map(Self),
            None => state.gate().buyer(parts).await.map(|buyer| Self(Actor::Buyer(buyer))),
        }
    }
}
