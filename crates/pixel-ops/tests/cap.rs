//! The cap on the default backend is the process's, so its test has a binary of its own.

use pixel_ops::Backend;

#[test]
fn the_default_is_the_named_backend_until_the_cap_is_lifted() {
    for backend in Backend::available() {
        assert!(Backend::cap_default(Some(&backend.to_string())));
        assert!(!Backend::cap_default(Some("mmx")));
        assert_eq!(Backend::default(), backend);
    }
    assert!(Backend::cap_default(Some("scalar")) && Backend::cap_default(None));
    assert_eq!(Some(Backend::default()), Backend::available().last());
}
