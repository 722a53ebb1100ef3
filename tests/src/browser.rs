//! Headless Chromium, driven by its DevTools protocol over a socket pair, so that it opens no port.

use std::os::fd::OwnedFd;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::time::timeout;

use crate::process::{self, Process};
use crate::scratch::Scratch;
use crate::wait::PATIENCE;
use crate::{eventually_ok, locate};

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage --hide-scrollbars";

/// A browser with one tab, killed when dropped.
pub struct Browser {
    pipe: BufReader<UnixStream>,
    session: Option<Value>,
    calls: u64,
    events: Vec<Value>,
    process: Process,
    _home: Scratch,
}

impl Browser {
    pub async fn start() -> Self {
        let home = Scratch::new("chromium");
        let (ours, theirs) = std::os::unix::net::UnixStream::pair().expect("cannot make a socket pair");
        let mut command = process::command("/bin/sh", home.path());
        // It reads commands from descriptor 3 and answers on 4.
        command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&0 </dev/null"#, &locate("chromium", "CHROMIUM")]);
        command.args(FLAGS.split_whitespace()).arg(format!("--user-data-dir={}", home.join("profile").display()));
        // It will not start as root with its sandbox.
        command.args(is_root().then_some("--no-sandbox")).stdin(OwnedFd::from(theirs));
        let process = Process::start(command, &home.join("chromium.log"));
        let pipe = ours.set_nonblocking(true).and_then(|()| UnixStream::from_std(ours)).expect("a socket is pollable");
        let mut browser =
            Self { pipe: BufReader::new(pipe), session: None, calls: 0, events: Vec::new(), process, _home: home };

        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"})).await;
        let attached =
            browser.call("Target.attachToTarget", json!({"targetId": tab["targetId"], "flatten": true})).await;
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({})).await;
        }
        browser
    }

    pub async fn open(&mut self, url: &str) {
        self.call("Page.navigate", json!({"url": url})).await;
    }

    /// `scheme` is `light` or `dark`.
    pub async fn set_screen(&mut self, width: u32, height: u32, scheme: &str) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics).await;
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.call("Emulation.setEmulatedMedia", media).await;
    }

    pub async fn evaluate(&mut self, script: &str) -> Value {
        let reply = self.call("Runtime.evaluate", json!({"expression": script, "returnByValue": true})).await;
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply}");
        reply["result"]["value"].clone()
    }

    /// Presses the Tab key, as someone without a mouse does.
    pub async fn press_tab(&mut self) {
        for kind in ["keyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": "Tab", "windowsVirtualKeyCode": 9})).await;
        }
    }

    /// Waits until the elements that match `selector` have `text` among them, and gives all their text.
    pub async fn await_text(&mut self, selector: &str, text: &str) -> String {
        let script = format!("[...document.querySelectorAll({selector:?})].map(it => it.textContent).join('\\n')");
        eventually_ok(&format!("{selector} to show {text:?}"), async || {
            // It fails while the tab is between two pages.
            let reply = self.try_call("Runtime.evaluate", json!({"expression": script})).await?;
            let shown = reply["result"]["value"].as_str().unwrap_or_default().to_owned();
            if shown.contains(text) { Ok(shown) } else { Err(shown) }
        })
        .await
    }

    /// Every address that the tab has asked for.
    pub fn requests(&self) -> Vec<&str> {
        self.heard("Network.requestWillBeSent").filter_map(|event| event["request"]["url"].as_str()).collect()
    }

    /// What the console would show: exceptions, failed requests, and breaches of the page's policy.
    pub fn complaints(&self) -> Vec<String> {
        self.heard("Log.entryAdded").chain(self.heard("Runtime.exceptionThrown")).map(Value::to_string).collect()
    }

    /// Saves the screen as `name.png` in `ZK_LAB_SCREENSHOTS`, if that is set. docs/status-page.png is one.
    pub async fn screenshot(&mut self, name: &str) {
        let Ok(folder) = std::env::var("ZK_LAB_SCREENSHOTS") else { return };
        let reply = self.call("Page.captureScreenshot", json!({})).await;
        let png = BASE64_STANDARD.decode(reply["data"].as_str().unwrap_or_default()).expect("a screenshot is base64");
        std::fs::write(format!("{folder}/{name}.png"), png).unwrap_or_else(|error| panic!("{folder}: {error}"));
    }

    fn heard(&self, method: &str) -> impl Iterator<Item = &Value> {
        self.events.iter().filter(move |event| event["method"] == method).map(|event| &event["params"])
    }

    async fn call(&mut self, method: &str, params: Value) -> Value {
        self.try_call(method, params).await.unwrap_or_else(|error| panic!("Chromium refused {method}: {error}"))
    }

    async fn try_call(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        let Ok(Some(reply)) = timeout(PATIENCE, self.exchange(&request)).await else {
            panic!("Chromium did not answer {method}; its log is:\n{}", self.process.log())
        };
        reply.get("result").cloned().ok_or_else(|| reply.to_string())
    }

    async fn exchange(&mut self, request: &Value) -> Option<Value> {
        self.pipe.write_all(format!("{request}\0").as_bytes()).await.ok()?;
        loop {
            let mut bytes = Vec::new();
            self.pipe.read_until(0, &mut bytes).await.ok()?;
            let message: Value = serde_json::from_slice(bytes.strip_suffix(&[0])?).ok()?;
            if message["id"] == request["id"] {
                return Some(message);
            }
            self.events.push(message);
        }
    }
}

fn is_root() -> bool {
    std::fs::metadata("/proc/self").is_ok_and(|own| std::os::unix::fs::MetadataExt::uid(&own) == 0)
}
