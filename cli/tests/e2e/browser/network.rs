//! A bad network, made by wrapping the page's `fetch`. A reload repairs it.

use super::Browser;

impl Browser {
    /// `meddle` is the body of an async function that may call `send()` for the real response.
    /// `tries` holds the time and body of each request so far.
    pub async fn meddle_with(&self, route: &str, meddle: &str) {
        self.run(&format!(
            "const fetch = window.fetch;
            window.tries = [];
            window.fetch = async (url, request) => {{
                const send = () => fetch(url, request);
                if (!url.endsWith({route:?})) return send();
                tries.push({{ at: performance.now(), body: request.body }});
                {meddle}
            }};"
        ))
        .await;
    }

    /// Presses Buy, and keeps the request to `route` from leaving until [`Self::release`].
    pub async fn buy_and_stall_at(&self, route: &str) {
        let stall = "if (tries.length === 1) await new Promise((go) => (window.release = go));
            return send();";
        self.meddle_with(route, stall).await;
        self.press("buy").await;
        self.until("'release' in window").await;
    }

    pub async fn release(&self) {
        self.run("release()").await;
    }

    /// Presses Buy. The server takes the reservation, and the page never hears of it.
    pub async fn buy_and_hear_nothing(&self) {
        let swallow = "window.answered = (await send()).status; await new Promise(() => {});";
        self.meddle_with("/reservations", swallow).await;
        self.press("buy").await;
        assert_eq!(self.until("window.answered").await, 202);
    }
}
