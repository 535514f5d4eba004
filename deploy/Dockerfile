# From the repository's root: docker build -f deploy/Dockerfile -t tweetpulse:0.1.0 .
FROM rust:1.95.0-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo build --release --locked --features kafka-tls \
    && mkdir /out \
    && for name in tweetpulse tweets-ingest tweets-processor tweets-collector tweets-api; do cp "target/release/$name" /out; done

FROM debian:12.11-slim
# curl serves Compose's health checks.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl libssl3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --create-home tweetpulse
COPY --from=build /out /usr/local/bin
USER 10001:10001
WORKDIR /data
ENV TWEETPULSE_DATA_DIR=/data
CMD ["tweetpulse", "--help"]
