//! The limit with stock libraries: no MCP library, and no checks of headers or `_meta`. It answers only `tools/call`.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Request, Response, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use peers::lean::{Result, Shop};
use serde::Deserialize;
use serde_json::{from_str, to_string, value::RawValue};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Deserialize)]
struct Call<'a> {
    #[serde(borrow)]
    id: &'a RawValue,
    params: Params<'a>,
}

#[derive(Deserialize)]
struct Params<'a> {
    name: &'a str,
    arguments: &'a RawValue,
}

async fn reply(shop: &Shop, message: &str) -> Result<String> {
    let call: Call = from_str(message)?;
    let arguments = call.params.arguments.get();
    let output = match call.params.name {
        "get_order" => to_string(&shop.get_order(from_str(arguments)?).await?)?,
        "get_order_summary" => to_string(&shop.get_order_summary(from_str(arguments)?).await?)?,
        "list_open_orders" => to_string(&shop.list_open_orders(from_str(arguments)?).await?)?,
        _ => return Err("unknown tool".into()),
    };
    let reply = [
        r#"{"jsonrpc":"2.0","id":"#,
        call.id.get(),
        r#","result":{"resultType":"complete","content":[{"type":"text","text":"#,
        &to_string(&output)?,
        r#"}],"structuredContent":"#,
        &output,
        r#","isError":false}}"#,
    ];
    Ok(reply.concat())
}

async fn answer(shop: &Shop, request: Request<Incoming>) -> Result<Response<Full<Bytes>>> {
    let body = request.into_body().collect().await?.to_bytes();
    let mut response = Response::new(Full::from(reply(shop, str::from_utf8(&body)?).await?));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(response)
}

/// A task for each line, and one write for all the replies that are waiting.
async fn serve_lines(shop: &'static Shop) -> Result<()> {
    let (input, mut output) = rmcp::transport::io::stdio_pipes();
    let (replies, mut unsent) = tokio::sync::mpsc::unbounded_channel();
    tokio::spawn(async move {
        let mut waiting: Vec<String> = Vec::new();
        while unsent.recv_many(&mut waiting, 64).await > 0 {
            output.write_all((waiting.join("\n") + "\n").as_bytes()).await.expect("cannot write");
            waiting.clear();
        }
    });
    let mut lines = BufReader::with_capacity(64 << 10, input).lines();
    while let Some(line) = lines.next_line().await? {
        let replies = replies.clone();
        tokio::spawn(async move { replies.send(reply(shop, &line).await.unwrap_or_else(|error| error.to_string())) });
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let shop: &Shop = Box::leak(Box::new(Shop::from_env()));
    if peers::is_stdio() {
        // On a worker, beside the calls, and not on the main thread.
        return tokio::spawn(serve_lines(shop)).await?;
    }
    let listener = peers::listen().await;
    loop {
        let (stream, _) = listener.accept().await?;
        let service = service_fn(|request| answer(shop, request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}
