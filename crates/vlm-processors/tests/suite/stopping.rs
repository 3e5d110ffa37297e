//! Cancellation and deadlines.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use vlm_processors::{
    Cancel, ErrorKind, ImageSource, Media, MediaSource, Part, Request, geometry::Size,
};

use crate::{assert_refused, fixture, picture, processor};

#[test]
fn every_call_stops_with_its_cause() {
    let chats = vec![Request::user([picture(Size::square(30))]); 2];
    let far = Instant::now() + Duration::from_secs(3600);
    let cancel = Cancel::new().with_deadline(far);
    let processor = processor("qwen2-vl", |_| ()).with_cache(1 << 20);
    let watched = processor.with_cancel(&cancel);
    let plan = watched.plan(&chats).unwrap();
    assert_eq!(plan.encode().unwrap(), processor.encode(&chats).unwrap());

    cancel.clone().cancel();
    let outcomes = [
        watched.plan(&chats).map(drop),
        watched.plan_prompts(&["Hi"], &[], true).map(drop),
        plan.encode().map(drop),
        plan.encode_tokens().map(drop),
        plan.encode_image(plan.images().next().unwrap()).map(drop),
        plan.images().next().unwrap().key().map(drop),
        plan.check_images(),
        plan.preview().map(drop),
    ];
    for outcome in outcomes {
        assert_eq!(outcome.as_ref().unwrap_err().index(), None);
        assert_refused(outcome, ErrorKind::Cancelled, &["cancelled"]);
    }
    let late = processor.with_cancel(&Cancel::new().with_deadline(Instant::now()));
    assert_refused(late.encode(&chats), ErrorKind::Deadline, &["deadline"]);
    assert!(processor.encode(&chats).is_ok());
}

#[test]
fn no_file_is_sought_after_a_cancellation() {
    #[derive(Debug)]
    struct Cancelling(Cancel, Arc<AtomicUsize>);
    impl MediaSource for Cancelling {
        fn resolve(&self, _: &str, _: u64) -> io::Result<Media> {
            self.0.cancel();
            self.1.fetch_add(1, Relaxed);
            Ok(Media::File(fixture("pictures/wide.png")))
        }
    }
    let (cancel, asked) = (Cancel::new(), Arc::default());
    let source = Cancelling(cancel.clone(), Arc::clone(&asked));
    let processor = processor("qwen2-vl", |_| ()).with_media(source);
    let images = ["a", "b"].map(|name| Part::image(ImageSource::Named(name.into())));
    let plan = processor
        .with_cancel(&cancel)
        .plan(&[Request::user(images)]);
    assert_refused(plan, ErrorKind::Cancelled, &[]);
    assert_eq!(asked.load(Relaxed), 1);
}

/// The stand-in for `ffprobe` would keep the call waiting until `max_decode_seconds`.
#[cfg(unix)]
#[test]
fn a_deadline_ends_the_wait_for_ffmpeg() {
    let folder = tempfile::tempdir().unwrap();
    let stand_in = fixture("../../../video-frames/tests/stand-in.sh");
    std::os::unix::fs::symlink(stand_in, folder.path().join("ffprobe")).unwrap();
    std::fs::write(folder.path().join("ffprobe.sh"), "exec sleep 1000").unwrap();
    let processor = processor("qwen2-vl", |options| {
        options.ffprobe = Some(folder.path().join("ffprobe"));
        options.limits.video.max_decode_seconds = u64::from(u32::MAX);
    });
    let cancel = Cancel::new().with_deadline(Instant::now() + Duration::from_millis(300));
    let request = Request::user([Part::video(vec![1, 2, 3])]);
    let plan = processor.with_cancel(&cancel).plan(&[request]);
    assert_refused(plan, ErrorKind::Deadline, &[]);
}
