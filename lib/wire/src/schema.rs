//! OpenAPI descriptions of the domain's values, which know nothing of OpenAPI themselves.

use utoipa::ToSchema;

/// RFC 3339 with an offset; answered in UTC.
#[derive(ToSchema)]
#[schema(format = DateTime, example = "2027-01-02T10:00:00+08:00")]
pub struct Time(pub String);

/// Money, in the currency's minor unit.
#[derive(ToSchema)]
#[schema(example = 199_900)]
pub struct Amount(pub u64);

/// An ISO 4217 code, in any letter case.
#[derive(ToSchema)]
#[schema(pattern = "^[A-Za-z]{3}$", example = "CNY")]
pub struct CurrencyCode(pub String);

#[derive(ToSchema)]
#[schema(pattern = "^[A-Za-z0-9_-]{1,64}$", example = "phone-10am")]
pub struct OfferId(pub String);

/// A ULID.
#[derive(ToSchema)]
#[schema(pattern = "^[0-7][0-9A-HJKMNP-TV-Z]{25}$")]
pub struct OrderId(pub String);

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum OfferStatus {
    Draft,
    Upcoming,
    Live,
    SoldOut,
    Paused,
    Ended,
}

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum OrderStatus {
    Queued,
    Reserved,
    AwaitingPayment,
    Paid,
    Refunded,
    Cancelled,
    Expired,
}

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum PaymentStatus {
    Applied,
    RefundDue,
    Refunded,
}

#[derive(ToSchema)]
#[schema(rename_all = "snake_case")]
pub enum RefundReason {
    AlreadyPaid,
    Cancelled,
    WrongCurrency,
    WrongAmount,
    Expired,
}
