//! Clients' connections and sessions, their traffic and their authentication.

use crate::metrics::mntr::definition::{Definition, counter, gauge, summary};

pub const KEYS: &[Definition] = &[
    gauge("num_alive_connections", "connections", "Open client connections, including the one that asked.").core(),
    counter("connection_request_count", "connection_requests", "Requests to open or resume a session.").core(),
    counter(
        "connection_rejected",
        "connections_rejected",
        "Connections refused by a limit such as maxClientCnxns, by throttling, or by a failure to accept.",
    )
    .core(),
    counter("connection_drop_count", "connections_dropped", "Client connections that were found closed while in use.")
        .core(),
    gauge(
        "connection_drop_probability",
        "connection_drop_ratio",
        "Chance, from 0 to 1, that the throttle refuses a new connection.",
    ),
    summary(
        "connection_token_deficit",
        "connection_token_deficit",
        "the tokens missing from the connection throttle's bucket when a client connects",
    ),
    counter(
        "sessionless_connections_expired",
        "connections_expired",
        "Connections closed for being silent too long, as those without a session are.",
    ),
    counter(
        "cnxn_closed_without_zk_server_running",
        "connections_closed_not_serving",
        "Connections closed before their TLS handshake because the server was not serving.",
    ),
    gauge("global_sessions", "global_sessions", "Sessions known to the whole ensemble, which every member counts.")
        .core(),
    gauge("local_sessions", "local_sessions", "Sessions known to this server only.").core(),
    counter(
        "stale_sessions_expired",
        "sessions_expired",
        "Sessions that this server expired because their client fell silent.",
    )
    .core(),
    counter(
        "connection_revalidate_count",
        "session_resumptions",
        "Requests from clients to resume a session on a new connection.",
    ),
    counter("packets_received", "packets_received", "Packets received from clients, including four-letter words.")
        .core(),
    counter("packets_sent", "packets_sent", "Packets sent to clients, including watch notifications.").core(),
    counter("bytes_received_count", "received_bytes", "Bytes received from clients.").core(),
    counter("response_bytes", "response_bytes", "Bytes of responses sent to clients.").core(),
    summary(
        "netty_queued_buffer_capacity",
        "netty_queued_buffer",
        "the capacity of the buffer that holds a Netty connection's unprocessed input",
    )
    .bytes(),
    gauge(
        "outstanding_tls_handshake",
        "outstanding_tls_handshakes",
        "TLS handshakes with clients that are in progress.",
    ),
    counter(
        "tls_handshake_exceeded",
        "tls_handshakes_rejected",
        "Connections closed because too many TLS handshakes were in progress.",
    ),
    counter("unsuccessful_handshake", "tls_handshake_failures", "TLS handshakes with clients that failed."),
    counter(
        "auth_failed_count",
        "auth_failures",
        "TLS clients that failed the handshake or the check of their certificate.",
    )
    .core(),
    counter(
        "non_mtls_local_conn_count",
        "plaintext_local_connections",
        "Connections without TLS that Netty accepted from a loopback address.",
    ),
    counter(
        "non_mtls_remote_conn_count",
        "plaintext_remote_connections",
        "Connections without TLS that Netty accepted from other than a loopback address.",
    ),
    counter(
        "insecure_admin_count",
        "plaintext_admin_connections",
        "Connections without TLS to an AdminServer port that also offers it.",
    ),
    counter(
        "ensemble_auth_success",
        "name_check_successes",
        "Times that a client named this ensemble in the ensemble authentication scheme.",
    ),
    counter(
        "ensemble_auth_fail",
        "name_check_failures",
        "Times that a client named another ensemble in the ensemble authentication scheme.",
    ),
    counter(
        "ensemble_auth_skip",
        "name_check_skips",
        "Times that the ensemble authentication scheme had no name to compare.",
    ),
];
