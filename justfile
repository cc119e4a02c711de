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
    go vet -tags interop ./...
    golangci-lint run ./...

# Test against real MCP servers, the conformance suite, Codex and PostgreSQL. Needs Node.js 24.
interop: (_npm "interop")
    AGT_NODE_BIN={{ cache }}/interop/node_modules/.bin go test -tags interop -count 1 -timeout 30m -p 1 -run Interop ./...

# Build release archives and their checksums in dist/.
dist version=`git describe --tags --always --dirty`:
    .ci/dist {{ quote(version) }}

_npm name:
    mkdir -p {{ cache }}/{{ name }}
    cp testdata/{{ name }}/package.json {{ cache }}/{{ name }}/
    npm install --silent --no-audit --no-fund --prefix {{ cache }}/{{ name }}
