//! STAND-IN until the upstream client lands.

#[derive(Clone)]
pub(crate) struct Client;

impl Client {
    pub fn new(_: &crate::Env) -> Self {
        Self
    }

    pub async fn fetch(
        &self,
        _: http::Request<bytes::Bytes>,
        _: std::time::Duration,
        _: usize,
    ) -> Result<http::Response<bytes::Bytes>, String> {
        Err("the HTTP client has not landed".to_owned())
    }
}
