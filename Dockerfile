# Serves the index that is mounted at /index; see docs/serving.md.

FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package tfidf-cli

FROM debian:bookworm-slim
COPY --from=build /source/target/release/tfidf /usr/local/bin/tfidf
# A numeric user lets an orchestrator verify that it is not root.
USER 10001:10001
EXPOSE 8080
ENTRYPOINT ["tfidf", "serve", "/index", "--listen", "0.0.0.0:8080"]
# Arguments to `docker run` replace these. Without a token file or --public the server exits.
CMD ["--token-file", "/run/secrets/tfidf-token"]
