//! Videos without FFmpeg, or with a script in its place.

use crate::{Desk, model};

#[test]
fn without_ffmpeg_a_file_gets_one_sentence_and_frames_work() {
    let (desk, model) = (Desk::new(), model("qwen3.5"));
    desk.write("a.mp4", "abc");
    let run = |words| desk.run_with(&model, words, |it| _ = it.env("PATH", desk.path("none")));
    let outcome = run("encode --video a.mp4 --out x");
    assert_eq!(outcome.err.lines().count(), 1);
    outcome.refused(&["a.mp4", "ffprobe was not found", "install FFmpeg"]);

    let row = |video| {
        format!(r#"{{"messages": [{{"role": "user", "content": "Hi"}}], "videos": [{video}]}}"#)
    };
    desk.write("frames.json", row(r#"["wide.png", "wide.png"]"#));
    run("encode frames.json --out x").done();

    #[cfg(feature = "dataset")]
    {
        desk.write("rows.jsonl", row("") + "\n" + &row(r#""a.mp4""#));
        run("dataset encode rows.jsonl --out shards --skip-bad").refused(&["install FFmpeg"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_ends_with_the_command_whatever_ends_that() {
    use std::{fs, process::Command, thread, time::Duration};

    fn soon<T>(what: &str, find: impl Fn() -> Option<T>) -> T {
        let attempt = |_| {
            thread::sleep(Duration::from_millis(20));
            find()
        };
        (0..3000).find_map(attempt).expect(what)
    }
    for signal in ["TERM", "KILL"] {
        let desk = Desk::new();
        let stand_in = crate::source("video-frames/tests/stand-in.sh");
        std::os::unix::fs::symlink(stand_in, desk.path("ffprobe")).unwrap();
        desk.write("ffprobe.sh", "exec sleep 600");
        let mut command = Command::new(crate::MODELFEED)
            .args(["plan", "--model", &model("qwen3.5"), "--video", "wide.png"])
            .args(["--ffprobe", "./ffprobe"])
            .current_dir(desk.path(""))
            .spawn()
            .unwrap();
        let read_pid = || {
            fs::read_to_string(desk.path("ffprobe.pid"))
                .ok()?
                .trim()
                .parse()
                .ok()
        };
        let child: u32 = soon("the child starts", read_pid);
        let kill = format!("kill -{signal} {}", command.id());
        Command::new("sh").args(["-c", &kill]).status().unwrap();
        command.wait().unwrap();
        // Whoever inherits it may be slow to reap it.
        let state = || fs::read_to_string(format!("/proc/{child}/stat")).ok();
        soon("the child ends", || {
            state().is_none_or(|it| it.contains(") Z")).then_some(())
        });
    }
}
