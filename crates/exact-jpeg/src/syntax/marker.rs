//! The codes that follow a byte `FF`, and the search for the next one.

pub const TEMPORARY: u8 = 0x01;
/// Codes below this one start no segment.
pub const FIRST_FRAME: u8 = 0xc0;
pub const HUFFMAN_TABLES: u8 = 0xc4;
pub const CONDITIONING: u8 = 0xcc;
pub const FIRST_RESTART: u8 = 0xd0;
pub const LAST_RESTART: u8 = 0xd7;
pub const START_OF_IMAGE: u8 = 0xd8;
pub const END_OF_IMAGE: u8 = 0xd9;
pub const START_OF_SCAN: u8 = 0xda;
pub const QUANTISERS: u8 = 0xdb;
pub const LINE_COUNT: u8 = 0xdc;
pub const RESTART_INTERVAL: u8 = 0xdd;
pub const APP0: u8 = 0xe0;
pub const APP14: u8 = 0xee;
pub const APP15: u8 = 0xef;
pub const COMMENT: u8 = 0xfe;

/// Moves past the next marker, over any coded data or stray bytes, and gives its code.
pub fn next(rest: &mut &[u8]) -> Option<u8> {
    loop {
        let code;
        (code, *rest) = escaped(&rest[memchr::memchr(0xff, rest)?..])?;
        if code != 0 {
            return Some(code);
        }
    }
}

/// The byte after a run of `FF`, and what follows it. 0 makes the run one `FF` of coded data.
pub fn escaped(bytes: &[u8]) -> Option<(u8, &[u8])> {
    let at = bytes.iter().position(|&byte| byte != 0xff)?;
    Some((bytes[at], &bytes[at + 1..]))
}
