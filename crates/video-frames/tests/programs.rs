//! Shell scripts in the place of FFmpeg, which hang, flood their pipes or fail.
#![cfg(unix)]

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;
use video_frames::{Error, Frame, Options, Video};

/// Three frames of 2 by 1 pixels, of which the first two have one time.
const REPORT: &str = "
for pts in 5 5 15; do echo \"packet|stream_index=0|pts=$pts|duration=10|flags=K_\"; done
echo 'stream|index=0|width=2|height=1|time_base=1/40'";

struct Programs {
    folder: TempDir,
    options: Options,
}

impl Programs {
    /// A file that has just been written may still be open in another test's child, and then cannot
    /// be run. So the programs are links to one script, which reads what to do from beside them.
    fn new(ffprobe: &str, ffmpeg: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let stand_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stand-in.sh");
        for (name, script) in [("ffprobe", ffprobe), ("ffmpeg", ffmpeg)] {
            symlink(&stand_in, folder.path().join(name)).unwrap();
            fs::write(folder.path().join(format!("{name}.sh")), script).unwrap();
        }
        let mut options = Options::default();
        options.ffmpeg = Some(folder.path().join("ffmpeg"));
        Self { folder, options }
    }

    fn open(&self) -> Result<Video, Error> {
        Video::open(vec![1, 2, 3], &self.options)
    }

    fn frames(&self) -> Result<Vec<Frame>, Error> {
        self.open()?.frames(0..3)?.collect()
    }

    /// A process that has ended and is not reaped still counts.
    fn is_running(&self, name: &str) -> bool {
        let pid = fs::read_to_string(self.folder.path().join(format!("{name}.pid"))).unwrap();
        let signal = Command::new("sh")
            .args(["-c", &format!("kill -0 {pid}")])
            .output();
        signal.unwrap().status.success()
    }
}

#[test]
fn a_flood_of_messages_blocks_nothing_and_frames_of_one_time_are_the_same() {
    let flood = "head -c 3000000 /dev/zero >&2";
    let programs = Programs::new(
        &format!("{flood}{REPORT}"),
        &format!("{flood}; frame 5 abcdef; frame 5 ghijkl; frame 15 uvwxyz"),
    );
    let video = programs.open().unwrap();
    assert_eq!(
        (video.frame_count(), video.duration(), video.fps()),
        (3, 0.5, 6.0)
    );
    let frames = programs
        .frames()
        .unwrap()
        .into_iter()
        .map(|it| (it.index, it.rgb));
    let expected =
        [(0, b"abcdef"), (1, b"abcdef"), (2, b"uvwxyz")].map(|(at, rgb)| (at, rgb.to_vec()));
    assert_eq!(Vec::from_iter(frames), expected);
}

#[test]
fn a_program_that_hangs_is_ended_at_the_time_limit() {
    for (name, ffprobe, ffmpeg) in [
        ("ffprobe", "exec sleep 600", ""),
        ("ffmpeg", REPORT, "frame 5 abcdef; exec sleep 600"),
        ("ffmpeg", REPORT, "frame 5 abcdef; exec sleep 600 >&- 2>&-"),
    ] {
        let mut programs = Programs::new(ffprobe, ffmpeg);
        programs.options.limits.max_decode_seconds = 3;
        assert!(matches!(
            programs.frames(),
            Err(Error::Limit {
                name: "max_decode_seconds",
                ..
            })
        ));
        assert!(!programs.is_running(name));
    }
}

#[test]
fn endless_output_is_ended_by_a_limit_or_by_dropping_the_frames() {
    let mut programs = Programs::new("exec yes 'packet|pts=1'", "");
    programs.options.limits.max_video_packets = 1000;
    assert!(matches!(
        programs.open(),
        Err(Error::Limit {
            name: "max_video_packets",
            ..
        })
    ));
    assert!(!programs.is_running("ffprobe"));

    let programs = Programs::new(REPORT, "frame 5 abcdef; exec yes");
    let video = programs.open().unwrap();
    let mut frames = video.frames(0..3).unwrap();
    assert_eq!(frames.next().unwrap().unwrap().rgb, b"abcdef");
    assert!(programs.is_running("ffmpeg"));
    drop(frames);
    assert!(!programs.is_running("ffmpeg"));
}

#[test]
fn each_way_of_failing_has_its_error() {
    let failure = |ffmpeg| Programs::new(REPORT, ffmpeg).frames().unwrap_err();
    assert!(matches!(
        failure("frame 5 abcdef; frame 15 uvw"),
        Error::Damaged(_)
    ));
    assert!(matches!(failure("kill -SEGV $$"), Error::Damaged(_)));
    assert!(matches!(failure("kill -KILL $$"), Error::Program { .. }));
    assert!(matches!(
        failure("echo \"Unrecognized option 'fps_mode'.\" >&2; exit 1"),
        Error::Program { .. }
    ));
    assert!(matches!(
        failure("echo '[fatal] no decoder found for: x' >&2; exit 1"),
        Error::NoDecoder
    ));
    let no_packets = Programs::new("echo 'stream|index=0'", "").open();
    assert!(matches!(no_packets, Err(Error::NoFrames)));
}

#[test]
fn what_needs_no_program_is_refused_without_one() {
    let mut options = Options::default();
    options.ffprobe = Some("no-such-ffprobe".into());
    options.limits.max_video_bytes = 2;
    let open = |bytes: &[u8]| Video::open(bytes.to_vec(), &options);
    assert!(matches!(open(b""), Err(Error::Empty)));
    assert!(matches!(
        open(b"abc"),
        Err(Error::Limit {
            name: "max_video_bytes",
            ..
        })
    ));
    assert!(matches!(open(b"ab"), Err(Error::NotInstalled { .. })));
    for path in ["/dev/zero", "no-such-file"] {
        assert!(matches!(
            Video::open(PathBuf::from(path), &options),
            Err(Error::Read(_))
        ));
    }
}

#[test]
fn a_packet_without_a_picture_gets_the_next_one() {
    let frames = Programs::new(REPORT, "frame 15 uvwxyz").frames().unwrap();
    assert_eq!(
        Vec::from_iter(frames.iter().map(|it| &it.rgb[..])),
        [b"uvwxyz"; 3]
    );
}
