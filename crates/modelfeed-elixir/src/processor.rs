//! `Modelfeed.Processor`.

use std::path::PathBuf;

use modelfeed::{Cancel, ErrorKind, LocalMedia, Options, Request, vision};
use rustler::{Atom, Binary, Env, NifResult, Resource, Term, types::atom};

use crate::{
    argument::{FromTerm, argument, must_be},
    error::{of_vision, refuse},
    handle::Handle,
    keywords::Keywords,
    on_large_stack, plan,
    request::requests,
    tensor,
    timeout::Timeout,
    tokenizer::Tokenizer,
    value::Entries,
};

struct Processor(vision::Processor);

#[rustler::resource_impl]
impl Resource for Processor {}

impl Handle for Processor {
    const MODULE: &str = "Modelfeed.Processor";
}

fn this(term: Term<'_>) -> NifResult<&vision::Processor> {
    Ok(&argument::<&Processor>("processor", term)?.0)
}

/// `{:ok, value, notices}`.
type Noticed<T> = NifResult<(Atom, T, Vec<String>)>;

#[rustler::nif(schedule = "DirtyCpu")]
fn processor_from_folder<'a>(env: Env<'a>, folder: Term, opts: Term) -> NifResult<Term<'a>> {
    let (folder, mut opts) = (argument::<PathBuf>("folder", folder)?, Keywords::new(opts)?);
    let files = local_media(&mut opts)?;
    let cache_bytes = opts.take("cache_bytes")?.unwrap_or_default();
    on_large_stack(|| {
        let mut processor = vision::Processor::from_path(folder).map_err(of_vision)?;
        if let Some(files) = files {
            processor = processor.with_media(files);
        }
        Ok(Processor(configured(processor.with_cache(cache_bytes), opts)?).into_ok(env))
    })
}

#[rustler::nif]
fn processor_tokenizer<'a>(env: Env<'a>, processor: Term) -> NifResult<Term<'a>> {
    Ok(Tokenizer(this(processor)?.tokenizer().clone()).into_term(env))
}

#[rustler::nif]
fn processor_family(processor: Term) -> NifResult<&'static str> {
    Ok(this(processor)?.family())
}

#[rustler::nif(schedule = "DirtyCpu")]
fn processor_urls(given: Term) -> NifResult<(Atom, Vec<String>)> {
    on_large_stack(|| {
        let requests = requests(given, &Options::default())?;
        let urls = requests.iter().flat_map(Request::urls).map(String::from);
        Ok((atom::ok(), urls.collect()))
    })
}

#[rustler::nif(schedule = "DirtyCpu")]
fn processor_render(processor: Term, request: Term, opts: Term, start: u64) -> Noticed<String> {
    call(processor, request, opts, start, |processor, requests| {
        let [request] = requests else {
            return Err(must_be("request", "one request, and not a batch"));
        };
        let (prompt, notices) = processor.render_with_notices(request).map_err(of_vision)?;
        let notices = notices.iter().map(ToString::to_string);
        Ok((atom::ok(), prompt, notices.collect()))
    })
}

#[rustler::nif(schedule = "DirtyCpu")]
fn processor_plan<'a>(
    env: Env<'a>,
    processor: Term,
    requests: Term,
    opts: Term,
    start: u64,
) -> NifResult<(Atom, Term<'a>)> {
    call(processor, requests, opts, start, |processor, requests| {
        let plan = processor.plan(requests).map_err(of_vision)?;
        Ok((atom::ok(), plan::described(env, plan)?))
    })
}

#[rustler::nif(schedule = "DirtyCpu")]
fn processor_encode<'a>(
    env: Env<'a>,
    processor: Term,
    requests: Term,
    opts: Term,
    start: u64,
) -> Noticed<Term<'a>> {
    call(processor, requests, opts, start, |processor, requests| {
        let plan = processor.plan(requests).map_err(of_vision)?;
        let tensors = tensor::into_map(env, plan.encode().map_err(of_vision)?)?;
        let notices = plan.rows().iter().flat_map(|row| row.notices());
        Ok((
            atom::ok(),
            tensors,
            notices.map(ToString::to_string).collect(),
        ))
    })
}

/// Gives `work` the processor under the options of one call, and that call's requests.
fn call<T>(
    processor: Term,
    given: Term,
    opts: Term,
    start: u64,
    work: impl FnOnce(&vision::Processor, &[Request]) -> NifResult<T>,
) -> NifResult<T> {
    let (mut processor, mut opts) = (this(processor)?.clone(), Keywords::new(opts)?);
    let timeout: Option<Timeout> = opts.take("timeout")?;
    if let Some(deadline) = timeout.and_then(|it| it.after(start)) {
        processor = processor.with_cancel(&Cancel::new().with_deadline(deadline));
    }
    if let Some(Entries::<Binary>(files)) = opts.take("downloads")? {
        processor =
            processor.with_downloads(files.into_iter().map(|(url, it)| (url, it.as_slice())));
    }
    on_large_stack(|| {
        let processor = configured(processor, opts)?;
        work(&processor, &requests(given, processor.options())?)
    })
}

/// The processor with the options that both loading and a call take.
fn configured(
    mut processor: vision::Processor,
    mut opts: Keywords,
) -> NifResult<vision::Processor> {
    if let Some(source) = opts.take("chat_template")? {
        processor = processor.with_template(source).map_err(of_vision)?;
    }
    if let Some(Entries(settings)) = opts.take("mm_processor_kwargs")? {
        let settings = settings.into_iter().collect();
        processor = processor
            .with_media_settings(&settings)
            .map_err(of_vision)?;
    }
    let mut options = processor.options().clone();
    if let Some(length) = opts.take_term("pad_to") {
        options.pad_to = argument("pad_to", length)?;
    }
    opts.finish_as(&mut options)?;
    processor.with_options(options).map_err(of_vision)
}

/// A `media_root` of `nil` is refused: whoever gives one does not mean to allow every path.
fn local_media(opts: &mut Keywords) -> NifResult<Option<LocalMedia>> {
    let is_unconfined = opts.take("unconfined")?.unwrap_or(false);
    let root = match opts.take_term("media_root") {
        None => return Ok(Some(LocalMedia::unconfined(""))),
        Some(off) if atom::false_() == off => return Ok(None),
        Some(root) => PathBuf::from_term(root),
    };
    let root = root.ok_or_else(|| must_be("media_root", "a folder's path or false"))?;
    if is_unconfined {
        return Ok(Some(LocalMedia::unconfined(root)));
    }
    LocalMedia::confined(&root).map(Some).map_err(|cause| {
        let root = root.display();
        refuse(
            ErrorKind::Option,
            format_args!("media_root {root}: {cause}"),
        )
    })
}
