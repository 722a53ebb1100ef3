//! Passes on the first requests of a connection, and reads from the replies why SASL fails.
//!
//! The client library cannot say that. It has one error for every refusal, and where the server has no SASL, or has
//! `allowSaslFailedClients` set, it goes on as if it had been authenticated.

use std::io;
use std::sync::{Arc, OnceLock};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// Four times ZooKeeper's own default limit on a request or a reply.
const MAX_FRAME: u32 = 4 << 20;

const SASL_OPCODE: u32 = 102;
const AUTH_FAILED: i32 = -115;
const SESSION_CLOSED_REQUIRE_SASL_AUTH: i32 = -124;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaslFailure {
    #[error(
        "the server refuses the SASL user or password; compare them with the user_ entries of its JAAS file, and look \
         for a space before or after them"
    )]
    WrongCredentials,
    #[error("the server's SASL offers only Kerberos, which is not supported; only DIGEST-MD5 is")]
    OnlyKerberos,
    #[error(
        "the server does not offer SASL DIGEST-MD5. That takes a Server section with DigestLoginModule in its JAAS \
         file and, after ZooKeeper 3.9.5, fips-mode=false. Kerberos is not supported"
    )]
    NotOffered,
    #[error("the server's SASL reply is not one that ZooKeeper sends")]
    Malformed,
}

/// DIGEST-MD5 takes two requests.
#[derive(Clone, Copy)]
enum Round {
    Challenge,
    Response,
}

/// Copies share the first failure.
#[derive(Clone, Default)]
pub(super) struct Handshake {
    uses_sasl: bool,
    failure: Arc<OnceLock<SaslFailure>>,
}

impl Handshake {
    pub fn new(uses_sasl: bool) -> Self {
        Self { uses_sasl, ..Self::default() }
    }

    pub fn failure(&self) -> Option<SaslFailure> {
        self.failure.get().copied()
    }

    /// Passes the connect request and, under SASL, everything until the server has accepted the credentials.
    pub async fn pass(
        &self,
        client: &mut (impl AsyncRead + AsyncWrite + Unpin),
        server: &mut (impl AsyncRead + AsyncWrite + Unpin),
    ) -> io::Result<()> {
        send(server, &read_frame(client).await?).await?;
        if !self.uses_sasl {
            return Ok(());
        }
        send(client, &read_frame(server).await?).await?;
        for round in [Round::Challenge, Round::Response] {
            let request = read_frame(client).await?;
            if !has_opcode(&request, SASL_OPCODE) {
                return Err(io::ErrorKind::InvalidData.into());
            }
            send(server, &request).await?;
            let reply = read_frame(server).await?;
            judge(round, &reply).map_err(|failure| io::Error::other(*self.failure.get_or_init(|| failure)))?;
            send(client, &reply).await?;
        }
        Ok(())
    }
}

/// A reply is its length, an xid, a zxid, an error code, and a token with its length.
fn judge(round: Round, reply: &[u8]) -> Result<(), SaslFailure> {
    let code = reply.get(16..).and_then(<[u8]>::first_chunk).map(|code| i32::from_be_bytes(*code));
    let token = reply.get(24..).unwrap_or_default();
    match (round, code, token) {
        // The first request is empty, which only GSSAPI refuses.
        (Round::Challenge, Some(AUTH_FAILED | SESSION_CLOSED_REQUIRE_SASL_AUTH), _) => Err(SaslFailure::OnlyKerberos),
        (Round::Challenge, Some(0), []) => Err(SaslFailure::NotOffered),
        (Round::Response, Some(AUTH_FAILED | SESSION_CLOSED_REQUIRE_SASL_AUTH), _) | (Round::Response, Some(0), []) => {
            Err(SaslFailure::WrongCredentials)
        }
        // ZooKeeper escapes nothing, and on an escape the library's parser can panic or loop for ever.
        (_, Some(0), _) if !token.contains(&b'\\') => Ok(()),
        _ => Err(SaslFailure::Malformed),
    }
}

pub(super) fn has_opcode(request: &[u8], opcode: u32) -> bool {
    request.get(8..12) == Some(&opcode.to_be_bytes())
}

/// One request or reply, with its length.
pub(super) async fn read_frame(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = from.read_u32().await?;
    if length > MAX_FRAME {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut frame = length.to_be_bytes().to_vec();
    match from.take(length.into()).read_to_end(&mut frame).await? == length as usize {
        true => Ok(frame),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

pub(super) async fn send(to: &mut (impl AsyncWrite + Unpin), frame: &[u8]) -> io::Result<()> {
    to.write_all(frame).await?;
    to.flush().await
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(parts: &[&[u8]]) -> Vec<u8> {
        let body = parts.concat();
        [&(body.len() as u32).to_be_bytes()[..], &body].concat()
    }

    fn reply(token: &str) -> Vec<u8> {
        frame(&[&[0; 16], &(token.len() as u32).to_be_bytes(), token.as_bytes()])
    }

    /// What reaches the server and the client, and the failure, of a handshake that must not complete.
    async fn refused(requests: &[u8], replies: &[u8]) -> (Vec<u8>, Vec<u8>, Option<SaslFailure>) {
        let (mut to_server, mut to_client, handshake) = (Vec::new(), Vec::new(), Handshake::new(true));
        let (mut client, mut server) =
            (tokio::io::join(requests, &mut to_client), tokio::io::join(replies, &mut to_server));
        assert!(handshake.pass(&mut client, &mut server).await.is_err());
        (to_server, to_client, handshake.failure())
    }

    #[tokio::test]
    async fn no_other_request_passes_in_the_place_of_a_sasl_request() {
        let (connect, delete) = (frame(&[b"hi"]), frame(&[&[0; 4], &2_u32.to_be_bytes()]));
        let (to_server, _, failure) = refused(&[connect.clone(), delete].concat(), &connect).await;
        assert_eq!((to_server, failure), (connect, None));
    }

    #[tokio::test]
    async fn a_challenge_that_is_short_or_escaped_does_not_reach_the_library() {
        let connect = frame(&[b"hi"]);
        let requests = [connect.clone(), frame(&[&[0; 4], &SASL_OPCODE.to_be_bytes()])].concat();
        for challenge in [reply("realm=\"aaa\\x\\x\""), frame(&[b"short"])] {
            let (_, to_client, failure) = refused(&requests, &[connect.clone(), challenge].concat()).await;
            assert_eq!((&to_client, failure), (&connect, Some(SaslFailure::Malformed)));
        }
    }

    #[tokio::test]
    async fn a_connection_that_ends_within_a_reply_is_no_refusal() {
        let connect = frame(&[b"hi"]);
        let requests = [connect.clone(), frame(&[&[0; 4], &SASL_OPCODE.to_be_bytes()])].concat();
        assert_eq!(refused(&requests, &[&connect, &reply("nonce=\"a\"")[..24]].concat()).await.2, None);
    }
}
