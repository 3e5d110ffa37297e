//! The segments that define tables. A later one replaces an earlier one, also between scans.

use std::array;

use super::{defaults, marker, nibbles};
use crate::block::{AREA, Quantisers};
use crate::error::{Error, Result};

#[derive(Default)]
pub(crate) struct Tables<'a> {
    quantisers: [Option<Quantisers>; 4],
    dc: [Option<HuffmanTable<'a>>; 4],
    ac: [Option<HuffmanTable<'a>>; 4],
    pub conditioning: [Conditioning; 16],
    pub restart_interval: u16,
}

/// A Huffman table as the file has it. It is only checked when a scan uses it.
#[derive(Clone, Copy)]
pub(crate) struct HuffmanTable<'a> {
    /// The number of codes of each length, from 1 up.
    pub counts: &'a [u8; 16],
    /// Their symbols, at most 256.
    pub symbols: &'a [u8],
}

/// Where the arithmetic coder changes from one set of statistics to another.
#[derive(Clone, Copy)]
pub(crate) struct Conditioning {
    /// The bit lengths at which a DC difference counts as small, and as large.
    pub dc: (usize, usize),
    /// The last AC coefficient that counts as a low frequency.
    pub ac: usize,
}

impl Default for Conditioning {
    fn default() -> Self {
        Self { dc: (0, 1), ac: 5 }
    }
}

impl<'a> Tables<'a> {
    pub fn quantisers(&self, index: usize) -> Result<Quantisers> {
        defined(&self.quantisers, index).ok_or(Error::Damaged("a quantisation table is missing"))
    }

    pub fn dc(&self, index: usize) -> Result<HuffmanTable<'a>> {
        defined(&self.dc, index).ok_or(Error::Damaged("a Huffman table is missing"))
    }

    pub fn ac(&self, index: usize) -> Result<HuffmanTable<'a>> {
        defined(&self.ac, index).ok_or(Error::Damaged("a Huffman table is missing"))
    }

    pub fn add_default_huffman_tables(&mut self) {
        for index in 0..2 {
            self.dc[index].get_or_insert(defaults::DC[index]);
            self.ac[index].get_or_insert(defaults::AC[index]);
        }
    }

    pub fn define(&mut self, code: u8, body: &'a [u8]) -> Result<()> {
        let (outcome, cause) = match code {
            marker::QUANTISERS => (self.define_quantisers(body), "a bad quantisation table"),
            marker::HUFFMAN_TABLES => (self.define_huffman(body), "a bad Huffman table"),
            marker::CONDITIONING => (self.define_conditioning(body), "a bad conditioning table"),
            _ => (self.define_restart_interval(body), "a bad restart interval"),
        };
        outcome.ok_or(Error::Damaged(cause))
    }

    fn define_quantisers(&mut self, mut body: &[u8]) -> Option<()> {
        while let Some(&head) = body.split_off_first() {
            let (precision, index) = nibbles(head);
            let width = if precision == 0 { 1 } else { 2 };
            let values = body.split_off(..AREA * width)?;
            *self.quantisers.get_mut(index)? = Some(array::from_fn(|at| {
                let bytes = values[at * width..][..width].iter();
                bytes.fold(0, |value, &byte| value << 8 | u16::from(byte))
            }));
        }
        Some(())
    }

    fn define_huffman(&mut self, mut body: &'a [u8]) -> Option<()> {
        while let Some(&head) = body.split_off_first() {
            let counts = body.split_off(..16)?.first_chunk()?;
            let total = counts.iter().copied().map(usize::from).sum();
            let symbols = body.split_off(..total).filter(|_| total <= 256)?;
            let slot = match nibbles(head) {
                (0, index) => self.dc.get_mut(index),
                (1, index) => self.ac.get_mut(index),
                _ => None,
            };
            *slot? = Some(HuffmanTable { counts, symbols });
        }
        Some(())
    }

    fn define_conditioning(&mut self, body: &[u8]) -> Option<()> {
        let (pairs, rest) = body.as_chunks();
        for &[head, value] in pairs {
            let (large, small) = nibbles(value);
            match nibbles(head) {
                (0, index) if small <= large => self.conditioning[index].dc = (small, large),
                (1, index) => self.conditioning[index].ac = value.into(),
                _ => return None,
            }
        }
        rest.is_empty().then_some(())
    }

    fn define_restart_interval(&mut self, body: &[u8]) -> Option<()> {
        self.restart_interval = u16::from_be_bytes(body.try_into().ok()?);
        Some(())
    }
}

fn defined<T: Copy>(tables: &[Option<T>], index: usize) -> Option<T> {
    *tables.get(index)?
}
