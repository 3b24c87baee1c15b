# A PHP image with agent-loop in it. This file has not been built; treat it as a starting point.
# From the repository's root: docker build -f examples/Dockerfile -t php-agent-loop .

FROM rust:1-bookworm AS build
COPY Cargo.toml Cargo.lock README.md /source/
COPY .cargo /source/.cargo
COPY src /source/src
RUN cargo install --locked --path /source --root /installed

FROM php:8.4-cli-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /installed/bin/agent-loop /usr/local/bin/
