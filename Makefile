VERSION ?= $(shell git describe --tags --dirty --match 'v*' 2>/dev/null || echo v0.0.0-$$(git rev-parse --short HEAD))
PREFIX ?= $(HOME)/.local
ARCH ?= $(shell go env GOARCH)
MODULE = github.com/infranodes/oc-infra
CONTROLLER_GEN = go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0

# Build and test what is released: a static binary. It also links faster, since with cgo kustomize's import of package
# plugin keeps the linker from dropping unused methods.
export CGO_ENABLED ?= 0

.PHONY: help build install demo test test-unit test-lab test-kill test-differential lint generate verify bench dist image

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 20

build: ## Build bin/oc-infra
	go build -o bin/oc-infra ./cmd/oc-infra

install: build ## Install the plugin for oc and kubectl into PREFIX/bin
	install -d "$(PREFIX)/bin"
	install bin/oc-infra "$(PREFIX)/bin/"
	for name in kubectl-infra kubectl_complete-infra oc_complete-infra; do ln -sf oc-infra "$(PREFIX)/bin/$$name"; done

demo: build ## Plan and apply the sample cluster in the lab
	go -C lab build -o ../bin/lab ./cmd/lab
	hack/demo.sh

test: test-unit test-lab ## Run the test suite

test-unit: ## Run the tests that need no API server
	go test ./...

test-lab: ## Run the tests against the lab
	go -C lab/argocd tool -n argocd >/dev/null
	go -C lab test -count=1 -timeout 30m ./...

test-kill: ## Kill apply and revert after each of their writes in turn
	go -C lab test -count=1 -timeout 2h ./e2e -run TestKill -kill-each

test-differential: ## Put 10,000 random cases to the forecast and the real scheduler
	go -C lab test -count=1 -timeout 2h -v ./differential -cases 10000

lint: ## Run golangci-lint on the product, the lab and its Argo CD
	golangci-lint run ./...
	cd lab && golangci-lint run ./...
	cd lab/argocd && golangci-lint run ./...

generate: ## Write the generated code, the CRD and the sample cluster
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd
	go run ./hack/samplecluster examples/cluster

verify: ## Check that generated files and go.mod are current
	@before=$$(git status --porcelain; git diff) && $(MAKE) --no-print-directory generate && \
		{ [ "$$before" = "$$(git status --porcelain; git diff)" ] || { git status --short; echo "run make generate" >&2; exit 1; }; }
	go mod tidy -diff

bench: ## Measure speed and memory on generated clusters
	go run ./hack/bench

image: ## Build the operator's image as dist/oc-infra-image.tar
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -ldflags "-s -w -X $(MODULE)/internal/cli.release=$(VERSION)" -o bin/oc-infra-linux ./cmd/oc-infra
	go run ./hack/image -binary bin/oc-infra-linux -out dist/oc-infra-image.tar

dist: ## Build the release archives into dist/
	go run ./hack/dist -version "$(VERSION)" -out dist $(if $(PLATFORMS),-platforms "$(PLATFORMS)")
