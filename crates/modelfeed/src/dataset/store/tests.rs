//! Shards of tensors that no model of ours gives.

use std::{fs, io};

use encoding_core::{
    Batch, Tensor,
    half::{bf16, f16},
    ndarray::{Array1, Array2, arr0, array},
};
use tempfile::TempDir;

use super::{
    Stamp, checksum::Checksum, folder::Folder, shard::Shard, shard_writer::ShardWriter,
    spool::MAX_HELD_BYTES,
};
use crate::dataset::Origin;

fn stamped(tensors: Batch) -> io::Result<Batch> {
    let stamp = Stamp {
        file: 0,
        origin: Origin { row: 1, line: 1 },
        text: 0,
        pictures: Vec::new(),
    };
    stamp.attach_to(tensors)
}

/// Bytes that differ with `seed` and have no short period.
fn noise(seed: usize, len: usize) -> Tensor {
    let period = Vec::from_iter((0..65521_usize).map(|at| (at * at / 7 + seed) as u8));
    let mut bytes = period.repeat(len.div_ceil(period.len()));
    bytes.truncate(len);
    Array1::from(bytes).into()
}

/// Holds a shard of `rows` to its laws: the writer keeps little in memory, does not underrate the
/// file's size, knows its checksum, and writes safetensors from which each row reads back.
fn check(rows: &[Batch]) {
    let scratch = TempDir::new().unwrap();
    let folder = Folder::lock(scratch.path()).unwrap();
    let on_disk = || -> u64 {
        let files = scratch.path().read_dir().unwrap();
        files
            .map(|file| file.unwrap().metadata().unwrap().len())
            .sum()
    };
    let write = |rows: &[Batch]| {
        let (mut writer, mut given) = (ShardWriter::new(&folder).unwrap(), 0);
        for row in rows {
            writer.push(&stamped(row.clone()).unwrap()).unwrap();
            given += row
                .iter()
                .map(|(_, values)| values.byte_len())
                .sum::<usize>();
            let buffers = 32 << 10;
            assert!(given <= on_disk() as usize + MAX_HELD_BYTES + buffers);
        }
        writer
    };
    let (file, checksum) = write(rows).finish(&folder).unwrap();
    let shard = Shard::open(file.path().into()).unwrap();
    assert_eq!(shard.rows().unwrap(), rows.len());
    for (number, row) in rows.iter().enumerate() {
        assert!(shard.tensors(number).unwrap() == *row, "row [{number}]");
    }
    let bytes = fs::read(file.path()).unwrap();
    Batch::from_safetensors(&bytes).unwrap();
    assert_eq!(Checksum::of(&bytes[..]).unwrap(), checksum);
    assert_eq!(folder.names().unwrap().len(), 1);

    let (last, earlier) = rows.split_last().unwrap();
    let (writer, last) = (write(earlier), stamped(last.clone()).unwrap());
    assert!(writer.has_room_for(&last, u64::MAX));
    assert!(!writer.has_room_for(&last, bytes.len() as u64 - 1));
}

#[test]
fn any_type_and_shape_may_be_present_or_absent() {
    let mut all = Batch::new();
    all.insert("bool", array![true, false, true]);
    all.insert("scalar", arr0(7_i32));
    all.insert("empty", Array2::<f32>::zeros((0, 3)));
    all.insert(
        "transposed",
        array![[1_i64, 2, 3], [4, 5, 6]].reversed_axes(),
    );
    all.insert("f16", array![f16::ONE]);
    all.insert("bf16", array![[[bf16::NEG_ONE]]]);
    check(&[Batch::new()]);
    check(&[Batch::new(), all.clone(), Batch::new(), all, Batch::new()]);
}

#[test]
fn memory_is_bounded_whichever_tensors_are_large() {
    let (small, third, over) = (13, MAX_HELD_BYTES / 3, MAX_HELD_BYTES + (1 << 16) + 1);
    let cases: [&[[usize; 3]]; 3] = [
        &[[third; 3]; 3],
        &[[small, over, over], [small; 3]],
        // The lead is chosen from the first rows, and another column outgrows it.
        &[
            [third, small, 0],
            [over, small, 0],
            [0, third, over],
            [small, small, over],
        ],
    ];
    for lengths in cases {
        let row = |(number, lengths): (usize, &[usize; 3])| {
            let tensor = |at: usize| (format!("t{at}"), noise(3 * number + at, lengths[at]));
            Batch::from_iter((0..3).map(tensor))
        };
        check(&Vec::from_iter(lengths.iter().enumerate().map(row)));
    }
}

#[test]
fn a_header_may_have_any_size() {
    for (tensors, name) in [(100, "t".into()), (3, "\"".repeat(100_000))] {
        let row = |seed| {
            let tensor = |at: usize| (format!("{name}{at}"), noise(seed + at, 9 + at));
            Batch::from_iter((0..tensors).map(tensor))
        };
        check(&[row(0), row(1)]);
    }
}

#[test]
fn another_type_or_rank_needs_another_shard() {
    let scratch = TempDir::new().unwrap();
    let folder = Folder::lock(scratch.path()).unwrap();
    let mut writer = ShardWriter::new(&folder).unwrap();
    let row = |tensor: Tensor| Batch::from_iter([("ids", tensor)]);
    writer.push(&row(array![1_i64].into())).unwrap();
    for (tensor, fits) in [
        (array![1_i64, 2].into(), true),
        (array![1_i32].into(), false),
        (array![[1_i64]].into(), false),
    ] {
        assert_eq!(writer.has_room_for(&row(tensor), u64::MAX), fits);
    }
}

#[test]
fn a_name_that_readers_pass_over_is_refused() {
    for name in ["_origin", "_private", "ids.index"] {
        let error = stamped(Batch::from_iter([(name, arr0(1_u8))])).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::InvalidInput);
    }
}
