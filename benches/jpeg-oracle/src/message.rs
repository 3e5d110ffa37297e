//! The text of a fatal error, as the shim leaves it.

/// A C string in `JMSG_LENGTH_MAX` bytes.
#[repr(transparent)]
pub(crate) struct Message([u8; 200]);

impl Message {
    pub(crate) fn text(&self) -> String {
        let letters = self.0.iter().take_while(|&&byte| byte != 0);
        letters.map(|&byte| char::from(byte)).collect()
    }
}

impl Default for Message {
    fn default() -> Self {
        Self([0; 200])
    }
}
