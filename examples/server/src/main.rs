//! `example-server MODEL_FOLDER [ADDRESS]`: answers `POST /inputs` with what an engine would get.

mod engine;
#[cfg(test)]
mod tests;

use std::{
    env,
    error::Error,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    routing::post,
};
use modelfeed::{Cancel, ErrorKind, Fetch, ModelInfo, Options, Processor, Request, vision};
use serde_json::{Value, json};
use tokio::{net::TcpListener, task};

use crate::engine::{Engine, Inputs};

const TIME_FOR_A_REQUEST: Duration = Duration::from_secs(20);

struct FrontEnd {
    processor: Processor,
    stop_ids: Vec<u32>,
    engine: Engine,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let model = env::args().nth(1).ok_or("give a model folder")?;
    let address = env::args().nth(2).unwrap_or("127.0.0.1:8000".into());
    let routes = routes(FrontEnd::load(model.as_ref())?);
    let listener = TcpListener::bind(address).await?;
    println!("POST a chat to http://{}/inputs", listener.local_addr()?);
    Ok(axum::serve(listener, routes).await?)
}

fn routes(front_end: FrontEnd) -> Router {
    Router::new()
        .route("/inputs", post(answer))
        // A body is parsed before modelfeed's limits apply, so it needs one of its own.
        .layer(DefaultBodyLimit::max(32 << 20))
        .with_state(Arc::new(front_end))
}

async fn answer(State(front_end): State<Arc<FrontEnd>>, body: Bytes) -> (StatusCode, Json<Value>) {
    // axum drops this future when the client hangs up, and that stops the work.
    let cancel = Cancel::new().with_deadline(Instant::now() + TIME_FOR_A_REQUEST);
    let _guard = CancelOnDrop(cancel.clone());
    // modelfeed's calls block, so they stay off the runtime's own threads.
    let work = task::spawn_blocking(move || {
        let inputs = front_end.prepare(&body, &cancel)?;
        Ok(front_end.engine.submit(inputs))
    });
    let (kind, message) = match work.await {
        Ok(Ok(summary)) => return (StatusCode::OK, Json(summary)),
        Ok(Err(Refusal(kind, message))) => (kind, message),
        Err(panic) => (ErrorKind::Internal, panic.to_string()),
    };
    let error = json!({"error": {"kind": kind.to_string(), "message": message}});
    (status(kind), Json(error))
}

fn status(kind: ErrorKind) -> StatusCode {
    match kind {
        ErrorKind::Request | ErrorKind::Media | ErrorKind::Budget => StatusCode::BAD_REQUEST,
        ErrorKind::Limit(_) => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorKind::Network => StatusCode::BAD_GATEWAY,
        ErrorKind::Deadline => StatusCode::GATEWAY_TIMEOUT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl FrontEnd {
    fn load(folder: &Path) -> Result<Self, vision::Error> {
        let info = ModelInfo::from_path(folder)?;
        let mut options = Options::default();
        options.positions = true;
        // Each request that is under way may hold this much.
        options.limits.max_media_bytes = Some(64 << 20);
        // The answer needs room for one token at least.
        options.max_tokens = info.context_length().map(|length| length - 1);
        let processor = Processor::from_path(folder)?.with_options(options)?;

        // Some models end a turn with a token that only their tokenizer names.
        let mut stop_ids = info.stop_ids().to_vec();
        let end = processor.tokenizer().named_id("eos_token");
        stop_ids.extend(end.filter(|id| !info.stop_ids().contains(id)));
        Ok(Self {
            processor: processor.with_media(Fetch::default()).with_cache(1 << 30),
            stop_ids,
            engine: Engine::default(),
        })
    }

    fn prepare(&self, body: &[u8], cancel: &Cancel) -> Result<Inputs, Refusal> {
        let requests = Request::from_json(body)?;
        if requests.len() != 1 {
            return Err(Refusal(ErrorKind::Request, "send one chat".into()));
        }
        let plan = self.processor.with_cancel(cancel).plan(&requests)?;
        let mut inputs = Inputs::new(plan.encode_tokens()?, self.stop_ids.clone());
        for image in plan.images() {
            let key = image.key()?.expect("JSON gives no bare size");
            let is_new = !self.engine.holds(key);
            let tensors = is_new.then(|| plan.encode_image(image)).transpose()?;
            inputs.add(key, image.offset(), image.embedding_mask(), tensors);
        }
        for video in plan.videos() {
            let key = video.key()?.expect("JSON gives no bare size");
            let is_new = !self.engine.holds(key);
            let tensors = is_new.then(|| plan.encode_video(video)).transpose()?;
            inputs.add(key, video.offset(), video.embedding_mask(), tensors);
        }
        Ok(inputs)
    }
}

struct Refusal(ErrorKind, String);

impl From<vision::Error> for Refusal {
    fn from(error: vision::Error) -> Self {
        Self(error.kind(), error.to_string())
    }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
