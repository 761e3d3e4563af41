SHELL := bash
.SHELLFLAGS := -euo pipefail -c
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOLANGCI_LINT ?= golangci-lint
IMAGE ?= faultline:$(VERSION)
TOOLS := $(CURDIR)/bin/tools

.PHONY: help build demo local fail-zone recover-zone test test-all test-unit test-main test-race test-e2e test-capi record fuzz bench bench-fleet lint generate verify-generated vulncheck release release-manifests image dev.run-on-kind dev.clean

help: ## List the targets
	@grep -hE '^[a-z.-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 20

build: ## Build bin/faultline
	CGO_ENABLED=0 go build -trimpath -ldflags '-X main.version=$(VERSION)' -o bin/faultline ./cmd/faultline

demo: ## Show faultline on a local management cluster; KEEP=1 leaves it up
	@echo 'Building the local management cluster. The first build takes some minutes.'
	@go -C test build -o $(TOOLS)/demo ./demo
	@KEEP=$(KEEP) EMPTY=$(EMPTY) WORKLOAD=$(WORKLOAD) $(TOOLS)/demo

local: EMPTY := 1
local: demo ## Start a local management cluster on which you can install faultline; WORKLOAD=1 adds a real workload cluster

fail-zone: ## Make the Nodes in ZONE stop answering, on the local management cluster
	@hack/zone.sh fail '$(ZONE)'

recover-zone: ## Make them answer again
	@hack/zone.sh recover '$(ZONE)'

# The demo mostly waits for Machines, so it runs beside the unit tests.
test: ## Run the unit tests, the model, and one end-to-end pass through the main job
	$(MAKE) --jobs 2 --output-sync test-unit test-main

test-all: test test-race ## Run everything, with the extra end-to-end tests and the race detector
	CGO_ENABLED=1 FAULTLINE_TEST_RACE=1 $(MAKE) test-e2e SHORT=

test-unit: ## Run the unit tests and the model, which need no cluster
	go test $(TESTFLAGS) ./...

test-main: ## Run the demo as a test: it places, rebalances, evacuates and rolls real Machines
	go -C test test -count=1 -timeout 30m -run '^TestMakeDemo$$' $(TESTFLAGS) ./demo

# The model takes one step at a time, so its random scripts would only make this slow.
test-race: ## Run the unit tests under the race detector, which needs a C compiler
	CGO_ENABLED=1 go test -race -timeout 60m -skip 'RandomScripts|OriginalWorkers' $(TESTFLAGS) ./...

SHORT := -short
# The first package keeps two cores busy. The tests in faults and disaster run one after another and mostly wait, so the other packages
# run beside them. The tutorial comes last so that it does not slow disaster's timed evacuation.
test-e2e: ## Run the other tests on local management clusters, but for the extra ones
	go -C test test -count=1 -timeout 60m -parallel 4 $(SHORT) $(TESTFLAGS) ./e2e
	go -C test test -count=1 -timeout 60m -p 3 -parallel 4 -skip '^TestMakeDemo$$' $(SHORT) $(TESTFLAGS) ./faults ./disaster $$(go -C test list ./... | grep -vE '/(e2e|faults|disaster|demo)$$') ./demo

# These make pools, evacuate, roll through the gates and derive a class.
MAIN_TESTS := APoolChangesOnly|AnEvacuationKeepsEveryPool|OnlyTheMisplacedMember|AnUpgradeWithANewTemplate|ADerivedClassRuns|AFieldThatClusterAPILacks

test-capi: ## Run the main end-to-end tests under the managers of another Cluster API, such as CAPI=v1.13.4
	FAULTLINE_TEST_CAPI=$(or $(CAPI),v1.12.5) go -C test test -count=1 -timeout 60m -parallel 4 -run '$(MAIN_TESTS)' $(TESTFLAGS) ./e2e

record: ## Record the examples and the moves that the upgrade tests lack
	FAULTLINE_TEST_RECORD=1 go -C test test -count=1 -timeout 60m -parallel 4 -run 'Example|RecordMoves' ./e2e

fuzz: ## Fuzz each target for FUZZTIME
	grep -roE --include='*_test.go' '^func Fuzz\w+' handlers internal | while IFS=': ' read -r file _ name; do \
	  go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(or $(FUZZTIME),1m) -fuzzminimizetime 20x ./$$(dirname $$file); done

bench-fleet: ## Measure memory and writes with 1,000 Clusters in a real API server
	go -C test test -run '^$$' -bench . -benchtime 1x -timeout 60m ./fleet

bench: ## Run the benchmarks
	go test -run '^$$' -bench . -benchmem -p 1 $(BENCHFLAGS) ./...

lint: ## Run go vet on the product and golangci-lint, which includes it, on every module; check the scripts and the workflows
	go vet ./...
	for module in . test hack/tools; do (cd $$module; $(GOLANGCI_LINT) run ./...); done
	shellcheck .ci/run hack/*.sh
	actionlint
	sed -n '/^name: plan$$/,/^```$$/p' docs/plan.md | sed '$$d' | actionlint -

generate: ## Generate the variable's schema, the RBAC rules and the manual's tables from the code
	go -C hack/tools build -o $(TOOLS)/ ./schemagen sigs.k8s.io/controller-tools/cmd/controller-gen
	$(TOOLS)/schemagen > bin/schema.json
	cp bin/schema.json pkg/api/zz_generated.placement.json
	go run ./hack/tables
	go test -vet=off ./cmd/faultline -run ThePageOfCommands -update
	$(TOOLS)/controller-gen rbac:roleName=faultline paths='{./cmd/...,./handlers/...,./internal/kube/...}' output:rbac:dir=deploy/charts/faultline/generated

vulncheck: ## Look for known vulnerabilities in what the program calls; this reads Go's online database
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./cmd/...

release: ## Build all that a release has into dist/, and publish nothing; this needs goreleaser and syft
	goreleaser release --snapshot --clean

release-manifests: ## Make clusterctl's provider files from the chart; OUT and HELMFLAGS adapt them
	hack/release-manifests.sh "$$(go -C test run ./tool helm)" $(or $(OUT),deploy/clusterctl) $(HELMFLAGS)

verify-generated: ## Fail if a generated file or a go.mod is out of date
	for module in . test hack/tools; do go -C $$module mod tidy -diff; done
	$(MAKE) generate release-manifests
	git diff --exit-code -- '*zz_generated*' docs/{commands,marks,providers,variables}.md deploy/charts/faultline/generated deploy/clusterctl

image: ## Build IMAGE for amd64 and arm64, and push it
	docker buildx build --platform linux/amd64,linux/arm64 --build-arg VERSION=$(VERSION) --tag $(IMAGE) --push .

dev.run-on-kind: ## Run faultline and the Docker example on a kind cluster
	@hack/dev-on-kind.sh up

dev.clean: ## Remove what dev.run-on-kind made
	@hack/dev-on-kind.sh clean
