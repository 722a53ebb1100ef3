//! What every view has around it, and the policy that keeps it to its own style and script.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ring::digest::{SHA256, digest};

use super::{Status, words};

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("refresh.js");

/// The exporter probes every ensemble that a view shows, so a view of more than this many refreshes less often.
const FEW: usize = 50;

pub(in crate::web) fn content_security_policy() -> &'static str {
    static POLICY: LazyLock<String> = LazyLock::new(|| {
        // A browser hashes the text after it has normalised the line ends.
        let [style, script] =
            [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(digest(&SHA256, text.replace("\r\n", "\n").as_bytes())));
        format!(
            "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; connect-src 'self'; \
             img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        )
    });
    &POLICY
}

/// Links are relative, so that the page works below a proxy's prefix.
pub(super) fn render(Status { program, panels, chosen, time }: &Status, title: &str, content: Markup) -> Markup {
    let seconds = if panels.len() <= FEW { 5 } else { 30 };
    let query = chosen.as_deref().map(words::query).unwrap_or_default();
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · " (program) }
                // Or the browser would ask for /favicon.ico.
                link rel="icon" href="data:,";
                noscript { meta http-equiv="refresh" content=(seconds); }
                style { (PreEscaped(STYLE)) }
            }
            body {
                p #stale role="alert" {}
                div #live data-seconds=(seconds) {
                    header {
                        nav {
                            strong { (program) }
                            @if chosen.is_some() { a href="./" { "All ensembles" } }
                            a href={ "status.json" (query) } { "JSON" }
                            a href={ "metrics" (query) } { "Metrics" }
                        }
                        span.quiet { (words::time(&humantime::format_rfc3339_seconds(*time).to_string())) }
                    }
                    main { (content) }
                    footer.quiet { (program) " " (crate::VERSION) " · refreshes every " (seconds) " s" }
                }
                script type="module" { (PreEscaped(SCRIPT)) }
            }
        }
    }
}
