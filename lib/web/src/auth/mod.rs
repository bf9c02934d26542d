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
    http::{HeaderMap, HeaderValue, header::AUTHORIZATION, request::Parts},
};
pub use claims::{TokenSettings, has_email_address};
use foldhash::quality::RandomState;
use governor::{Quota, RateLimiter, clock::DefaultClock, state::keyed::DashMapStateStore};
use seckill_domain::{Actor, BuyerId};
use seckill_wire::{ErrorCode, Role};

use self::{claims::Claims, tokens::Tokens};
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
    let missing = || unauthenticated("Send the header Authorization: Bearer <token or API key>.");
    headers.get(AUTHORIZATION).and_then(secret_in).ok_or_else(missing)
}

fn secret_in(authorization: &HeaderValue) -> Option<&str> {
    let (scheme, secret) = str::from_utf8(authorization.as_bytes()).ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim_ascii())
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

/// A buyer, with the token that showed it.
pub struct Applicant {
    pub buyer: BuyerId,
    authorization: Option<HeaderValue>,
}

impl Applicant {
    /// Few offers ask for claims, so they are read from the verified token only when one does.
    pub fn claims(&self) -> Claims {
        let token = self.authorization.as_ref().and_then(secret_in);
        let decoded = token.and_then(|token| jsonwebtoken::dangerous::insecure_decode(token).ok());
        decoded.map(|token| token.claims).unwrap_or_default()
    }
}

impl<S: HasGate> FromRequestParts<S> for Applicant {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let Buyer(buyer) = Buyer::from_request_parts(parts, state).await?;
        Ok(Self { buyer, authorization: parts.headers.get(AUTHORIZATION).cloned() })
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
    ($name:ident, $($role:ident)|+) => {
        /// Staff with such a role, or an admin, as the actor to record.
        pub struct $name(pub Actor);

        impl<S: HasGate> FromRequestParts<S> for $name {
            type Rejection = ApiError;

            async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
                Staff::from_request_parts(parts, state).await?.acting_as(&[$(Role::$role),+]).map(Self)
            }
        }
    };
}

role!(Admin, Admin);
role!(Payments, Payments);
role!(Auditor, Auditor);
role!(Support, Support);
role!(PaymentsOrAuditor, Payments | Auditor);
role!(SupportOrAuditor, Support | Auditor);

/// A buyer, or support acting for one.
pub struct Caller(pub Actor);

impl<S: HasGate> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        match state.gate().staff(&parts.headers) {
            Some(staff) => staff.acting_as(&[Role::Support]).map(Self),
            None => state.gate().buyer(parts).await.map(|buyer| Self(Actor::Buyer(buyer))),
        }
    }
}
