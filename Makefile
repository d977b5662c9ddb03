GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# The prompt reaches the shell as a variable, so that nothing in it is run.
unexport PROMPT
export ORKAS_PROMPT := $(value PROMPT)

PREFIX ?= $(HOME)/.local

.PHONY: run build install dist torture test-interop test test-race test-live test-browser lint lint-page page bench bench-page catalogue

# With PROMPT="..." this runs one turn in this folder; without, it opens the page.
run: build
	@bin/orkas $${ORKAS_PROMPT:+run -- "$$ORKAS_PROMPT"}

build:
	CGO_ENABLED=0 go build -trimpath -o bin/orkas ./cmd/orkas

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install bin/orkas "$(DESTDIR)$(PREFIX)/bin/orkas"

# PLATFORMS="linux/amd64 darwin/arm64" builds only those.
dist:
	go run ./scripts/dist $(PLATFORMS)

test:
	CGO_ENABLED=0 go test ./...

test-race:
	go test -race -timeout 30m ./...

torture:
	scripts/torture

# Installs other people's servers and agents from npm, and works with them.
test-interop:
	CGO_ENABLED=0 go test -tags interop -run Interop -count 1 -timeout 30m -v ./...

# Uses the model that ORKAS_MODEL names.
test-live:
	CGO_ENABLED=0 go test -tags live -run '^TestLive' -count 1 -timeout 30m -v ./cmd/orkas

# Needs Node.js, and chromium on PATH or in CHROMIUM. SCREENSHOTS=/a/folder saves every screen there.
test-browser: build web/node_modules
	CGO_ENABLED=0 go test -tags browser -run InChromium -count 1 -timeout 20m -v ./internal/web

lint:
	go mod tidy -diff
	go run $(GOLANGCI_LINT) run
	GOOS=darwin go build ./...
	GOOS=windows go build ./...

lint-page: web/node_modules
	cd web && npm run check && node build.js --check

# Rebuilds the committed bundle from web/src.
page: web/node_modules
	cd web && npm run build

web/node_modules: web/package-lock.json
	cd web && npm ci --no-audit --no-fund && touch node_modules

bench-page: build web/node_modules
	CGO_ENABLED=0 go test -tags browser -run InChromium -count 1 -v ./internal/web -page-bench

bench: bench-page
	CGO_ENABLED=0 go test -p 1 -timeout 60m -run '^$$' -bench . ./...

catalogue:
	go run ./scripts/catalogue > providers/catalogue.new && mv providers/catalogue.new providers/catalogue.tsv
