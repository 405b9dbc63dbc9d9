//! Compressed replies.

use std::io::Read;

use bytes::Bytes;
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use http::header::CONTENT_ENCODING;
use http::{HeaderMap, Response};

use super::Failure;

/// How many bytes a body may have on the wire. Compression makes what it cannot shorten a little longer.
pub(super) fn wire_limit(headers: &HeaderMap, max_reply: usize) -> usize {
    if headers.contains_key(CONTENT_ENCODING) { max_reply.saturating_add(max_reply / 64 + 1024) } else { max_reply }
}

/// Undoes the reply's `Content-Encoding`, and stops as soon as the body passes `max_reply`.
pub(super) fn decompress(mut response: Response<Bytes>, max_reply: usize) -> Result<Response<Bytes>, Failure> {
    let status = response.status();
    let Some(coding) = response.headers_mut().remove(CONTENT_ENCODING) else { return Ok(response) };
    let packed = response.body().as_ref();
    let reader: Box<dyn Read + '_> = match coding.as_bytes().to_ascii_lowercase().as_slice() {
        _ if packed.is_empty() => Box::new(packed),
        b"gzip" | b"x-gzip" => Box::new(MultiGzDecoder::new(packed)),
        b"deflate" => Box::new(ZlibDecoder::new(packed)),
        b"br" | b"zstd" | b"compress" => {
            return Err(Failure::Garbled(status, format!("the reply is compressed with {coding:?}, not with gzip")));
        }
        // Servers also write `identity` here, and by mistake a charset.
        _ => Box::new(packed),
    };
    let mut plain = Vec::new();
    reader
        .take((max_reply as u64).saturating_add(1))
        .read_to_end(&mut plain)
        .map_err(|error| Failure::Garbled(status, format!("the reply cannot be decompressed: {error}")))?;
    if plain.len() > max_reply {
        return Err(Failure::TooLarge(status));
    }
    *response.body_mut() = plain.into();
    Ok(response)
}
