//! Every output, at a path that is not simply a new file.

use std::{
    fs::{self, File},
    io::{Read, Write},
    os::{
        fd::OwnedFd,
        unix::{
            fs::{FileTypeExt, symlink},
            net::UnixStream,
        },
    },
    process::Command,
    thread,
};

use crate::{Desk, model};

/// Each command up to the path of its output.
const COMMANDS: &[&str] = &[
    "encode --prompt Hi --out",
    "plan --image wide.png --json --preview",
    #[cfg(feature = "dataset")]
    "dataset check rows --lengths",
    #[cfg(feature = "dataset")]
    "dataset check rows --json --accepted",
];

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("rows", r#"{"query": "Who?", "response": "Tom."}"#);
    desk
}

#[test]
fn a_link_a_pipe_and_standard_output_get_what_a_file_gets() {
    for command in COMMANDS {
        let (desk, model) = (desk(), model("qwen2-vl"));
        let run = |path| desk.run(&model, &format!("{command} {path}")).done();
        let read = |name| fs::read(desk.path(name)).unwrap();
        let (summary, expected) = (run("plain"), read("plain"));

        symlink("target", desk.path("link")).unwrap();
        assert_eq!(run("link"), summary);
        assert!(desk.path("link").is_symlink() && read("target") == expected);

        let pipe = desk.path("pipe");
        assert!(
            Command::new("mkfifo")
                .arg(&pipe)
                .status()
                .unwrap()
                .success()
        );
        let reader = thread::spawn(|| fs::read(pipe).unwrap());
        assert_eq!(run("pipe"), summary);
        assert!(desk.path("pipe").metadata().unwrap().file_type().is_fifo());
        assert!(reader.join().unwrap() == expected, "{command}");

        // A link like `/dev/stdout`, which a fault may replace without harm.
        symlink("/dev/fd/1", desk.path("stdout")).unwrap();
        let run_into = |out: OwnedFd| {
            let words = format!("{command} stdout");
            let outcome = desk.run_with(&model, &words, |it| _ = it.stdout(out));
            assert_eq!((outcome.status, &outcome.err), (0, &summary));
        };
        let mut shared = File::create(desk.path("shared")).unwrap();
        shared.write_all(b"<").unwrap();
        run_into(shared.try_clone().unwrap().into());
        shared.write_all(b">").unwrap();
        assert!(read("shared") == [b"<", &expected[..], b">"].concat());

        let (mut ours, theirs) = UnixStream::pair().unwrap();
        let reader = thread::spawn(move || {
            let mut bytes = Vec::new();
            ours.read_to_end(&mut bytes).map(|_| bytes).unwrap()
        });
        run_into(theirs.into());
        assert!(reader.join().unwrap() == expected, "{command}");
    }
}

#[cfg(feature = "dataset")]
#[test]
fn a_link_may_lead_to_a_folder_that_is_yet_to_be_made() {
    for (command, file) in [
        ("dataset encode rows --out", "far/away/index.json"),
        ("dataset check rows more --accepted", "far/away/more"),
    ] {
        let (desk, model) = (desk(), model("qwen2-vl"));
        fs::copy(desk.path("rows"), desk.path("more")).unwrap();
        symlink("far/away", desk.path("link")).unwrap();
        desk.run(&model, &format!("{command} link/")).done();
        assert!(desk.path("link").is_symlink() && desk.path(file).is_file());
        desk.run(&model, &format!("{command} wide.png"))
            .refused(&["wide.png: not a directory"]);
    }
}

#[cfg(feature = "dataset")]
#[test]
fn no_output_lands_on_the_input_or_on_the_other_output() {
    let desk = desk();
    desk.write("data/a.jsonl", "7");
    symlink("data/new.jsonl", desk.path("inward")).unwrap();
    symlink("x", desk.path("alias")).unwrap();
    for (words, refusal) in [
        ("data --lengths inward", "inward is part of the input"),
        ("rows data --accepted .", "rows is part of the input"),
        ("rows --lengths x --accepted alias", "for both outputs"),
        ("rows --lengths x --accepted data/../x", "for both outputs"),
    ] {
        desk.run(&model("qwen2-vl"), &format!("dataset check {words}"))
            .refused(&[refusal]);
    }
}
