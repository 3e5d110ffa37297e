//! Real clips through the `ffprobe` and `ffmpeg` on `PATH`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde::Deserialize;
use sha2::{Digest, Sha256};
use video_frames::{Error, Frame, Limits, Options, Source, Video};

fn clip(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/clips")
        .join(name)
}

fn open(source: impl Into<Source>) -> Result<Video, Error> {
    Video::open(source, &Options::default())
}

fn frames(video: &Video, indices: impl IntoIterator<Item = usize>) -> Result<Vec<Frame>, Error> {
    video.frames(indices)?.collect()
}

fn all_frames(source: impl Into<Source>) -> Result<Vec<Frame>, Error> {
    open(source).and_then(|video| frames(&video, 0..video.frame_count()))
}

#[test]
fn files_and_bytes_equal_torchcodec() {
    #[derive(Deserialize)]
    struct Case {
        name: String,
        frame_count: usize,
        fps: f64,
        duration: f64,
        size: (u32, u32),
        frames: Vec<(usize, String)>,
    }
    let cases = include_str!("fixtures/clips.jsonl").lines();
    assert!(cases.clone().count() > 10);
    for case in cases.map(|line| serde_json::from_str::<Case>(line).unwrap()) {
        let (name, path) = (&case.name, clip(&case.name));
        for source in [Source::from(fs::read(&path).unwrap()), path.into()] {
            let video = open(source).unwrap();
            assert_eq!(
                (
                    video.frame_count(),
                    video.fps(),
                    video.duration(),
                    (video.width(), video.height())
                ),
                (case.frame_count, case.fps, case.duration, case.size),
                "{name}"
            );
            let found = frames(&video, case.frames.iter().rev().map(|it| it.0)).unwrap();
            let digest =
                |frame: Frame| (frame.index, format!("{:.16x}", Sha256::digest(frame.rgb)));
            assert_eq!(
                Vec::from_iter(found.into_iter().map(digest)),
                case.frames,
                "{name}"
            );
        }
    }
}

/// torchcodec fails on these, or is some frames off.
#[test]
fn frames_are_those_of_a_plain_decoding_where_seeking_or_times_mislead() {
    for (name, indices) in [
        ("reordered.avi", [0, 7, 14]),
        ("stream.ts", [0, 7, 14]),
        ("joined.avi", [2, 10, 17]),
        ("refresh.mp4", [1, 95, 152]),
    ] {
        let plain = Command::new("ffmpeg")
            .arg("-i")
            .arg(clip(name))
            .args("-fps_mode passthrough -pix_fmt rgb24 -f rawvideo -".split(' '))
            .output()
            .unwrap();
        let found = frames(&open(clip(name)).unwrap(), indices).unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|it| it.index)), indices);
        for Frame { index, rgb, .. } in found {
            assert!(
                rgb == plain.stdout[index * rgb.len()..][..rgb.len()],
                "{index} of {name}"
            );
        }
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused_from_its_packets() {
    for name in [
        "plain.mp4",
        "deep.mp4",
        "sound.mkv",
        "odd.webm",
        "reordered.avi",
        "animated.gif",
    ] {
        let bytes = fs::read(clip(name)).unwrap();
        let cut = |percent: usize| open(bytes[..bytes.len() * percent / 100].to_vec());
        for percent in [60, 75, 90] {
            assert!(
                matches!(cut(percent), Err(Error::Damaged(_))),
                "{name} at {percent}%"
            );
        }
        // Within its header.
        assert!(matches!(
            cut(10),
            Err(Error::Damaged(_) | Error::NoFrames | Error::UnknownFormat)
        ));
    }
}

#[test]
fn a_file_that_is_cut_between_two_packets_is_refused() {
    for name in ["plain.mp4", "reordered.avi"] {
        let listed = Command::new("ffprobe")
            .args("-show_entries packet=pos,size -of csv=p=0".split(' '))
            .arg(clip(name))
            .output();
        let listed = String::from_utf8(listed.unwrap().stdout).unwrap();
        let numbers = listed.lines().nth(6).unwrap().split(',');
        let end = numbers.map(|number| number.parse::<usize>().unwrap()).sum();
        let refusal = open(fs::read(clip(name)).unwrap()[..end].to_vec());
        assert!(
            matches!(refusal, Err(Error::Damaged(why)) if why.contains("bytes")),
            "{name}"
        );
    }
}

#[test]
fn what_is_no_video_is_refused_by_its_cause() {
    assert!(matches!(
        open(clip("sound-only.m4a")),
        Err(Error::NoVideoStream)
    ));
    assert!(matches!(open(clip("make.sh")), Err(Error::UnknownFormat)));
    assert!(matches!(
        all_frames(clip("resized.ts")),
        Err(Error::SizeChanges)
    ));

    let mut bytes = fs::read(clip("plain.mp4")).unwrap();
    bytes[3000..3400].fill(0xff);
    assert!(matches!(all_frames(bytes), Err(Error::Damaged(_))));
}

#[test]
fn a_playlist_opens_no_other_file() {
    let (folder, other) = (tempfile::tempdir().unwrap(), clip("stream.ts"));
    fs::copy(&other, folder.path().join("near.ts")).unwrap();
    let other = other.display();
    for (name, text) in [
        (
            "list.m3u8",
            format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{other}\n#EXT-X-ENDLIST\n"),
        ),
        ("list.mp4", "ffconcat version 1.0\nfile near.ts\n".into()),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
        assert!(
            matches!(open(folder.path().join(name)), Err(Error::UnknownFormat)),
            "{name}"
        );
    }
}

#[test]
fn limits_on_packets_and_pixels_hold_exactly() {
    let within = |change: fn(&mut Limits)| {
        let mut options = Options::default();
        change(&mut options.limits);
        match Video::open(clip("plain.mp4"), &options) {
            Err(Error::Limit { name, .. }) => Some(name),
            other => other.map(|_| None).unwrap(),
        }
    };
    assert_eq!(
        within(|it| (it.max_video_packets, it.max_video_pixels) = (60, 64 * 48)),
        None
    );
    assert_eq!(
        within(|it| it.max_video_packets = 59),
        Some("max_video_packets")
    );
    assert_eq!(
        within(|it| it.max_video_pixels = 64 * 48 - 1),
        Some("max_video_pixels")
    );

    let mut options = Options::default();
    options.limits.max_video_pixels = 1000;
    let refusal = Video::open(clip("long.mp4"), &options);
    assert!(matches!(
        refusal,
        Err(Error::Limit {
            name: "max_video_pixels",
            ..
        })
    ));
}

#[test]
fn frames_are_asked_only_of_the_file_that_was_opened() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::copy(clip("plain.mp4"), &file).unwrap();
    let video = open(file.path()).unwrap();
    assert!(matches!(
        frames(&video, [60]),
        Err(Error::NoSuchFrame {
            index: 60,
            count: 60
        })
    ));
    fs::copy(clip("uneven.mp4"), &file).unwrap();
    assert!(matches!(frames(&video, [0]), Err(Error::Changed)));
}
