//! Keeps a message short, whatever it quotes.

/// Room for any message of our own, such as a refusal with a paragraph for each member.
pub const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// Leaves out the middle of a message that is over `limit` bytes. The start says where the fault is, and the end says
/// what it is and how to mend it.
pub fn abridge(message: String, limit: usize) -> String {
    if message.len() <= limit {
        return message;
    }
    let (head, tail) = (message.floor_char_boundary(limit / 2), message.ceil_char_boundary(message.len() - limit / 2));
    format!("{}[{} bytes left out]{}", &message[..head], tail - head, &message[tail..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_stay_and_no_character_is_split() {
        assert_eq!(abridge("name éé: too long".to_owned(), 19), "name éé: too long");
        assert_eq!(abridge(format!("name {}: bad", "é".repeat(1000)), 12), "name [2000 bytes left out]: bad");
    }
}
