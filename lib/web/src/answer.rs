use std::time::SystemTime;

use axum::{
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use seckill_domain::Timestamp;
use serde::Serialize;
use serde_json::value::RawValue;

/// This server's clock.
pub fn now() -> Timestamp {
    SystemTime::now().into()
}

/// A success, in the envelope.
pub struct Answer(Response);

pub(crate) fn json_response(status: StatusCode, body: Vec<u8>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

pub(crate) fn write_json(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("wire types have only string keys");
}

impl Answer {
    pub fn ok(data: &impl Serialize) -> Self {
        Self::envelope(512, data)
    }

    /// `data` is JSON that was written earlier.
    pub fn prerendered(data: &RawValue) -> Self {
        Self::envelope(data.get().len() + 80, data)
    }

    fn envelope(capacity: usize, data: impl Serialize) -> Self {
        #[derive(Serialize)]
        struct Success<T> {
            code: u16,
            message: &'static str,
            data: T,
            timestamp: i64,
        }

        let mut body = Vec::with_capacity(capacity);
        write_json(
            &mut body,
            &Success { code: 200, message: "success", data, timestamp: now().millis() },
        );
        Self(json_response(StatusCode::OK, body))
    }

    pub fn status(mut self, status: StatusCode) -> Self {
        *self.0.status_mut() = status;
        self
    }

    /// 201 for something new, 200 for a repeat.
    pub fn created_if(self, is_new: bool) -> Self {
        self.status(if is_new { StatusCode::CREATED } else { StatusCode::OK })
    }

    pub fn location(self, path: &str) -> Self {
        match HeaderValue::from_str(path) {
            Ok(path) => self.header(header::LOCATION, path),
            Err(_) => self,
        }
    }

    /// Lets a shared cache keep the answer for a second. All other answers are `no-store`.
    pub fn public(self) -> Self {
        self.header(header::CACHE_CONTROL, HeaderValue::from_static("public, s-maxage=1"))
    }

    fn header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.0.headers_mut().insert(name, value);
        self
    }
}

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        self.0
    }
}
