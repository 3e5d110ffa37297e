//! Writes one shard.
//!
//! ```text
//! | header | the lead column | the other columns, in the order in which they first came |
//! ```
//!
//! The lead is the column that is largest when the rows outgrow memory. From then on it goes
//! straight to its place, so the bulk of a shard is written once. The others wait in a [`Spool`].

use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use encoding_core::{Batch, safetensors_header::Header};
use flate2::{Crc, CrcWriter};
use tempfile::NamedTempFile;

use super::{checksum::Checksum, column::Column, folder::Folder, spool::Spool};

/// The room kept for the header, which is known last. A longer one costs a copy of the lead.
const HEADER_ROOM: usize = 4096;
/// Bounds the memory that the indices of a shard of short rows take.
const MAX_ROWS: usize = 4096;

pub(super) struct ShardWriter {
    /// Its CRC is that of the lead.
    file: BufWriter<CrcWriter<NamedTempFile>>,
    columns: Vec<Column>,
    lead: Option<usize>,
    spool: Spool,
    rows: usize,
}

impl ShardWriter {
    pub fn new(folder: &Folder) -> io::Result<Self> {
        let mut file = folder.temporary()?;
        file.write_all(&[0; HEADER_ROOM])?;
        Ok(Self {
            file: BufWriter::new(CrcWriter::new(file)),
            columns: Vec::new(),
            lead: None,
            spool: Spool::new(folder.temporary()?),
            rows: 0,
        })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Whether this row's tensors suit the columns, and the file would stay within `max_bytes`.
    pub fn has_room_for(&self, row: &Batch, max_bytes: u64) -> bool {
        let mut new = Vec::new();
        for (name, tensor) in row {
            match self.position(name) {
                Some(position) if self.columns[position].takes(tensor) => {}
                Some(_) => return false,
                None => new.push(Column::new(name, tensor)),
            }
        }
        let columns = || self.columns.iter().chain(&new);
        let header: usize = columns().map(Column::header_bytes).sum();
        let data: usize = columns()
            .map(|column| column.data_bytes(self.rows + 1))
            .sum();
        let bytes = header.max(HEADER_ROOM) + data + value_bytes(row);
        self.rows < MAX_ROWS && bytes as u64 <= max_bytes
    }

    /// Adds the first row, or one that there [is room for](Self::has_room_for).
    pub fn push(&mut self, row: &Batch) -> io::Result<()> {
        let mut positions = Vec::with_capacity(row.len());
        for (name, tensor) in row {
            let position = self.position(name).unwrap_or_else(|| {
                self.columns.push(Column::new(name, tensor));
                self.columns.len() - 1
            });
            self.columns[position].push(self.rows, tensor);
            positions.push(position);
        }
        self.rows += 1;
        if !self.spool.can_hold(value_bytes(row)) {
            self.choose_lead()?;
        }
        for (position, (_, tensor)) in positions.into_iter().zip(row) {
            match self.lead == Some(position) {
                true => tensor.write_bytes(&mut self.file)?,
                false => self.spool.push(position, tensor)?,
            }
        }
        Ok(())
    }

    pub fn finish(mut self, folder: &Folder) -> io::Result<(NamedTempFile, Checksum)> {
        self.choose_lead()?;
        let mut order = Vec::from_iter(0..self.columns.len());
        order.sort_by_key(|&position| self.lead != Some(position));
        let mut header = Header::default();
        for &position in &order {
            self.columns[position].describe(self.rows, &mut header);
        }
        let header = header.into_bytes(HEADER_ROOM)?;

        let (mut crc, lead) = (Crc::new(), self.file.into_inner()?);
        crc.update(&header);
        crc.combine(lead.crc());
        let mut file = with_header(lead.into_inner(), &header, folder)?;
        let mut out = BufWriter::new(CrcWriter::new(file.as_file_mut()));
        for position in order {
            self.spool.drain(position, &mut out)?;
            self.columns[position].write_end(self.rows, &mut out)?;
        }
        crc.combine(out.into_inner()?.crc());
        Ok((file, Checksum::from(&crc)))
    }

    /// Makes the first of the largest columns the lead, unless there is one.
    fn choose_lead(&mut self) -> io::Result<()> {
        let positions = (0..self.columns.len()).rev();
        if self.lead.is_none()
            && let Some(largest) = positions.max_by_key(|&at| self.columns[at].data_bytes(0))
        {
            self.lead = Some(largest);
            self.spool.drain(largest, &mut self.file)?;
        }
        Ok(())
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }
}

fn value_bytes(row: &Batch) -> usize {
    row.iter().map(|(_, tensor)| tensor.byte_len()).sum()
}

/// A file with `header` in place of the room that `file` kept, ready to be appended to.
fn with_header(
    mut file: NamedTempFile,
    header: &[u8],
    folder: &Folder,
) -> io::Result<NamedTempFile> {
    if header.len() == HEADER_ROOM {
        file.rewind()?;
        file.write_all(header)?;
        file.seek(SeekFrom::End(0))?;
        return Ok(file);
    }
    let mut longer = folder.temporary()?;
    longer.write_all(header)?;
    file.seek(SeekFrom::Start(HEADER_ROOM as u64))?;
    io::copy(file.as_file_mut(), longer.as_file_mut())?;
    Ok(longer)
}
