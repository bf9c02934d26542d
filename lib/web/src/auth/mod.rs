//! Who is calling: a buyer with a token, or staff with an API key.

mod api_keys;
mod claims;
mod jwks;
mod key_set;
mod rehearsal;
mod secrets;
mod sessions;
mod shared_keys;
mod sign_in;
mod verified;

use std::{
    hash::BuildHasher,
    num::NonZeroU32,
    sync::{Arc, Weak},
    time::Duration,
};

pub use api_keys::{ApiKeys, Staff};
use arc_swap::ArcSwap;
use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, HeaderValue, header::AUTHORIZATION, request::Parts},
};
pub use claims::{TokenSettings, has_email_address};
use foldhash::quality::RandomState;
use governor::{Quota, RateLimiter, clock::DefaultClock, state::keyed::DashMapStateStore};
pub use jwks::count_published_keys;
use reqwest::Url;
use seckill_domain::{Actor, BuyerId, OfferId, Permit, Refusal};
use seckill_wire::{ErrorCode, Role, Session, SignInReturn};
pub use sign_in::{SignIn, SignInSettings, is_confidential, is_this_machine};

use self::{claims::Claims, jwks::Provider, secrets::Secrets};
use crate::{ApiError, ApiResult, now};

/// Proxies commonly refuse a longer header.
const LONGEST_SESSION_TOKEN: usize = 8000;

#[derive(Clone, Default)]
pub struct GateSettings {
    pub tokens: TokenSettings,
    pub keys: ApiKeys,
    /// The sign-in settings, and the storefront's URL, to which the provider sends buyers back.
    pub sign_in: Option<(SignInSettings, Url)>,
    /// Signs order codes, sessions and rehearsal tokens.
    pub code_secret: String,
    /// Also accepted while the code secret is changed.
    pub previous_code_secret: Option<String>,
    /// Commands a second for each buyer, with a burst of twice that.
    pub rate_limit: Option<NonZeroU32>,
}

/// The checks that every request passes before a handler sees it.
pub struct Gate {
    secrets: ArcSwap<Secrets>,
    provider: Option<Provider>,
    sign_in: Option<SignIn>,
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

fn no_sign_in() -> ApiError {
    ApiError::new(
        ErrorCode::NotFound,
        "This server has no sign-in: SECKILL_OIDC_ISSUER is not set.",
    )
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
        let jwks_url = settings.tokens.jwks_url.clone();
        let gate = Arc::new(Self {
            secrets: ArcSwap::from_pointee(Secrets::new(&settings)),
            provider: jwks_url.map(|url| Provider::start(url, &settings.tokens)).transpose()?,
            sign_in: settings.sign_in.map(|(client, url)| SignIn::new(client, url)).transpose()?,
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

    /// Switches to the secrets and API keys of `settings`, from the next request on.
    pub fn replace_secrets(&self, settings: &GateSettings) {
        self.secrets.store(Arc::new(Secrets::new(settings)));
    }

    pub fn issue_code(&self, offer: &OfferId, buyer: &BuyerId, permit: Permit) -> String {
        self.secrets.load().codes.issue(offer, buyer, permit)
    }

    pub fn open_code(
        &self,
        offer: &OfferId,
        buyer: &BuyerId,
        code: &str,
    ) -> Result<Permit, Refusal> {
        self.secrets.load().codes.open(offer, buyer, code)
    }

    pub fn sign_in(&self) -> ApiResult<&SignIn> {
        self.sign_in.as_ref().ok_or_else(no_sign_in)
    }

    /// Gives a token to a buyer who has come back from the provider.
    pub async fn open_session(&self, returned: SignInReturn) -> ApiResult<Session> {
        let (sign_in, client_secret) = (self.sign_in()?, self.secrets.load().client_secret.clone());
        let claims = sign_in.identify(returned, client_secret).await?;
        let (secrets, expires_at) =
            (self.secrets.load(), now().plus_seconds(sign_in.session_seconds()));
        let buyer_id =
            secrets.tokens.buyer(&claims).map_err(|error| sign_in::failed(&error.message))?;
        let token = secrets.sessions.as_ref().ok_or_else(no_sign_in)?.issue(claims, expires_at)?;
        if token.len() > LONGEST_SESSION_TOKEN {
            return Err(sign_in::failed(
                "the buyer's claims do not fit in a header; have the provider send fewer",
            ));
        }
        Ok(Session { token, buyer_id, expires_at })
    }

    /// A token for a pretend buyer, good for two hours and only for rehearsal offers.
    pub fn rehearsal_token(&self, number: u32) -> ApiResult<String> {
        self.secrets.load().rehearsal.issue(number, now())
    }

    pub(crate) fn staff(&self, headers: &HeaderMap) -> Option<Staff> {
        let secret = headers.get(AUTHORIZATION).and_then(secret_in)?;
        self.secrets.load().api_keys.find(secret).cloned()
    }

    async fn verify(&self, token: &str) -> ApiResult<BuyerId> {
        let own = self.secrets.load().buyer(token);
        match (own, &self.provider) {
            (Some(outcome), _) => outcome,
            (None, Some(provider)) => Box::pin(provider.verify(token)).await,
            (None, None) => self.secrets.load().refuse_unknown_kind(),
        }
    }

    async fn buyer(&self, parts: &Parts) -> ApiResult<BuyerId> {
        let buyer = self.verify(bearer(&parts.headers)?).await?;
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

/// A buyer together with the verified token, whose claims an offer's audience may check.
pub struct Applicant {
    pub buyer: BuyerId,
    /// A copy, because the header would keep the connection's whole read buffer in memory while the
    /// command waits.
    token: Box<str>,
}

impl Applicant {
    /// Few offers ask for claims, so they are read from the verified token only when one does.
    pub fn claims(&self) -> Claims {
        let decoded = jsonwebtoken::dangerous::insecure_decode(&*self.token).ok();
        decoded.map_or_default(|token| token.claims)
    }
}

impl<S: HasGate> FromRequestParts<S> for Applicant {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let Buyer(buyer) = Buyer::from_request_parts(parts, state).await?;
        Ok(Self { buyer, token: bearer(&parts.headers)?.into() })
    }
}

impl<S: HasGate> FromRequestParts<S> for Staff {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let gate = state.gate();
        if let Some(staff) = gate.staff(&parts.headers) {
            return Ok(staff);
        }
        Err(match gate.verify(bearer(&parts.headers)?).await {
            Ok(_) => {
                forbidden("This route needs an API key with a staff role, not a buyer's token.")
            }
            Err(_) => unauthenticated("This API key is not known."),
        })
    }
}

macro_rules! role {
    ($name:ident, $($role:ident)|+) => {
        /// Extracts the actor of a staff member who has one of the roles, or is an admin.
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
