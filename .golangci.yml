version: "2"

run:
  timeout: 30m
  build-tags: [interop, bench]

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gochecknoinits
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
    rules:
      # Kong allows a tag to be repeated, and a command may have several examples.
      - linters: [staticcheck]
        text: 'duplicate struct tag "example"'
      # The newest MCP revision deprecates roots, but servers on every revision still ask for them.
      - linters: [staticcheck]
        text: 'the roots feature is deprecated'

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
