//! HTTP: the operations, the pages, the health checks, and the way in to a WebSocket.

use std::{convert::Infallible, future::poll_fn, net::IpAddr, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::FutureExt;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::{
    HeaderMap, Method, StatusCode,
    body::{Body as _, Incoming},
    header::{self, HeaderValue},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::{
    Download, Edge, Identity, Role,
    body::Body,
    census::Admission,
    socket::{Entrance, Socket},
    table::Running,
};
use crate::protocol::{
    Code, Error, Result,
    frame::{self, Fields},
};

type Request = hyper::Request<Incoming>;
pub type Response = hyper::Response<Body>;

/// For a request's head, for its body, and for an idle connection.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a connection past its address's limit may take to hear so.
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_HEAD_BYTES: usize = 32 << 10;
const MAX_HEAVY_BODY_BYTES: usize = 16 << 20;

/// A connection's place among those of its address. None if the address is not counted.
pub type AddressAdmission = Option<Arc<Admission<IpAddr>>>;

fn json(outcome: &Result<Vec<u8>>) -> Response {
    json_response(frame::reply(None, outcome), outcome)
}

/// The status and headers that fit an outcome, around any JSON.
pub fn json_response<T>(body: Vec<u8>, outcome: &Result<T>) -> Response {
    crate::metrics::count_refusal(outcome);
    let mut response = Response::new(body.into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if let Err(error) = outcome {
        *response.status_mut() = StatusCode::from_u16(error.code.http_status()).expect("a valid status");
        response
            .headers_mut()
            .extend(error.retry_after_s.map(|seconds| (header::RETRY_AFTER, seconds.into())));
    }
    response
}

fn refusal(status: StatusCode, cause: String) -> Response {
    let mut response = json(&Err(Error::bad_request(cause)));
    *response.status_mut() = status;
    response
}

fn file(Download { file_name, content_type, body }: Download) -> Response {
    let response = hyper::Response::builder().header(header::CONTENT_TYPE, content_type);
    let response = response.header(header::CONTENT_DISPOSITION, format!("attachment; filename={file_name}"));
    response.body(Body::Streamed(body)).expect("the headers are plain ASCII")
}

fn too_large(max_bytes: usize) -> Response {
    refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than {max_bytes} bytes"))
}

/// None if it is too large.
async fn read_body(body: Incoming, max_bytes: usize) -> Result<Option<Bytes>> {
    if body.size_hint().lower() > max_bytes as u64 {
        return Ok(None);
    }
    match timeout(READ_TIMEOUT, Limited::new(body, max_bytes).collect()).await {
        Ok(Ok(body)) => Ok(Some(body.to_bytes())),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Ok(None),
        _ => Err(Error::bad_request("the body did not arrive whole")),
    }
}

impl Edge {
    pub(super) async fn serve_http(&'static self, stream: TcpStream, peer: IpAddr) {
        // A proxy carries many clients, who are counted when they open a WebSocket.
        let admission = if self.limits.is_proxy(peer) { Ok(None) } else { self.admit_address(peer) };
        let is_admitted = admission.is_ok();
        let entrance = Mutex::new(None);
        let service = service_fn(|request: Request| {
            let (admission, entrance) = (admission.clone(), &entrance);
            Box::pin(async move {
                let origin = request.headers().get(header::ORIGIN).cloned();
                let response = self.route(request, peer, admission, entrance).await;
                let mut response = response.unwrap_or_else(|error| json(&Err(error)));
                if let Some(origin) = origin {
                    self.cors.add_headers(origin, response.headers_mut());
                }
                Ok::<_, Infallible>(response)
            })
        });
        let mut connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(if is_admitted { READ_TIMEOUT } else { REFUSAL_TIMEOUT })
            .keep_alive(is_admitted)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        let serving = poll_fn(|context| connection.poll_without_shutdown(context));
        let served = match self.stopping.run_until_cancelled(serving).await {
            Some(served) => served,
            None => {
                std::pin::Pin::new(&mut connection).graceful_shutdown();
                poll_fn(|context| connection.poll_without_shutdown(context)).await
            }
        };
        if let (Ok(()), Some(entrance)) = (served, entrance.lock().take()) {
            let parts = connection.into_parts();
            // A fresh task holds the socket alone, and none of HTTP's buffers.
            self.connections
                .spawn(Socket::new(self, parts.io.into_inner(), parts.read_buf.to_vec(), entrance).serve());
        }
    }

    fn admit_address(&'static self, address: IpAddr) -> Result<AddressAdmission> {
        let Some(address) = self.limits.limited_address(address) else { return Ok(None) };
        match self.census.addresses.admit(address, self.limits.max_sockets_per_address) {
            Some(admission) => Ok(Some(Arc::new(admission))),
            None => Err(Code::RateLimited.because("too many sockets from this address").retry_after(5)),
        }
    }

    async fn route(
        &'static self,
        request: Request,
        peer: IpAddr,
        admission: Result<AddressAdmission>,
        entrance: &Mutex<Option<Entrance>>,
    ) -> Result<Response> {
        let forwarded = request.headers().get_all("x-forwarded-for").iter();
        let client = self
            .limits
            .client_address(peer, forwarded.flat_map(|hops| hops.to_str().unwrap_or("").split(',')));
        let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
        match request.uri().path() {
            "/readyz" if is_read && !(self.can_take_writes)() => {
                Err(Code::Unavailable.because("Redis or the database is not ready").retry_after(1))
            }
            "/healthz" | "/readyz" if is_read => Ok(json(&Ok(b"{}".into()))),
            "/v1/ws" => {
                let admission =
                    if self.limits.is_proxy(peer) { self.admit_address(client) } else { admission };
                let (response, admitted) = self.upgrade(&request, client, admission?)?;
                *entrance.lock() = Some(admitted);
                Ok(response)
            }
            path => match admission.map(|_| path.strip_prefix("/v1/").map(String::from))? {
                Some(path) if self.table.routes.has(request.method(), &path) => {
                    Box::pin(self.follow_route(&path, request, client)).await
                }
                Some(op) if request.method() == Method::POST => self.post(&op, request, client).await,
                Some(_) if request.method() == Method::OPTIONS => Ok(Response::default()),
                Some(_) => {
                    let mut response = refusal(StatusCode::METHOD_NOT_ALLOWED, "operations take POST".into());
                    response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("POST"));
                    Ok(response)
                }
                None => {
                    self.charge(None, client)?;
                    let page = is_read.then(|| (self.table.pages)(&request.into_parts().0)).flatten();
                    page.ok_or_else(|| {
                        Code::NotFound.because("no such path; the API is at /v1/ws and /v1/<op>")
                    })
                }
            },
        }
    }

    async fn follow_route(&'static self, path: &str, request: Request, client: IpAddr) -> Result<Response> {
        self.charge(None, client)?;
        let ((head, body), max_bytes) = (request.into_parts(), self.limits.max_frame_bytes);
        let Some(body) = read_body(body, max_bytes).await? else { return Ok(too_large(max_bytes)) };
        self.see_through(self.table.routes.start(path, head, body)).await
    }

    /// In a task of its own, the work is not cut short when the client hangs up.
    async fn see_through<T: Send + 'static>(&'static self, work: Running<T>) -> Result<T> {
        let place = self.admit_request()?;
        let working = self.connections.spawn(work.inspect(move |_| drop(place)));
        working.await.unwrap_or_else(|_| Err(Error::unavailable()))
    }

    async fn post(&'static self, op: &str, request: Request, client: IpAddr) -> Result<Response> {
        let (head, body) = request.into_parts();
        let mut max_bytes = self.limits.max_frame_bytes;
        let work = if let Some(endpoint) = self.table.endpoints.get(op) {
            self.charge(None, client)?;
            let Some(body) = read_body(body, max_bytes).await? else { return Ok(too_large(max_bytes)) };
            endpoint(body, self.limits.limited_address(client))
        } else {
            let identity = self.bearer(&head.headers);
            self.charge(identity.as_ref().ok(), client)?;
            let identity = Arc::new(identity?);
            if matches!(op, "auth" | "sub" | "unsub") {
                return Err(Code::NotFound.because(format!("`{op}` works only on a WebSocket")));
            }
            if identity.role == Role::Admin && self.table.is_heavy(op) {
                max_bytes = MAX_HEAVY_BODY_BYTES;
            }
            let Some(body) = read_body(body, max_bytes).await? else { return Ok(too_large(max_bytes)) };
            let (caller, fields) =
                (self.caller(identity, client), Fields::parse(if body.is_empty() { b"{}" } else { &body })?);
            if self.table.is_download(op) {
                return Ok(file(self.table.start_download(op, caller, fields)?.await?));
            }
            self.table.run(op, caller, fields)?
        };
        Ok(json(&self.see_through(work).await))
    }

    fn bearer(&self, headers: &HeaderMap) -> Result<Identity> {
        let authorization = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        match authorization.and_then(|value| value.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                self.tokens.verify(token.trim())
            }
            _ => Err(Code::Unauthenticated.because("send the header `Authorization: Bearer <token>`")),
        }
    }

    fn upgrade(
        &'static self,
        request: &Request,
        client: IpAddr,
        admission: AddressAdmission,
    ) -> Result<(Response, Entrance)> {
        self.charge(None, client)?;
        let is_full =
            || Code::Unavailable.because("this node holds as many sockets as it may").retry_after(5);
        let admissions =
            (admission, self.census.web_sockets.admit((), self.limits.max_sockets).ok_or_else(is_full)?);
        let mut response = create_response_with_body(request, Body::default)
            .map_err(|cause| Error::bad_request(format!("not a WebSocket handshake: {cause}")))?;
        // A client that offers subprotocols fails the handshake unless one comes back.
        let offered =
            request.headers().get(header::SEC_WEBSOCKET_PROTOCOL).and_then(|list| list.to_str().ok());
        if let Some(first) = offered.and_then(|list| list.split(',').next()?.trim().parse().ok()) {
            response.headers_mut().insert(header::SEC_WEBSOCKET_PROTOCOL, first);
        }
        Ok((response, Entrance { client, admissions }))
    }
}
