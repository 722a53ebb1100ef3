//! Members that turn connections away, as they do at `maxClientCnxns`.

use std::time::{Duration, Instant};

use litemap::LiteMap;

use super::since::{Since, Span};
use super::{AnyFinding, AnyKind, Assessment, Health, Member, Quorum, Standing};
use crate::discover::Address;
use crate::probe::{Counters, Details, Reason};

pub(super) const CONNECTIONS_REJECTED: AnyKind = AnyKind {
    name: "connections_rejected",
    title: "A member turns connections away",
    health: Health::Degraded,
    advice: "Search its log for `Too many connections`, which names the host. Stop the client there that leaks them, \
             or raise maxClientCnxns. Clients behind one NAT address or proxy share that limit.",
    released: None,
};

/// Clients pause between their attempts, and not every probe sees one.
const SHOWN_FOR: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
struct Counted {
    total: u64,
    /// Our own in the last probe, which `total` may not have counted yet.
    own: u64,
    last_rise: Option<Instant>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Rejections {
    counted: LiteMap<Address, Counted>,
    /// The members that close every connection of ours. One that is just starting or dying does so for an instant.
    closing: LiteMap<Address, Since>,
}

impl Rejections {
    pub fn advance(
        &self,
        assessment: &Assessment,
        details: &LiteMap<Address, Details>,
        counters: &LiteMap<Address, Counters>,
        span: Span,
    ) -> Self {
        let now = span.end;
        let count = |(address, details): (&Address, &Details)| {
            let (earlier, own) = (self.counted.get(address), details.rejected);
            let last_rise = earlier.and_then(|earlier| earlier.last_rise).filter(|rise| now < *rise + SHOWN_FOR);
            let counted = match counters.get(address).and_then(|counters| counters.rejected_connections) {
                Some(total)
                    if earlier.is_some_and(|it| total.saturating_sub(it.total) > it.own.saturating_add(own)) =>
                {
                    Counted { total, own, last_rise: Some(now) }
                }
                Some(total) => Counted { total, own, last_rise },
                None => Counted { total: earlier?.total, own: earlier?.own.saturating_add(own), last_rise },
            };
            Some((address.clone(), counted))
        };
        let closing = assessment.members.iter().filter(|member| closes_every_connection(member)).map(|member| {
            (member.address.clone(), self.closing.get(&member.address).copied().unwrap_or_default().advance(true, span))
        });
        Self { counted: details.iter().filter_map(count).collect(), closing: closing.collect() }
    }

    pub fn is_in_doubt(&self) -> bool {
        self.closing.values().any(|since| !since.has_lasted())
    }

    /// Whether a member has rejected connections at some time, which may be now.
    pub fn may_be_in_doubt(&self) -> bool {
        self.counted.values().any(|counted| counted.total > counted.own && counted.last_rise.is_none())
    }

    pub fn finding(&self, assessment: &Assessment, details: &LiteMap<Address, Details>) -> Option<AnyFinding> {
        // A proxy with nothing behind it closes connections too, but then the ensemble misses the member as well.
        let may_serve = match assessment.census {
            Some(census) => !census.is_complete(),
            None => assessment.quorum == Quorum::Held && assessment.leader.is_none(),
        };
        CONNECTIONS_REJECTED.for_each(assessment, |member| {
            if may_serve && self.closing.get(&member.address).is_some_and(|since| since.has_lasted()) {
                return Some("closes each of our connections without a reply, as at maxClientCnxns".to_owned());
            }
            self.counted.get(&member.address)?.last_rise?;
            let limit = details.get(&member.address)?.setting("maxClientCnxns").and_then(|it| it.parse::<u32>().ok());
            let limit = limit.filter(|limit| *limit > 0).map(|limit| format!(", and its maxClientCnxns is {limit}"));
            (member.is_counted())
                .then(|| format!("has rejected connections in the last minute{}", limit.unwrap_or_default()))
        })
    }
}

pub(super) fn closes_every_connection(member: &Member) -> bool {
    member.standing == Standing::Down && member.errors.values().all(|error| error.reason == Reason::Empty)
}
