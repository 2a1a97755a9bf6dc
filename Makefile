VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PREFIX  ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
ACTIONLINT    := go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
PLATFORMS     := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# One set of flags for every target, so that they share the build cache.
export CGO_ENABLED := 0
export GOFLAGS     := -trimpath -buildvcs=false
# A checkout inside another repository must not be taken for a part of that repository's go.work.
export GOWORK      := off
GO_BUILD := go build -ldflags '-s -w -X github.com/ackproof/ackproof/internal/host.version=$(VERSION)'
# Nodes are Linux, so every other system needs Linux builds beside its own, to serve as the agent.
AGENTS := $(if $(filter linux,$(shell go env GOOS)),,amd64 arm64)

# These packages are tested without a cluster.
UNIT = $$(go list ./... | grep -v -e /e2e -e /examples)
# These run things concurrently. Their tests also take the checker and the reports through whole runs.
CONCURRENT := ./broker/... ./cmd/... ./harness ./harness/drill ./harness/internal/worker ./harness/suite \
	./history ./internal/agent ./internal/app ./internal/capture ./internal/forward ./internal/kafkawire ./internal/security ./internal/wire \
	./nemesis/... ./workloads

.PHONY: run build test test-race test-cluster test-long lint bench nightly install dist image

run: build
	@bin/ackproof run $(ARGS)

build:
	$(GO_BUILD) -o bin/ackproof ./cmd/ackproof
	@for arch in $(AGENTS); do GOOS=linux GOARCH=$$arch $(GO_BUILD) -o bin/ackproof-linux-$$arch ./cmd/ackproof || exit; done

# The tests that need no cluster, and then the main job on real Kafka. That runs alone, since a build beside it would
# starve the brokers.
test: build
	go test $(UNIT)
	go test -count=1 -v -run '^TestDemo$$' ./e2e

test-race:
	CGO_ENABLED=1 go test -race $(CONCURRENT)

# The other tests on real Kafka.
test-cluster: build
	go test -p 1 -count=1 -v -timeout 40m -skip '^TestDemo$$' ./e2e ./examples

# What is too slow for every change: the macOS build, every package under the race detector, the cluster tests on
# both runtimes, and the long cluster tests.
test-long: build
	GOOS=darwin GOARCH=arm64 go build ./...
	CGO_ENABLED=1 go test -race $(UNIT)
	go test -tags nightly -count=1 -v -timeout 240m ./e2e

lint:
	$(GOLANGCI_LINT) run
	$(ACTIONLINT) .github/workflows/*.yml docs/nightly-workflow.yml

bench: build
	go test -p 1 -run '^$$' -bench . -benchtime 1x -timeout 90m ./history ./checker ./reports ./e2e

nightly: build
	bin/ackproof run --suite all --strict $(ARGS)

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install bin/ackproof $(AGENTS:%=bin/ackproof-linux-%) '$(DESTDIR)$(PREFIX)/bin'

dist:
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do os=$${platform%/*}; arch=$${platform#*/}; \
		dir=dist/ackproof-$(VERSION)-$$os-$$arch; echo $$dir.tar.gz; \
		GOOS=$$os GOARCH=$$arch $(GO_BUILD) -o $$dir/ackproof ./cmd/ackproof; \
		cp LICENSE README.md $$dir; \
		if [ $$os != linux ]; then for agent in amd64 arm64; do \
			cp dist/ackproof-$(VERSION)-linux-$$agent/ackproof $$dir/ackproof-linux-$$agent; done; fi; \
		tar -C dist -czf $$dir.tar.gz $${dir#dist/}; \
	done
	rm -rf dist/*/
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > SHA256SUMS

# The image for deploy/kubernetes. It is made of this machine's Java, kubectl and busybox, and needs no registry.
IMAGE ?= dist/ackproof-image.tar
image: build
	mkdir -p '$(dir $(IMAGE))'
	go run ./internal/rootfs/mkimage bin/ackproof '$(IMAGE)'
