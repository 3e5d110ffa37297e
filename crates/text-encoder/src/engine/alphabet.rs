//! The alphabet that byte-level vocabularies are written in.

/// The character that stands for each byte: itself if it prints, else the next from U+0100 on.
pub(super) const ALPHABET: [char; 256] = {
    let (mut alphabet, mut byte, mut spare) = (['\0'; 256], 0, 0x100);
    while byte < 256 {
        let prints = matches!(byte, 0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff);
        alphabet[byte as usize] = char::from_u32(if prints { byte } else { spare }).unwrap();
        spare += !prints as u32;
        byte += 1;
    }
    alphabet
};

/// The byte that each character stands for, by its code point.
const BYTES: [Option<u8>; 0x144] = {
    let (mut bytes, mut byte) = ([None; _], 0);
    while byte < 256 {
        bytes[ALPHABET[byte] as usize] = Some(byte as u8);
        byte += 1;
    }
    bytes
};

pub(super) fn byte_of(c: char) -> Option<u8> {
    *BYTES.get(c as usize)?
}

/// Writes bytes in the alphabet.
pub(super) fn spell(bytes: &[u8]) -> impl Iterator<Item = char> {
    bytes.iter().map(|&byte| ALPHABET[usize::from(byte)])
}

/// The bytes that a token stands for. One that is not written in the alphabet stands for itself.
pub(super) fn bytes_of(token: String) -> Vec<u8> {
    token
        .chars()
        .map(byte_of)
        .collect::<Option<_>>()
        .unwrap_or_else(|| token.into_bytes())
}
