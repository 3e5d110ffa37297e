//! Tensors, batches and their safetensors files.

use std::borrow::Cow;
use std::error::Error as _;
use std::{fs, io};

use encoding_core::half::{bf16, f16};
use encoding_core::ndarray::{Array2, arr0, array};
use encoding_core::{Batch, BatchError, Dtype, ErrorKind, Tensor};
use safetensors::tensor::TensorView;
use safetensors::{Dtype as Stored, SafeTensors};

/// Every element type, with a scalar, an empty array and a transposed one among them.
fn sample() -> Batch {
    let mut batch = Batch::new();
    batch.insert("u8", array![1_u8, 2, 3]);
    batch.insert("bool", array![true, false]);
    batch.insert("f16", array![f16::ONE]);
    batch.insert("bf16", arr0(bf16::ONE));
    batch.insert("i32", array![[1_i32, 2], [3, 4]].reversed_axes());
    batch.insert("empty", Array2::<f32>::zeros((0, 3)));
    batch.insert("f32", array![-2.0_f32]);
    batch.insert("i64", array![[-2_i64]]);
    batch
}

fn bytes_of(batch: &Batch) -> Vec<u8> {
    let mut bytes = Vec::new();
    batch.write_safetensors(&mut bytes).unwrap();
    bytes
}

fn names(batch: &Batch) -> Vec<&str> {
    batch.iter().map(|(name, _)| name).collect()
}

#[test]
fn an_array_goes_in_and_out_without_a_copy() {
    let array = array![[1.0_f32, 2.0]];
    let address = array.as_ptr();
    let tensor = Tensor::from(array);
    assert_eq!((tensor.dtype(), tensor.shape()), (Dtype::F32, &[1, 2][..]));
    assert!(matches!(tensor.as_bytes(), Cow::Borrowed(bytes) if bytes.as_ptr() == address.cast()));
    assert_eq!(tensor.view::<i32>(), None);
    assert_eq!(tensor.clone().into_array::<i32>(), None);
    assert_eq!(tensor.into_array::<f32>().unwrap().as_ptr(), address);
}

#[test]
fn tensors_keep_their_order() {
    let mut batch = Batch::from_iter(["c", "a", "b"].map(|name| (name, array![1_u8])));
    assert_eq!(batch.insert("c", array![2_u8]), Some(array![1_u8].into()));
    assert_eq!(batch.remove("a"), Some(array![1_u8].into()));
    assert_eq!(batch.remove("a"), None);
    assert_eq!((names(&batch), batch.len()), (vec!["c", "b"], 2));
    assert_eq!(batch["c"], array![2_u8].into());
}

#[test]
fn a_typed_view_says_what_is_there_instead() {
    let batch = Batch::from_iter([("ids", array![1_i64])]);
    let error = |name| batch.array::<f32>(name).unwrap_err();
    assert!(matches!(
        error("ids"),
        BatchError::WrongDtype { name, requested: Dtype::F32, actual: Dtype::I64 } if name == "ids"
    ));
    assert!(matches!(
        error("id"),
        BatchError::Missing { name, present } if name == "id" && present == ["ids"]
    ));
    assert_eq!(error("id").kind(), ErrorKind::Option);
}

#[test]
fn the_safetensors_crate_reads_aligned_row_major_bytes() {
    let batch = sample();
    let bytes = bytes_of(&batch);
    let file = SafeTensors::deserialize(&bytes).unwrap();
    let expected: [(&str, Stored, &[usize], &[u8]); 8] = [
        ("u8", Stored::U8, &[3], &[1, 2, 3]),
        ("bool", Stored::BOOL, &[2], &[1, 0]),
        ("f16", Stored::F16, &[1], &[0, 0x3C]),
        ("bf16", Stored::BF16, &[], &[0x80, 0x3F]),
        (
            "i32",
            Stored::I32,
            &[2, 2],
            &[1, 0, 0, 0, 3, 0, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0],
        ),
        ("empty", Stored::F32, &[0, 3], &[]),
        ("f32", Stored::F32, &[1], &[0, 0, 0, 0xC0]),
        (
            "i64",
            Stored::I64,
            &[1, 1],
            &[0xFE, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF],
        ),
    ];
    for (name, dtype, shape, data) in expected {
        let view = file.tensor(name).unwrap();
        assert_eq!(
            (view.dtype(), view.shape(), view.data()),
            (dtype, shape, data),
            "{name}"
        );
        assert_eq!(batch[name].as_bytes(), data, "{name}");
        let position = view.data().as_ptr().addr() - bytes.as_ptr().addr();
        assert_eq!(position % batch[name].dtype().size(), 0, "{name}");
    }
}

#[test]
fn a_saved_batch_loads_and_saves_to_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("batch.safetensors");
    for batch in [sample(), Batch::new()] {
        batch.save(&path).unwrap();
        let loaded = Batch::load(&path).unwrap();
        assert_eq!(loaded, batch);
        assert_eq!(bytes_of(&loaded), fs::read(&path).unwrap());
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_saved_file_has_ordinary_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let [saved, ordinary] = ["saved", "ordinary"].map(|name| folder.path().join(name));
    sample().save(&saved).unwrap();
    fs::write(&ordinary, "").unwrap();
    let permissions = |path| fs::metadata(path).unwrap().permissions();
    assert_eq!(permissions(saved), permissions(ordinary));
}

fn io_cause(error: &BatchError) -> io::ErrorKind {
    let cause = error.source().and_then(|cause| cause.downcast_ref());
    cause.map(io::Error::kind).unwrap()
}

#[test]
fn a_failed_save_leaves_the_folder_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("batch.safetensors");
    fs::write(&path, "earlier").unwrap();

    let reserved = Batch::from_iter([("__metadata__", array![1_u8])]);
    let error = reserved.save(&path).unwrap_err();
    assert!(matches!(error, BatchError::Write { .. }));
    assert_eq!(io_cause(&error), io::ErrorKind::InvalidInput);
    let nowhere = folder.path().join("absent/batch.safetensors");
    assert!(
        matches!(sample().save(&nowhere), Err(BatchError::Write { path, .. }) if path == nowhere)
    );

    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn unreadable_data_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let error = Batch::load(folder.path().join("absent")).unwrap_err();
    assert!(matches!(error, BatchError::Read { .. }));
    assert_eq!(io_cause(&error), io::ErrorKind::NotFound);
    assert_eq!(error.kind(), ErrorKind::System);

    let whole = bytes_of(&sample());
    for len in 0..whole.len() {
        assert!(matches!(
            Batch::from_safetensors(&whole[..len]),
            Err(BatchError::Malformed { reason }) if reason.contains("cut short")
        ));
    }

    let error = |dtype, data: &[u8]| {
        let view = TensorView::new(dtype, vec![1], data).unwrap();
        let bytes = safetensors::serialize([("x", view)], None).unwrap();
        Batch::from_safetensors(&bytes).unwrap_err()
    };
    assert!(matches!(
        error(Stored::F64, &[0; 8]),
        BatchError::UnsupportedDtype { name, dtype } if name == "x" && dtype == "F64"
    ));
    assert!(matches!(
        error(Stored::BOOL, &[2]),
        BatchError::Malformed { .. }
    ));
}
