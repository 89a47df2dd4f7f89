VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
STAMP = -X github.com/landfall/landfall/internal/run.version=$(VERSION)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
# Landfall loads no Go plugins, and leaving their support out halves the binary and its link time.
TAGS = kustomize_disable_go_plugin_support
PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
# Their tests start clusters or a browser.
SLOW_PACKAGES = cmd/landfall|harness|e2e|matchers|specs|suites|trust|apiserver|reports|importer|kyvernotest|run
# One scenario each of scheduling, Karmada and Kyverno.
ONE_OF_EACH = required-anti-affinity-leaves-the-sixth-waiting|policy-selects-by-name|admitted-deployment-gets-no-pods

.PHONY: build run components test race lint test-kind parity conformance bench soak dist bundle clean

build:
	go build -tags $(TAGS) -ldflags '-s -w $(STAMP)' -o bin/landfall ./cmd/landfall

run: build
	bin/landfall test suites/scheduling

# Tests take them ready-made, so that their builds show progress and count against no timeout.
components: build
	bin/landfall components install

test: components
	go test -tags $(TAGS) -ldflags '-s -w' -timeout 30m ./...

# The tests that start no cluster, and then one scenario of each suite.
race: components
	go test -race -gcflags=all=-dwarf=false -tags $(TAGS) $$(go list ./... | grep -Ev '/($(SLOW_PACKAGES))$$')
	go build -race -gcflags=all=-dwarf=false -tags $(TAGS) -o bin/landfall-race ./cmd/landfall
	GORACE=halt_on_error=1 bin/landfall-race test suites --run '$(ONE_OF_EACH)'

lint:
	$(GOLANGCI_LINT) run --timeout 30m ./...
	go vet -tags $(TAGS),kind ./...

test-kind: components
	hack/kind/run go test -tags $(TAGS),kind -timeout 60m ./clusters/kind

parity: components
	hack/kind/run go run -tags $(TAGS) ./hack/parity bin/landfall suites

conformance: components
	LANDFALL_KIND_OFFLINE=1 hack/kind/run go test -tags $(TAGS),kind -v -count=1 -timeout 4h ./test/trust -run TestConformance $(ARGS)

bench: components
	hack/bench/run $(ARGS)

soak: components
	go test -tags $(TAGS) -v -count=1 -timeout 180m ./test/trust -soak $(ARGS)

dist: $(PLATFORMS:%=dist-%)

dist-%:
	mkdir -p dist/landfall-$*
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build -trimpath -tags $(TAGS) -ldflags '-s -w $(STAMP)' -o dist/landfall-$*/landfall ./cmd/landfall
	cp -R LICENSE README.md CHANGELOG.md docs schema dist/landfall-$*
	tar -czf dist/landfall-$(VERSION)-$*.tar.gz -C dist landfall-$*
	rm -r dist/landfall-$*

bundle: components
	hack/release/bundle $(VERSION) '$(ONE_OF_EACH)'

clean:
	rm -rf bin dist
