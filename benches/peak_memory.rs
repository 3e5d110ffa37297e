//! `peak-memory MODEL PICTURE...` prints the most heap that encoding each picture's bytes takes
//! beyond the loaded model and the output, in decoded pictures.

use std::{alloc::System, env, error::Error, fs, num::NonZeroUsize};

use modelfeed::{Options, Part, Processor, Request, pool};
use peakmem_alloc::{PeakMemAlloc, PeakMemAllocTrait};

#[global_allocator]
static HEAP: PeakMemAlloc<System> = PeakMemAlloc::system();

fn main() -> Result<(), Box<dyn Error>> {
    // A recycled output would take no heap, and so hide that much of the rest.
    pool::set_limit(0);
    let mut arguments = env::args().skip(1);
    let mut options = Options::default();
    options.threads = Some(NonZeroUsize::MIN);
    let processor = Processor::from_path(arguments.next().ok_or("give a model folder")?)?
        .with_options(options)?;
    for path in arguments {
        let requests = [Request::user([
            Part::image(fs::read(&path)?),
            Part::text("Describe this image."),
        ])];
        let plan = processor.plan(&requests)?;
        let decoded: u64 = plan.images().map(|image| image.size().area() * 3).sum();
        HEAP.reset_peak_memory();
        processor.encode(&requests)?;
        let extra = HEAP.get_peak_memory() as u64 - plan.output_bytes();
        println!("{:.2}", extra as f64 / decoded as f64);
    }
    Ok(())
}
