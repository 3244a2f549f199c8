.PHONY: build try test lint cross soak fuzz upgrade-test dist

build:
	CGO_ENABLED=0 go build -trimpath -o perdure ./cmd/perdure

# One real agent turn with no key, on a small model that is downloaded once.
try: build
	sh scripts/install-server.sh
	./perdure run --model local:default "Read the file examples/notes.txt and tell me the code word."

test:
	go test ./...

lint:
	go vet -tags cluster,realmodel,upgrade ./...
	golangci-lint run ./...

# Builds and vets for the other systems. Nothing runs these builds, so they are made in the cheapest way.
cross:
	for os in darwin windows; do \
		export GOOS=$$os CGO_ENABLED=0; \
		go build -gcflags='all=-l -c=1 -dwarf=false' -o /dev/null ./cmd/perdure || exit; \
		go vet -gcflags='all=-l -c=1 -dwarf=false' ./... || exit; \
	done

# 100,000 simulated schedules, the planted bugs, and 1,000 real kills.
soak:
	SOAK=1 go test -count=1 -timeout 3h ./internal/test/soak ./internal/session/checkpoint ./internal/base/snapshot
	SOAK=1 go test -count=1 -timeout 1h -v -run 'TestRandomKills|TestTheTraceShows' ./internal/test/clitest

# Every fuzz target for FUZZTIME each, or those whose package or name matches the pattern FUZZ.
FUZZTIME ?= 2m
fuzz:
	sh scripts/fuzz.sh '$(FUZZTIME)' '$(FUZZ)'

# The first release's binary beside this build. It is built from the repository's history, unless PERDURE_RELEASE names one.
PERDURE_RELEASE ?= $(CURDIR)/.tools/release/perdure
upgrade-test: $(PERDURE_RELEASE)
	CI=true PERDURE_RELEASE='$(PERDURE_RELEASE)' go test -tags upgrade -count 1 -run Upgrade ./internal/test/compat

$(CURDIR)/.tools/release/perdure:
	mkdir -p .tools/release/source
	git archive 14aafdc | tar -x -C .tools/release/source
	go build -C .tools/release/source -buildvcs=false -o ../perdure ./cmd/perdure
	rm -rf .tools/release/source

dist:
	sh scripts/dist.sh

include cluster.mk bench.mk
