use axum::{
    Router,
    body::{Body, to_bytes},
    http::Request,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::{FrontEnd, routes};

fn server() -> Router {
    routes(FrontEnd::load("../../docs/example/model".as_ref()).unwrap())
}

fn chat(urls: &[&str]) -> Value {
    let image = |url| json!({"type": "image_url", "image_url": {"url": url}});
    let text = json!({"type": "text", "text": "Describe it"});
    let content = Vec::from_iter(urls.iter().map(image).chain([text]));
    json!({"model": "any", "messages": [{"role": "user", "content": content}]})
}

async fn post(server: &Router, body: Value) -> (u16, Value) {
    let request = Request::post("/inputs").body(Body::from(body.to_string()));
    let response = server.clone().oneshot(request.unwrap()).await.unwrap();
    let status = response.status().as_u16();
    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
    (status, serde_json::from_slice(&body).unwrap())
}

#[tokio::test]
async fn an_image_is_encoded_only_until_the_engine_holds_it() {
    let file = BASE64_STANDARD.encode(include_bytes!("../../../docs/example/shapes.png"));
    let (server, chat) = (server(), chat(&[&format!("data:image/png;base64,{file}")]));
    let (status, mut first) = post(&server, chat.clone()).await;
    assert_eq!(status, 200, "{first}");
    assert!(first["items"][0]["tensors"].take()["pixel_values"].is_array());
    assert!(first["stop_ids"][0].is_u64());
    assert_eq!(post(&server, chat).await, (200, first));
}

#[tokio::test]
async fn the_status_follows_the_errors_kind() {
    let server = server();
    for (body, status, kind) in [
        (json!({"messages": 3}), 400, "request"),
        (json!([chat(&[]), chat(&[])]), 400, "request"),
        (chat(&["data:image/png;base64,AAAA"]), 400, "media"),
        (chat(&["shapes.png"]), 400, "media"),
        (chat(&["data:,"; 1025]), 413, "limit"),
    ] {
        let (found, answer) = post(&server, body).await;
        assert_eq!((found, &answer["error"]["kind"]), (status, &json!(kind)));
    }
}
