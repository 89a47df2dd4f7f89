version: "2"
run:
  build-tags: [kind, kustomize_disable_go_plugin_support]
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, unconvert, unparam]
  settings:
    misspell:
      # The typo with which the tests provoke a suggestion.
      ignore-rules: [runing]
  exclusions:
    rules:
      # Ginkgo and Gomega are meant to be read as a language.
      - linters: [revive, staticcheck]
        path: _test\.go
        text: dot.imports
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
