VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
STAMP = -X github.com/landfall/landfall/internal/run.version=$(VERSION)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
# Landfall loads no Go plugins, and leaving their support out halves the binary and its link time.
TAGS = kustomize_disable_go_plugin_support
PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: build run components test lint test-kind parity bench soak dist clean

build:
	go build -tags $(TAGS) -ldflags '-s -w $(STAMP)' -o bin/landfall ./cmd/landfall

run: build
	bin/landfall test suites/scheduling

# Tests take them ready-made, so that their builds show progress and count against no timeout.
components: build
	bin/landfall components install

test: components
	go test -tags $(TAGS) -ldflags '-s -w' -timeout 30m ./...

lint:
	$(GOLANGCI_LINT) run --timeout 30m ./...
	go vet -tags $(TAGS),kind ./...

test-kind: components
	hack/kind/run go test -tags $(TAGS),kind -timeout 60m ./clusters/kind

parity: components
	hack/kind/run go run -tags $(TAGS) ./hack/parity bin/landfall suites

bench: components
	hack/bench/run $(ARGS)

soak: components
	go test -tags $(TAGS) -v -count=1 -timeout 90m ./test/trust -soak $(ARGS)

dist: $(PLATFORMS:%=dist-%)

dist-%:
	mkdir -p dist/landfall-$*
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build -trimpath -tags $(TAGS) -ldflags '-s -w $(STAMP)' -o dist/landfall-$*/landfall ./cmd/landfall
	cp -R LICENSE README.md CHANGELOG.md docs schema dist/landfall-$*
	tar -czf dist/landfall-$(VERSION)-$*.tar.gz -C dist landfall-$*
	rm -r dist/landfall-$*

clean:
	rm -rf bin dist
