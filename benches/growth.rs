//! `growth MODEL` prints how the time and the heap of each kind of job grow when it is made ten
//! times as large, on one thread.

use std::{alloc::System, env, error::Error, fs, num::NonZeroUsize, time::Instant};

use modelfeed::{
    Message, Options, Part, Processor, Request,
    dataset::{Checker, Encoder},
    pool,
};
use peakmem_alloc::{PeakMemAlloc, PeakMemAllocTrait};
use pixel_ops::{Image, Size};

#[global_allocator]
static HEAP: PeakMemAlloc<System> = PeakMemAlloc::system();

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROW: &str =
    r#"{"conversations": [{"from": "human", "value": "Who?"}, {"from": "gpt", "value": "Tom."}]}"#;

fn main() -> Result<()> {
    // Recycled outputs would be missing from the heap.
    pool::set_limit(0);
    let model = env::args().nth(1).ok_or("give a model folder")?;
    let mut options = Options::default();
    (options.threads, options.labels) = (Some(NonZeroUsize::MIN), true);
    let processor = Processor::from_path(&model)?.with_options(options)?;
    let encode = |request: &Request| {
        processor.encode(std::slice::from_ref(request))?;
        Ok(())
    };
    let scratch = tempfile::tempdir()?;
    let rows = |count: usize| {
        let path = scratch.path().join("rows.jsonl");
        fs::write(&path, format!("{ROW}\n").repeat(count))?;
        Ok(path)
    };

    println!("| Job | Usual | Time, ms | Heap, MB | Time at ten times | Heap at ten times |");
    println!("|---|---|---|---|---|---|");
    compare(
        "Pixels of a picture",
        1_000_000,
        |pixels| pictures(1, pixels),
        encode,
    )?;
    compare(
        "Images of a chat",
        8,
        |count| pictures(count, 300_000),
        encode,
    )?;
    compare(
        "Turns of a chat",
        200,
        |turns| Ok(chat(turns, "This is a turn.")),
        encode,
    )?;
    let words = |count| Ok(chat(2, &"Words of a text. ".repeat(count / 8)));
    compare("Words of a chat", 20_000, words, encode)?;
    compare("Rows of `dataset check`", 10_000, rows, |path| {
        Checker::new(&processor).run(path, |_| Ok(()))?;
        Ok(())
    })?;
    compare("Rows of `dataset encode`", 10_000, rows, |path| {
        Encoder::new(&processor, &model).run(path, tempfile::tempdir()?, |_| Ok(()))?;
        Ok(())
    })
}

fn chat(turns: usize, text: &str) -> Request {
    let say = |turn: usize| Message::new(["user", "assistant"][turn % 2], [Part::text(text)]);
    Request::new((0..turns).map(say))
}

fn pictures(count: usize, pixels: usize) -> Result<Request> {
    let size = Size::square(pixels.isqrt().try_into()?);
    let picture = Part::image(Image::new(size, vec![7; 3 * size.area() as usize])?);
    let mut request = chat(2, "Look.");
    request.messages[0].content.extend(vec![picture; count]);
    Ok(request)
}

fn compare<J>(
    name: &str,
    usual: usize,
    make: impl Fn(usize) -> Result<J>,
    run: impl Fn(&J) -> Result<()>,
) -> Result<()> {
    let measure = |size| -> Result<(f64, f64)> {
        let (job, mut best) = (make(size)?, f64::MAX);
        HEAP.reset_peak_memory();
        for _ in 0..3 {
            let start = Instant::now();
            run(&job)?;
            best = best.min(start.elapsed().as_secs_f64());
        }
        Ok((best * 1e3, HEAP.get_peak_memory() as f64 / 1e6))
    };
    let ((time, heap), large) = (measure(usual)?, measure(10 * usual)?);
    let (slower, larger) = (large.0 / time, large.1 / heap);
    println!("| {name} | {usual} | {time:.1} | {heap:.1} | {slower:.1}x | {larger:.1}x |");
    Ok(())
}
