version: "2"
run:
  timeout: 10m
  build-tags: [nightly]
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # A failed write to a terminal or close of a connection leaves nothing to do. Files that we write check Close.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (net.Conn).Close, (net.Listener).Close]
    depguard:
      # The rooms of docs/architecture.md. Tests may import what they like.
      rules:
        leaves:
          list-mode: lax
          files: ["**/history/*.go", "**/internal/wire/*.go", "**/internal/host/*.go", "**/internal/text/*.go", "**/internal/kafkawire/*.go", "!$test"]
          deny: &ours [{pkg: github.com/ackproof/ackproof, desc: see the table in docs/architecture.md}]
          allow: [github.com/ackproof/ackproof/internal/clock, github.com/ackproof/ackproof/internal/atomicfile]
        kafkaconf:
          list-mode: lax
          files: ["**/internal/kafkaconf/*.go", "!$test"]
          deny: *ours
          allow: [github.com/ackproof/ackproof/internal/text]
        checker:
          list-mode: lax
          files: ["**/checker/**", "!$test"]
          deny: *ours
          allow: [github.com/ackproof/ackproof/history, github.com/ackproof/ackproof/checker, github.com/ackproof/ackproof/internal/known, github.com/ackproof/ackproof/internal/text]
        reports:
          list-mode: lax
          files: ["**/reports/**", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/checker
            - github.com/ackproof/ackproof/reports
            - github.com/ackproof/ackproof/internal/known
            - github.com/ackproof/ackproof/internal/atomicfile
            - github.com/ackproof/ackproof/internal/text
        workloads:
          list-mode: lax
          files: ["**/workloads/**", "!$test"]
          deny: *ours
          allow: [github.com/ackproof/ackproof/history, github.com/ackproof/ackproof/internal/kafkawire, github.com/ackproof/ackproof/internal/clock]
        broker:
          list-mode: lax
          files: ["**/broker/**", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/broker
            - github.com/ackproof/ackproof/internal/wire
            - github.com/ackproof/ackproof/internal/host
            - github.com/ackproof/ackproof/internal/proc
            - github.com/ackproof/ackproof/internal/clock
            - github.com/ackproof/ackproof/internal/text
        nemesis:
          list-mode: lax
          files: ["**/nemesis/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/broker
            - github.com/ackproof/ackproof/internal/wire
            - github.com/ackproof/ackproof/internal/kafkawire
        kernel:
          list-mode: lax
          files: ["**/nemesis/kernel/**", "!$test"]
          deny: *ours
          allow: [github.com/ackproof/ackproof/internal/wire]
        agent:
          list-mode: lax
          files: ["**/internal/agent/*.go", "!$test"]
          deny: *ours
          allow: [github.com/ackproof/ackproof/internal/wire, github.com/ackproof/ackproof/internal/proc, github.com/ackproof/ackproof/nemesis/kernel]
        scenario:
          list-mode: lax
          files: ["**/harness/scenario/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/checker
            - github.com/ackproof/ackproof/broker
            - github.com/ackproof/ackproof/nemesis
            - github.com/ackproof/ackproof/workloads
            - github.com/ackproof/ackproof/internal/kafkaconf
            - github.com/ackproof/ackproof/internal/text
        lint:
          list-mode: lax
          files: ["**/internal/lint/*.go", "!$test"]
          deny: *ours
          allow: [github.com/ackproof/ackproof/internal/kafkaconf, github.com/ackproof/ackproof/internal/clientauth, github.com/ackproof/ackproof/internal/text]
        clientauth:
          list-mode: lax
          files: ["**/internal/clientauth/*.go", "!$test"]
          deny: *ours
          allow: [github.com/ackproof/ackproof/internal/kafkaconf, github.com/ackproof/ackproof/internal/text]
        harness:
          list-mode: lax
          files: ["**/harness/*.go", "!$test"]
          deny: [{pkg: github.com/ackproof/ackproof/harness/suite, desc: one run knows nothing of suites}]
formatters:
  enable: [gofmt, goimports]
