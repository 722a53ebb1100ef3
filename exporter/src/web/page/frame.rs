//! What every view has around it, and the policy that keeps it to its own style and script.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ring::digest::{SHA256, digest};

use super::{Status, words};

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("refresh.js");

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
pub(super) fn render(
    Status { program, panels, chosen, time, notice }: &Status,
    title: &str,
    content: Markup,
) -> Markup {
    // The exporter probes for each refresh. The autopilot does not, and its page is as late as both periods together.
    let seconds = if panels.iter().any(|panel| panel.autopilot.is_some()) { 2 } else { 5 };
    let query = chosen.as_deref().map(words::query).unwrap_or_default();
    let body = html! {
        p #stale role="alert" {}
        div #live data-seconds=(seconds) {
            header {
                nav {
                    strong { (program) }
                    @if chosen.is_some() { a href="./" { "All ensembles" } }
                    a href={ "status.json" (query) } { "JSON" }
                    a href={ "history.json" (query) } { "History JSON" }
                    a href={ "metrics" (query) } { "Metrics" }
                }
                span.quiet { (words::time((*time).into())) }
            }
            div #notice role="status" { @if let Some(notice) = notice { p.card.unknown { (words::prose(notice)) } } }
            main { (content) }
            footer.quiet { (program) " " (crate::VERSION) " · refreshes every " (seconds) " s" }
        }
        script type="module" { (PreEscaped(SCRIPT)) }
    };
    document(program, title, html! { noscript { meta http-equiv="refresh" content=(seconds); } }, body)
}

/// The page for a `path` that shows nothing.
pub(in crate::web) fn missing(program: &str, path: &str, why: &str) -> String {
    let home = "./".to_owned() + &"../".repeat(path.matches('/').count().saturating_sub(1));
    let body = html! {
        div #live {
            header { strong { (program) } }
            main {
                h1 { "Nothing to show" }
                p { (words::prose(why)) }
                p { a href=(home) { "Go to the status page" } ", which lists the ensembles." }
            }
        }
    };
    document(program, "Nothing to show", html! {}, body).into_string()
}

fn document(program: &str, title: &str, head: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · " (program) }
                // Or the browser would ask for /favicon.ico.
                link rel="icon" href="data:,";
                (head)
                style { (PreEscaped(STYLE)) }
            }
            body { (body) }
        }
    }
}
