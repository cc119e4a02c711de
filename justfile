# `.ci/run` installs what these recipes need, and runs the checks.

set shell := ["bash", "-euo", "pipefail", "-c"]

# Where npm packages for interop tests and benchmarks are installed.
cache := env("AGT_CACHE", env("TMPDIR", "/tmp") / "agt-cache")

# List the recipes.
default:
    @just --list --unsorted

# Build bin/agt.
build:
    CGO_ENABLED=0 go build -o bin/agt ./cmd/agt

# Run the tests that need only Go.
test:
    go test ./...

# Run them under the race detector.
race:
    GORACE=atexit_sleep_ms=0 go test -race -timeout 30m ./...

# Check formatting, types and style, in code and tests.
lint:
    unformatted=$(gofmt -l .); [ -z "$unformatted" ] || { echo "not formatted: $unformatted" >&2; exit 1; }
    go mod tidy -diff
    go build ./...
    go vet -tags interop,bench ./...
    golangci-lint run ./...

# Compare the exported Go API with that of each release.
api:
    .ci/api

# Test against real MCP servers, the conformance suite, Codex and PostgreSQL. Needs Node.js 24.
interop: (_npm "interop")
    AGT_NODE_BIN={{ cache }}/interop/node_modules/.bin go test -tags interop -count 1 -timeout 30m -p 1 -run Interop ./...

# Measure the figures in docs/performance.md, or those that match. Needs Linux, bubblewrap, Node.js 24, micromamba and git's history.
bench only=".": (_npm "bench")
    [ -x {{ cache }}/bench/tools/bin/socat ] || micromamba create -q -y -p {{ cache }}/bench/tools -c conda-forge aichat=0.30.0 ripgrep socat sqlite time
    CGO_ENABLED=0 go build -o {{ cache }}/bench/bin/agt ./cmd/agt
    CGO_ENABLED=0 go build -o {{ cache }}/bench/bin/mcptest ./testdata/mcptest/server
    [ -x {{ cache }}/bench/bin/agt-ace0a81 ] || { mkdir -p {{ cache }}/ace0a81; git archive ace0a81 | tar -x -C {{ cache }}/ace0a81; \
        CGO_ENABLED=0 go build -C {{ cache }}/ace0a81 -o {{ cache }}/bench/bin/agt-ace0a81 ./cmd/agt; }
    .ci/bench {{ cache }}/bench {{ quote(only) }}

# Build release archives and their checksums in dist/.
dist version=`git describe --tags --always --dirty`:
    .ci/dist {{ quote(version) }}

_npm name:
    mkdir -p {{ cache }}/{{ name }}
    cp testdata/{{ name }}/*.js* {{ cache }}/{{ name }}/
    npm install --silent --no-audit --no-fund --prefix {{ cache }}/{{ name }}
