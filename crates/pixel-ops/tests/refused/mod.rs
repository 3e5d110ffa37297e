//! How a refusal is checked.

/// Asserts that an outcome is an error of a variant, and then the whole of its message.
macro_rules! assert_refused {
    ($outcome:expr, $variant:pat, $message:expr $(,)?) => {{
        let error = $outcome.unwrap_err();
        assert!(matches!(error, $variant), "{error:?}");
        assert_eq!(&error.to_string(), $message);
    }};
}

pub(crate) use assert_refused;
