//! Text files as users save them.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// UTF-16 with a byte-order mark, as Windows saves it, becomes UTF-8. Other bytes stay as they are.
pub fn read(source: impl Read) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
        .read_to_end(&mut text)?;
    text.shrink_to_fit();
    Ok(text)
}
