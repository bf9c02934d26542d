//! A headless Firefox, driven through Marionette: the WebDriver server that is built into it, so
//! that no driver has to be installed. Each message is its length, a colon, and JSON.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    sync::Mutex,
};

use super::page::patiently;

/// Marionette has no log of a page's errors, so each page is asked to keep one.
const NOTE_ERRORS: &str = "
    const note = (event) => sessionStorage.setItem('errors', JSON.stringify([
        ...JSON.parse(sessionStorage.getItem('errors') ?? '[]'),
        String(event.message ?? event.reason ?? event.violatedDirective)]));
    for (const type of ['error', 'unhandledrejection', 'securitypolicyviolation'])
        addEventListener(type, note);";

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Firefox {
    connection: Mutex<BufReader<TcpStream>>,
    _process: Process,
    _profile: TempDir,
}

impl Firefox {
    pub async fn start() -> Self {
        let (profile, port) = (TempDir::new().unwrap(), seckill::local::free_port().unwrap());
        let preferences = [
            ("marionette.port", json!(port)),
            ("intl.accept_languages", json!("en-US")),
            // The tests use only 127.0.0.1, and the browser has no business elsewhere.
            ("network.dns.disabled", json!(true)),
        ];
        let lines = preferences.map(|(name, value)| format!("user_pref({name:?}, {value});\n"));
        fs::write(profile.path().join("user.js"), lines.concat()).unwrap();
        let binary = ["firefox-esr", "firefox"]
            .into_iter()
            .find_map(|name| which::which(name).ok())
            .expect("the browser tests need firefox on PATH");
        let process = Command::new(binary)
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(profile.path())
            .envs(["HOME", "TMPDIR"].map(|name| (name, profile.path())))
            .env("TZ", "Asia/Shanghai")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let process = Process(process.unwrap());
        let connecting = patiently(async || TcpStream::connect(("127.0.0.1", port)).await);
        let mut connection = BufReader::new(connecting.await.expect("firefox did not start"));
        assert_eq!(receive(&mut connection).await["marionetteProtocol"], 3);
        let firefox = Self { connection: connection.into(), _process: process, _profile: profile };
        firefox.command("NewSession", json!({})).await.unwrap();
        firefox
    }

    async fn command(&self, name: &str, parameters: Value) -> Result<Value, String> {
        let message = json!([0, 0, format!("WebDriver:{name}"), parameters]).to_string();
        let mut connection = self.connection.lock().await;
        connection.write_all(format!("{}:{message}", message.len()).as_bytes()).await.unwrap();
        let mut answer = receive(&mut connection).await;
        match answer[2].take() {
            Value::Null => Ok(answer[3]["value"].take()),
            error => Err(error["message"].to_string()),
        }
    }

    pub async fn visit(&self, url: &str) {
        self.command("Navigate", json!({"url": url})).await.unwrap();
        self.run(NOTE_ERRORS).await.unwrap();
    }

    pub async fn reload(&self) {
        self.command("Refresh", json!({})).await.unwrap();
        self.run(NOTE_ERRORS).await.unwrap();
    }

    pub async fn run(&self, script: &str) -> Result<Value, String> {
        self.command("ExecuteScript", json!({"script": script, "args": []})).await
    }

    async fn find(&self, css: &str) -> Result<Value, String> {
        let query = json!({"using": "css selector", "value": css});
        let found = self.command("FindElement", query).await?;
        Ok(found.as_object().unwrap().values().next().unwrap().clone())
    }

    pub async fn click(&self, css: &str) -> Result<(), String> {
        self.command("ElementClick", json!({"id": self.find(css).await?})).await.map(drop)
    }

    pub async fn type_into(&self, css: &str, text: &str) -> Result<(), String> {
        let id = self.find(css).await?;
        self.command("ElementClear", json!({"id": id})).await?;
        self.command("ElementSendKeys", json!({"id": id, "text": text})).await.map(drop)
    }

    pub async fn perform(&self, actions: Value) {
        self.command("PerformActions", json!({"actions": [actions]})).await.unwrap();
    }

    pub async fn errors(&self) -> Vec<Value> {
        let errors = self.run("return JSON.parse(sessionStorage.getItem('errors') ?? '[]')").await;
        serde_json::from_value(errors.unwrap()).unwrap()
    }
}

async fn receive(connection: &mut BufReader<TcpStream>) -> Value {
    let mut length = Vec::new();
    connection.read_until(b':', &mut length).await.unwrap();
    let length = String::from_utf8(length).unwrap();
    let mut message = vec![0; length.trim_end_matches(':').parse().expect("firefox has gone")];
    connection.read_exact(&mut message).await.unwrap();
    serde_json::from_slice(&message).unwrap()
}
