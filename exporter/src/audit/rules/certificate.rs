//! The certificate that a member shows its clients.
//!
//! One that is issued for less than 30 days is always reported. An expired one fails the handshake, so its date is
//! known only under `--tls.insecure-skip-verify`.

use std::time::{Duration, UNIX_EPOCH};

use x509_parser::nom::Parser;
use x509_parser::prelude::X509CertificateParser;

use crate::audit::evidence::Server;
use crate::audit::gap::{self, Gap};
use crate::audit::rule::{Judge, Judgement, Outcome, Rule, present_if};
use crate::probe::ProbeError;

const DAY: i64 = 24 * 60 * 60;
const NOTICE: i64 = 30 * DAY;

/// The end of the year 9999. No later time has a date of four digits.
const LAST_DATE: i64 = 253_402_300_799;

pub(super) const EXPIRY: Rule = Rule {
    kind: "certificate_expiry",
    title: "A certificate is at or near its expiry",
    when: "A member's certificate has expired, or will within 30 days.",
    cure: "Renew it. Then restart the members one at a time, unless `client.certReload` makes them load it.",
    judge: Judge::EachServer(expiry),
};

const NO_TLS: Gap = Gap {
    reason: "Probed without TLS, so no certificate was shown.",
    remedy: "If clients use TLS, give the secure port in `--members`, and `--tls`.",
};

const UNREADABLE: Gap =
    Gap { reason: "The certificate cannot be parsed.", remedy: "Read its dates with `openssl s_client`." };

fn expiry(server: &Server) -> Judgement {
    let Some(certificate) = &server.details.certificate else {
        if server.member.errors.values().any(ProbeError::is_outdated_certificate) {
            return Ok(Outcome::Present("its certificate has expired, or is not valid yet.".into()));
        }
        return Err(if server.answers() { &NO_TLS } else { &gap::NO_ANSWER });
    };
    let end = not_after(certificate).ok_or(&UNREADABLE)?;
    let now = server.now.duration_since(UNIX_EPOCH).map_or(0, |now| now.as_secs().try_into().unwrap_or(i64::MAX));
    let left = end - now;
    present_if(left < NOTICE, || {
        let date = humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(end.unsigned_abs()));
        match left / DAY {
            _ if left < 0 => format!("its certificate expired at {date}."),
            0 => format!("its certificate expires at {date}, within a day."),
            days => format!("its certificate expires at {date}, within {} days.", days + 1),
        }
    })
}

/// In seconds since 1970.
fn not_after(der: &[u8]) -> Option<i64> {
    let (_, certificate) = X509CertificateParser::new().with_deep_parse_extensions(false).parse(der).ok()?;
    Some(certificate.validity().not_after.timestamp().clamp(0, LAST_DATE))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    const CERTIFICATE: &[u8] = include_bytes!("../../../tests/certificate.der");

    #[test]
    fn the_end_of_a_certificate_is_read() {
        assert_eq!(not_after(CERTIFICATE), Some(1_801_139_006));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_damaged_certificate_gives_a_date_that_can_be_printed_or_none(edits: [(Index, u8); 2]) {
            let mut der = CERTIFICATE.to_vec();
            edits.into_iter().for_each(|(place, byte)| *place.get_mut(&mut der) = byte);
            prop_assert!(not_after(&der).is_none_or(|end| (0..=LAST_DATE).contains(&end)));
        }
    }
}
