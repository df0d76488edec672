FROM rust:1.95-bookworm AS build
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip && rm -rf /var/lib/apt/lists/* \
    && rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN cargo build --release --locked \
    && install -D target/release/ibid /opt/ibid/ibid \
    && /opt/ibid/ibid models fetch --models-dir /opt/ibid/ibid-models \
    && chmod -R a+rX /opt/ibid

FROM debian:bookworm-slim
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --create-home ibid
COPY --from=build /opt/ibid /opt/ibid
ENV PATH=/opt/ibid:$PATH IBID_LISTEN=0.0.0.0:3000 IBID_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=60s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:3000/readyz"]
ENTRYPOINT ["ibid"]
CMD ["serve"]
