//! The syntax of boxes: big-endian fields, and boxes within boxes.

use std::ops::Range;

use crate::decode::Fault;

/// The list of a box's children takes up to four times their bytes.
const MOST_CHILDREN: usize = 1 << 20;

/// The four letters that name a box, a brand or a kind of item.
pub(super) type Kind = [u8; 4];

/// What is still unread of the body of a box.
#[derive(Clone, Copy)]
pub(super) struct Body<'a> {
    pub kind: Kind,
    pub rest: &'a [u8],
    /// Where `rest` starts in the file.
    at: u64,
}

impl<'a> Body<'a> {
    pub fn new(kind: Kind, rest: &'a [u8], at: u64) -> Self {
        Self { kind, rest, at }
    }

    /// Where the rest is in the file.
    pub fn range(&self) -> Range<u64> {
        self.at..self.at + self.rest.len() as u64
    }

    /// The error for this box, which `is_wrong` in some way.
    pub fn damaged(&self, is_wrong: &str) -> Fault {
        let kind = self.kind.escape_ascii();
        Fault::damaged(format_args!("its {kind} box {is_wrong}"))
    }

    pub fn take(&mut self, len: usize) -> Result<&'a [u8], Fault> {
        let split = self.rest.split_at_checked(len);
        let (front, rest) = split.ok_or_else(|| self.damaged("is too short"))?;
        (self.rest, self.at) = (rest, self.at + len as u64);
        Ok(front)
    }

    /// A number of `len` bytes, which is at most 8.
    pub fn wide(&mut self, len: usize) -> Result<u64, Fault> {
        let bytes = self.take(len)?.iter();
        Ok(bytes.fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// A number of `len` bytes, which is at most 4.
    pub fn number(&mut self, len: usize) -> Result<u32, Fault> {
        Ok(self.wide(len)? as u32)
    }

    pub fn four_letters(&mut self) -> Result<Kind, Fault> {
        self.number(4).map(u32::to_be_bytes)
    }

    /// A string that ends with a zero.
    pub fn text(&mut self) -> Result<&'a [u8], Fault> {
        let len = self.rest.iter().take_while(|&&byte| byte != 0).count();
        Ok(&self.take(len + 1)?[..len])
    }

    /// The version and the flags with which most boxes start.
    pub fn version(&mut self, newest: u32) -> Result<(u32, u32), Fault> {
        match (self.number(1)?, self.number(3)?) {
            (version, _) if version > newest => Err(Fault::unsupported(format_args!(
                "version {version} of the {} box",
                self.kind.escape_ascii()
            ))),
            both => Ok(both),
        }
    }

    /// The kind of the next box, and the length of its body unless that runs to the end.
    pub fn child_header(&mut self) -> Result<(Kind, Option<u64>), Fault> {
        let (len, kind) = (self.wide(4)?, self.four_letters()?);
        let body = match len {
            0 => return Ok((kind, None)),
            1 => self.wide(8)?.checked_sub(16),
            _ => len.checked_sub(8),
        };
        let too_short = || Self { kind, ..*self }.damaged("is shorter than its own header");
        Ok((kind, Some(body.ok_or_else(too_short)?)))
    }

    pub fn child(&mut self) -> Result<Self, Fault> {
        let (kind, len) = self.child_header()?;
        let len = len.map_or(self.rest.len(), |len| len.try_into().unwrap_or(usize::MAX));
        let at = self.at;
        Ok(Self::new(kind, self.take(len)?, at))
    }

    /// The rest, as boxes.
    pub fn children(mut self) -> Result<Children<'a>, Fault> {
        let mut list = Vec::new();
        while !self.rest.is_empty() {
            if list.len() == MOST_CHILDREN {
                let problem = format_args!("over {MOST_CHILDREN} boxes in one");
                return Err(Fault::unsupported(problem));
            }
            list.push(self.child()?);
        }
        Ok(Children(list))
    }
}

/// Some boxes, in the order of the file.
pub(super) struct Children<'a>(pub Vec<Body<'a>>);

impl<'a> Children<'a> {
    pub fn all(&self, kind: &'static Kind) -> impl Iterator<Item = Body<'a>> {
        self.0.iter().filter(|body| body.kind == *kind).copied()
    }

    pub fn find(&self, kind: &'static Kind) -> Option<Body<'a>> {
        self.all(kind).next()
    }

    pub fn require(&self, kind: &'static Kind) -> Result<Body<'a>, Fault> {
        self.find(kind).ok_or_else(|| missing(kind))
    }

    /// The children of the first box of a kind, and none if there is no such box.
    pub fn within(&self, kind: &'static Kind) -> Result<Self, Fault> {
        self.find(kind).map_or(Ok(Self(Vec::new())), Body::children)
    }
}

pub(super) fn missing(kind: &Kind) -> Fault {
    Fault::damaged(format_args!("it has no {} box", kind.escape_ascii()))
}
