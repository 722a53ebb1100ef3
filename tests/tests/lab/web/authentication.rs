//! Passwords and tokens on the listener.

use zk_lab::{Program, StandIn, eventually};

use super::{File, get, refusal, start};

/// `prometheus:hunter2:é`
const BASIC: &str = "Basic cHJvbWV0aGV1czpodW50ZXIyOsOp";

async fn status(program: &Program, authorization: &str) -> u16 {
    get(program, "/metrics", &[("Authorization", authorization)]).await.status
}

#[tokio::test]
async fn both_programs_need_a_password_or_a_token_except_for_health_checks() {
    let member = StandIn::start().await;
    let users = File::new("\u{feff}# scrapers\r\nalice:other\r\nprometheus:hunter2:é\r\n");
    let tokens = File::new("hunter2-token\n#hunter2-revoked\n");
    let flags = format!("--web.basic-auth-file {} --web.bearer-token-file {}", users.path, tokens.path);
    for command in ["zk-exporter", "zk-autopilot run"] {
        let program = start(&format!("{command} --members {} {flags} --log.level debug", member.address())).await;
        for path in ["/", "/status.json", "/metrics", "/metrics?ensemble=none", "/healthz/../metrics"] {
            let reply = get(&program, path, &[]).await;
            assert!(reply.status == 401 && reply.head.contains("Basic realm") && reply.head.contains("Bearer realm"));
        }
        assert_eq!(get(&program, "/healthz", &[]).await.status, 200);
        eventually("readiness", async || (get(&program, "/readyz", &[]).await.status == 200).then_some(())).await;
        for right in [BASIC, "Bearer hunter2-token", "bearer  hunter2-token"] {
            assert_eq!(status(&program, right).await, 200, "{right}");
        }
        // The last is the token, sent as if it were a password.
        for wrong in ["Bearer", "Bearer hunter2", "Bearer #hunter2-revoked", "Basic !", "Basic aHVudGVyMi10b2tlbg=="] {
            assert_eq!(status(&program, wrong).await, 401, "{wrong}");
        }
        let log = program.log();
        assert!(log.contains("unencrypted") && !log.contains("hunter2") && !log.contains(&BASIC[6..]), "{log}");
    }
}

#[tokio::test]
async fn a_rotated_token_is_picked_up_and_an_emptied_file_admits_nobody() {
    let (member, tokens) = (StandIn::start().await, File::new("old"));
    let exporter =
        start(&format!("zk-exporter --members {} --web.bearer-token-file {}", member.address(), tokens.path)).await;
    let becomes = async |header, wanted| {
        eventually(header, async || (status(&exporter, header).await == wanted).then_some(())).await;
    };
    tokens.replace("new\n");
    becomes("Bearer new", 200).await;
    assert_eq!(status(&exporter, "Bearer old").await, 401);
    tokens.replace("");
    becomes("Bearer new", 401).await;
    assert_eq!(status(&exporter, "Bearer ").await, 401);
    tokens.replace("new\n");
    becomes("Bearer new", 200).await;
}

#[test]
fn a_wrong_secret_file_is_refused_without_being_quoted() {
    for (flag, contents, words) in [
        ("--web.basic-auth-file", "a:b\nhunter2\n", "line 2: write user:password"),
        ("--web.basic-auth-file", "hunter2:\n", "line 1: write user:password"),
        ("--web.basic-auth-file", "a:$2y$10$hunter2\n", "htpasswd"),
        ("--web.bearer-token-file", "Bearer hunter2\n", "the token alone"),
        ("--web.bearer-token-file", "\n", "holds no secret"),
    ] {
        let file = File::new(contents);
        let error = refusal(&format!("--members 127.0.0.1 {flag} {}", file.path));
        assert!(error.contains(flag) && error.contains(words) && !error.contains("hunter2"), "{error}");
    }
    let error = refusal("--members 127.0.0.1 --web.bearer-token-file hunter2");
    assert!(error.contains("No such file") && !error.contains("hunter2"), "{error}");
}
