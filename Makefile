VERSION ?= $(shell git describe --tags --dirty --match 'v*' 2>/dev/null || echo v0.0.0-g$$(git rev-parse --short HEAD))
PREFIX ?= $(HOME)/.local
ARCH ?= amd64 arm64 ppc64le s390x
MODULE = github.com/infranodes/oc-infra
CONTROLLER_GEN = go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0
GOVULNCHECK = go run golang.org/x/vuln/cmd/govulncheck@v1.11.0

# Build and test a static binary, like the released one. It also links faster: with cgo, kustomize imports package
# plugin, which keeps the linker from dropping unused methods.
export CGO_ENABLED ?= 0

# The tests allocate a lot and keep little, so fewer garbage collections save CPU time.
TEST_ENV = GOGC=400

# The packages that start goroutines, the tests of the confirmation prompt, and one lab test each for apply and the operator.
RACE_PACKAGES = apply fleet inspect operator report source/dump source/live
RACE_CLI_TESTS = TestOnlyYes|TestInterrupt
RACE_LAB_TESTS = TestHalfDoneByHand|TestCredentialsStayInTheCluster

.PHONY: help build install demo test test-unit test-lab test-race test-kill test-savings test-differential lint generate verify bench
.PHONY: dist release test-release image bundle push vulncheck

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

# The lab's tests spend much of their time waiting, so the unit tests run beside them.
test: ## Run the test suite
	$(MAKE) --no-print-directory -j2 test-unit test-lab

test-unit: ## Run the tests that need no API server
	$(TEST_ENV) go test -timeout 30m ./...
	$(TEST_ENV) go -C hack/release test -count=1 ./...

# The two longest packages are named first, so that they start first.
test-lab: ## Run the tests against the lab
	go -C lab/argocd tool -n argocd >/dev/null
	$(TEST_ENV) go -C lab test -count=1 -timeout 1h -parallel 3 ./e2e ./operator ./...

# The lab's tests run oc-infra as a separate program, so there only that program is built with the race detector.
test-race: ## Run the code that starts goroutines under the race detector (needs a C compiler)
	$(TEST_ENV) CGO_ENABLED=1 go test -race -timeout 30m $(addprefix ./internal/,$(RACE_PACKAGES))
	$(TEST_ENV) CGO_ENABLED=1 go test -race -timeout 30m ./internal/cli -run '$(RACE_CLI_TESTS)'
	$(TEST_ENV) OC_INFRA_LAB_RACE=1 go -C lab test -count=1 -timeout 30m ./e2e ./operator -run '$(RACE_LAB_TESTS)'

test-kill: ## Kill apply and revert after each of their writes in turn
	$(TEST_ENV) go -C lab test -count=1 -timeout 2h ./e2e -run TestKill -kill-each

test-savings: ## Carry out the actions of savings on 200 seeded clusters
	$(TEST_ENV) go -C lab test -count=1 -timeout 1h -parallel 3 -v ./e2e -run TestSavingsOfSeededClusters -savings-clusters 200

test-differential: ## Compare the forecast with the real scheduler on 10,000 random cases
	$(TEST_ENV) go -C lab test -count=1 -timeout 2h -v ./differential -cases 10000

# The linter's cache holds absolute paths, so it reports false errors from another checkout of the same code.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/.lint-cache
lint: ## Run golangci-lint on each module
	golangci-lint run ./...
	cd lab && golangci-lint run ./...
	cd lab/argocd && golangci-lint run ./...
	cd hack/release && golangci-lint run ./...

generate: ## Write the generated code, the CRD, the sample cluster, the roles and the docs
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd
	go run ./hack/samplecluster examples/cluster examples/hosted
	go test ./internal/component -run TestCatalog -update
	go test ./config -update
	go test ./internal/fleet -run Auditor -update
	go test ./internal/cli -run TestRulesPage -update
	go test ./hack/manual -run 'Page|TestOfflineCommands' -update

verify: ## Check that generated files and go.mod are current
	@before=$$(git status --porcelain; git diff) && $(MAKE) --no-print-directory generate && \
		{ [ "$$before" = "$$(git status --porcelain; git diff)" ] || { git status --short; echo "run make generate" >&2; exit 1; }; }
	go mod tidy -diff
	go -C hack/release mod tidy -diff

bench: ## Measure speed and memory on generated clusters
	go run ./hack/bench

vulncheck: ## Look for known vulnerabilities in the product's dependencies (needs the network)
	$(GOVULNCHECK) ./cmd/oc-infra

# GoReleaser has no flag that limits a release to some platforms, so PLATFORMS replaces the list in its configuration.
dist: ## Build the archives, packages, SBOMs and krew manifest into dist/ (needs goreleaser and syft)
	sed '$(if $(PLATFORMS),s|targets: .*|targets: [$(subst /,_,$(PLATFORMS))]|)' .goreleaser.yaml | \
		VERSION="$(VERSION)" goreleaser release --snapshot --clean --config -

test-release: ## Check that the deb, an archive and go install give the same plan (needs goreleaser, syft and dpkg-deb)
	go -C hack/release test -count=1 -timeout 30m -v -run TestDistribution -dist

release: ## Publish the tag that is checked out: the images to IMAGE, and the rest to GitHub
	git describe --tags --exact-match --match 'v*' && git diff --quiet HEAD
	$(MAKE) --no-print-directory push
	cp dist/olm/catalogsource.yaml bin/
	goreleaser release --clean

image: bin/release $(ARCH:%=bin/linux/%) ## Build the operator's image for each ARCH as dist/oc-infra-image.tar
	$< -version "$(VERSION)" $(filter-out $<,$^)

bundle push: bin/release $(ARCH:%=bin/linux/%)
	$< -version "$(VERSION)" -image "$(IMAGE)" $(if $(filter push,$@),-push) \
		-catalog-base "$(CATALOG_BASE)" -download-url "$(DOWNLOAD_URL)" $(filter-out $<,$^)
bundle: ## Also write the OLM bundle and the catalog for IMAGE into dist/
push: ## Push the image to IMAGE, with its OLM bundle and catalog

# This is checked before the long builds.
ifneq ($(filter bundle push release,$(MAKECMDGOALS)),)
$(if $(IMAGE),,$(error set IMAGE, as in IMAGE=registry.example.com/tools/oc-infra:v1))
endif

# Go knows what is out of date, so these always run.
.PHONY: FORCE
bin/release: FORCE
	go -C hack/release build -o ../../$@ .

bin/linux/%: FORCE
	CGO_ENABLED=0 GOOS=linux GOARCH=$* go build -trimpath -ldflags "-s -w -X $(MODULE)/internal/cli.release=$(VERSION)" -o $@ ./cmd/oc-infra
