# From the repository's root: docker build -f deploy/Dockerfile -t rallycast .

FROM node:22-bookworm-slim AS pages
COPY web /source/web
RUN cd /source/web && npm ci --no-audit --no-fund && node pages/build.mjs

FROM rust:1-bookworm AS server
WORKDIR /source
COPY Cargo.toml Cargo.lock build.rs ./
COPY .cargo .cargo
COPY loadtest loadtest
COPY lua lua
COPY migrations migrations
COPY src src
COPY --from=pages /source/web/pages/dist web/pages/dist
RUN cargo build --release --locked

FROM debian:bookworm-slim
# Redis is for the private one, which runs unless RALLYCAST_REDIS_URL is set.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 rallycast \
    && install -d -o rallycast -m 700 /data
COPY --from=server /source/target/release/rallycast /usr/local/bin/
USER rallycast
ENV RALLYCAST_DATA_DIR=/data RALLYCAST_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s CMD ["curl", "-fsS", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["rallycast"]
CMD ["serve"]
