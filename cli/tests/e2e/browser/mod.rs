//! The storefront and the operator console, in headless Chromium.
