# The context is the top of the repository: docker build -f deploy/container/Dockerfile .
FROM golang:1.27-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN go build -trimpath -ldflags "-X main.release=$VERSION" -o /perfbot ./cmd/perfbot

# perfbot builds what it watches, so Go, gcc and git stay. The NVIDIA runtime
# brings the driver's libraries. Add here whatever else your suites build with.
FROM golang:1.27-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends cmake ninja-build python3-dev python3-pip python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/perfbot perfbot
COPY --from=build /perfbot /usr/local/bin/perfbot
USER perfbot
WORKDIR /var/lib/perfbot
ENV GOPATH=/var/lib/perfbot/go \
    CREDENTIALS_DIRECTORY=/etc/perfbot/secrets \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
VOLUME /var/lib/perfbot
ENTRYPOINT ["perfbot", "--config", "/etc/perfbot/perfbot.toml"]
CMD ["serve"]
