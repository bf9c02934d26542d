//! A headless Chromium that is driven as a person would, and waits for what it is asked about.

use std::{
    fs::{self, File},
    io::{Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use fantoccini::{
    Client, ClientBuilder, Locator,
    actions::{InputSource, KeyAction, KeyActions},
    error::CmdError,
    key::Key,
};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Api, PATIENCE};

/// Tries until it succeeds, or gives the last failure.
async fn patiently<T, E>(mut attempt: impl AsyncFnMut() -> Result<T, E>) -> Result<T, E> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt().await {
            Err(_) if Instant::now() < deadline => {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            outcome => return outcome,
        }
    }
}

struct Driver {
    process: Child,
    port: u16,
    /// Holds the profile, the downloads and the driver's output.
    home: TempDir,
}

impl Driver {
    async fn start() -> Self {
        let home = TempDir::new().unwrap();
        let output = home.path().join("chromedriver.log");
        let process = Command::new("chromedriver")
            // With port 0 it picks one that is free for IPv6, and exits if IPv4 has it in use.
            .arg(format!("--port={}", seckill::local::free_port().unwrap()))
            .envs(["TMPDIR", "XDG_CONFIG_HOME"].map(|name| (name, home.path())))
            // Not UTC, so that a time typed into a page has to be converted.
            .env("TZ", "Asia/Shanghai")
            .stdout(File::create(&output).unwrap())
            .stderr(Stdio::null())
            .spawn()
            .expect("the browser tests need chromedriver on PATH");
        let mut driver = Self { process, port: 0, home };
        let announced = patiently(async || {
            let text = fs::read_to_string(&output).unwrap();
            let port =
                text.split_once("successfully on port ").and_then(|(_, rest)| rest.split_once('.'));
            port.and_then(|(port, _)| port.parse().ok()).ok_or(text)
        });
        driver.port = announced.await.expect("chromedriver did not start");
        driver
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // Answered once the browser has gone. Failing that, the browser ends when its pipe closes.
        let _ = TcpStream::connect(("127.0.0.1", self.port)).and_then(|mut driver| {
            driver.set_read_timeout(Some(PATIENCE))?;
            driver.write_all(b"GET /shutdown HTTP/1.1\r\nHost: localhost\r\n\r\n")?;
            driver.read_exact(&mut [0])
        });
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub struct Browser {
    client: Client,
    origin: String,
    driver: Driver,
}

impl Browser {
    pub async fn start(origin: &str) -> Self {
        let driver = Driver::start().await;
        let binary = ["chromium", "chromium-browser", "google-chrome"]
            .into_iter()
            .find_map(|name| which::which(name).ok())
            .expect("the browser tests need chromium on PATH");
        let mut args = vec![
            "--headless",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-dev-shm-usage",
            "--disable-gpu",
            "--disable-quic",
            "--remote-debugging-pipe",
            "--window-size=1280,1000",
        ];
        if nix::unistd::geteuid().is_root() {
            args.push("--no-sandbox");
        }
        let prefs = json!({
            "download.default_directory": driver.home.path(),
            "intl.accept_languages": "en-US",
        });
        let capabilities = [
            ("goog:chromeOptions".into(), json!({"binary": binary, "args": args, "prefs": prefs})),
            ("goog:loggingPrefs".into(), json!({"browser": "SEVERE"})),
        ];
        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities(capabilities.into_iter().collect())
            .connect(&driver.url())
            .await
            .expect("chromium did not start");
        Self { client, origin: origin.into(), driver }
    }

    /// Fails if any page broke the Content-Security-Policy or threw.
    pub async fn finish(self) {
        assert_eq!(self.errors().await, Vec::<Value>::new());
    }

    /// What the pages have logged since the last call, apart from refused requests.
    pub async fn errors(&self) -> Vec<Value> {
        let log = self.extension("se/log", json!({"type": "browser"})).await;
        let entries = log.as_array().unwrap().iter();
        entries.filter(|entry| entry["source"] != "network").cloned().collect()
    }

    /// A command of chromedriver's own, which WebDriver lacks.
    async fn extension(&self, name: &str, body: Value) -> Value {
        let session = self.client.session_id().await.unwrap().unwrap();
        let driver = Api::new(self.driver.url()).anyone();
        let mut reply = driver.post(&format!("/session/{session}/{name}"), &body).await;
        assert_eq!(reply.status, 200, "{}", reply.text);
        reply.body["value"].take()
    }

    pub async fn visit(&self, path: &str) {
        self.client.goto(&format!("{}{path}", self.origin)).await.unwrap();
    }

    pub async fn reload(&self) {
        self.client.refresh().await.unwrap();
    }

    pub async fn address(&self) -> String {
        self.client.current_url().await.unwrap().into()
    }

    pub async fn run(&self, script: &str) -> Value {
        self.client.execute(script, Vec::new()).await.unwrap()
    }

    /// Runs `script` in every page loaded from now on, before the page's own.
    pub async fn preload(&self, script: &str) {
        self.devtools("Page.addScriptToEvaluateOnNewDocument", json!({"source": script})).await;
    }

    /// Narrower than a window can be made.
    pub async fn narrow_to(&self, width: u32) {
        let screen =
            json!({"width": width, "height": 640, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", screen).await;
    }

    async fn devtools(&self, command: &str, params: Value) {
        self.extension("goog/cdp/execute", json!({"cmd": command, "params": params})).await;
    }

    /// Waits for `attempt`, and fails with what the page shows instead.
    async fn expect<T>(
        &self,
        wanted: &str,
        attempt: impl AsyncFnMut() -> Result<T, CmdError>,
    ) -> T {
        match patiently(attempt).await {
            Ok(value) => value,
            Err(error) => {
                let page = self.run("return document.body.innerText").await;
                let (address, errors) = (self.address().await, self.errors().await);
                panic!(
                    "waiting for {wanted}: {error}\n{address} shows {page}\nand logged {errors:?}"
                );
            }
        }
    }

    /// Waits until a JavaScript expression is truthy, and gives its value.
    pub async fn until(&self, expression: &str) -> Value {
        let script =
            format!("const value = {expression}; if (!value) throw 'not yet'; return value");
        self.expect(expression, async || self.client.execute(&script, Vec::new()).await).await
    }

    /// Waits until something visible that matches `css` contains `text`.
    pub async fn sees(&self, css: &str, text: &str) {
        self.until(&format!(
            r"[...document.querySelectorAll({css:?})].some((each) =>
                each.checkVisibility() && each.innerText.replace(/\s+/g, ' ').includes({text:?}))"
        ))
        .await;
    }

    pub async fn count(&self, css: &str) -> usize {
        self.client.find_all(Locator::Css(css)).await.unwrap().len()
    }

    pub async fn click(&self, css: &str) {
        self.expect(css, async || self.client.find(Locator::Css(css)).await?.click().await).await;
    }

    /// Clicks the button with this `data-key`, once it is enabled.
    pub async fn press(&self, key: &str) {
        self.click(&format!("[data-key='{key}']:not([aria-disabled])")).await;
    }

    /// Confirms the open dialog, and waits for it to close.
    pub async fn confirm(&self) {
        self.press("confirm").await;
        self.until("!document.querySelector('dialog')").await;
    }

    /// Types into each field, by name.
    pub async fn fill(&self, fields: &[(&str, &str)]) {
        for (name, text) in fields {
            let css = format!("input[name='{name}']");
            let typing = async || {
                let input = self.client.find(Locator::Css(&css)).await?;
                input.clear().await?;
                input.send_keys(text).await
            };
            self.expect(&css, typing).await;
        }
    }

    /// Sets a field whose keystrokes depend on the locale, such as a date.
    pub async fn pick(&self, name: &str, value: &str) {
        self.until(&format!("(document.querySelector('input[name={name}]').value = {value:?})"))
            .await;
    }

    /// Presses keys wherever the focus is.
    pub async fn keys(&self, keys: &str) {
        let strokes =
            keys.chars().flat_map(|value| [KeyAction::Down { value }, KeyAction::Up { value }]);
        let actions = strokes.fold(KeyActions::new("keyboard".into()), KeyActions::then);
        self.client.perform_actions(actions).await.unwrap();
    }

    /// Presses Tab until the focus is on `css`.
    pub async fn tab_to(&self, css: &str) {
        self.until(&format!("document.querySelector({css:?})?.checkVisibility()")).await;
        for _ in 0..40 {
            if self.run(&format!("return document.activeElement.matches({css:?})")).await == true {
                return;
            }
            self.keys(&Key::Tab).await;
        }
        panic!("Tab does not reach {css}");
    }

    /// Waits for a download. Chromium gives it its name once it is whole.
    pub async fn downloaded(&self, name: &str) -> String {
        let path = self.driver.home.path().join(name);
        let whole =
            async || fs::read_to_string(&path).ok().filter(|text| !text.is_empty()).ok_or(name);
        patiently(whole).await.expect("no such download")
    }
}
