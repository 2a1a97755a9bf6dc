version: "2"
run:
  timeout: 10m
  build-tags: [nightly]
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - lll
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      # A failed write to a terminal or close of a connection leaves nothing to do. Files that we write check Close.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (net.Conn).Close, (net.Listener).Close]
    lll:
      line-length: 120
      tab-width: 4
    depguard:
      # These rules keep the imports running one way, as docs/architecture.md describes. Tests may import any package.
      rules:
        helpers:
          list-mode: lax
          files: ["**/internal/{atomicfile,clock,durability,host,kafkaversion,kafkawire,outdir,proc,reason,text,wire,workloadkind}/*.go", "!$test"]
          deny: &ours [{pkg: github.com/ackproof/ackproof, desc: see the table in docs/architecture.md}]
          allow:
            - github.com/ackproof/ackproof/internal/clock
            - github.com/ackproof/ackproof/internal/proc
            - github.com/ackproof/ackproof/internal/text
        history:
          list-mode: lax
          files: ["**/history/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/internal/atomicfile
            - github.com/ackproof/ackproof/internal/reason
            - github.com/ackproof/ackproof/internal/text
        judging:
          list-mode: lax
          files: ["**/checker/**", "**/internal/{feature,judge,known}/**", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/checker
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/internal/durability
            - github.com/ackproof/ackproof/internal/feature
            - github.com/ackproof/ackproof/internal/judge
            - github.com/ackproof/ackproof/internal/kafkaversion
            - github.com/ackproof/ackproof/internal/known
            - github.com/ackproof/ackproof/internal/reason
            - github.com/ackproof/ackproof/internal/text
            - github.com/ackproof/ackproof/internal/workloadkind
        reports:
          list-mode: lax
          files: ["**/reports/**", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/checker
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/internal/atomicfile
            - github.com/ackproof/ackproof/internal/feature
            - github.com/ackproof/ackproof/internal/judge
            - github.com/ackproof/ackproof/internal/known
            - github.com/ackproof/ackproof/internal/reason
            - github.com/ackproof/ackproof/internal/text
            - github.com/ackproof/ackproof/internal/workloadkind
            - github.com/ackproof/ackproof/reports
        workloads:
          list-mode: lax
          files: ["**/workloads/**", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/internal/app
            - github.com/ackproof/ackproof/internal/backend
            - github.com/ackproof/ackproof/internal/capture
            - github.com/ackproof/ackproof/internal/clock
            - github.com/ackproof/ackproof/internal/host
            - github.com/ackproof/ackproof/internal/kafkawire
            - github.com/ackproof/ackproof/internal/reason
            - github.com/ackproof/ackproof/internal/reconcile
            - github.com/ackproof/ackproof/internal/workloadkind
        application:
          list-mode: lax
          files: ["**/internal/{app,capture,forward,reconcile,security}/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/internal/capture
            - github.com/ackproof/ackproof/internal/clock
            - github.com/ackproof/ackproof/internal/kafkawire
            - github.com/ackproof/ackproof/internal/reason
            - github.com/ackproof/ackproof/internal/text
        broker:
          list-mode: lax
          files: ["**/broker/**", "**/internal/backend/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/broker
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/internal/backend
            - github.com/ackproof/ackproof/internal/clock
            - github.com/ackproof/ackproof/internal/failpoint
            - github.com/ackproof/ackproof/internal/forward
            - github.com/ackproof/ackproof/internal/host
            - github.com/ackproof/ackproof/internal/kafkaversion
            - github.com/ackproof/ackproof/internal/kafkawire
            - github.com/ackproof/ackproof/internal/proc
            - github.com/ackproof/ackproof/internal/rootfs
            - github.com/ackproof/ackproof/internal/security
            - github.com/ackproof/ackproof/internal/text
            - github.com/ackproof/ackproof/internal/wire
        nemesis:
          list-mode: lax
          files: ["**/nemesis/*.go", "**/internal/trait/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/broker
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/internal/app
            - github.com/ackproof/ackproof/internal/backend
            - github.com/ackproof/ackproof/internal/clock
            - github.com/ackproof/ackproof/internal/failpoint
            - github.com/ackproof/ackproof/internal/kafkawire
            - github.com/ackproof/ackproof/internal/security
            - github.com/ackproof/ackproof/internal/text
            - github.com/ackproof/ackproof/internal/trait
            - github.com/ackproof/ackproof/internal/wire
        agent:
          list-mode: lax
          files: ["**/nemesis/kernel/**", "**/internal/agent/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/internal/proc
            - github.com/ackproof/ackproof/internal/wire
            - github.com/ackproof/ackproof/nemesis/kernel
        config:
          list-mode: lax
          files: ["**/internal/{clientauth,kafkaconf,lint,survey}/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/internal/atomicfile
            - github.com/ackproof/ackproof/internal/clientauth
            - github.com/ackproof/ackproof/internal/kafkaconf
            - github.com/ackproof/ackproof/internal/kafkawire
            - github.com/ackproof/ackproof/internal/survey
            - github.com/ackproof/ackproof/internal/text
        scenario:
          list-mode: lax
          files: ["**/harness/scenario/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/ackproof/ackproof/broker
            - github.com/ackproof/ackproof/checker
            - github.com/ackproof/ackproof/history
            - github.com/ackproof/ackproof/internal/app
            - github.com/ackproof/ackproof/internal/durability
            - github.com/ackproof/ackproof/internal/failpoint
            - github.com/ackproof/ackproof/internal/feature
            - github.com/ackproof/ackproof/internal/kafkaconf
            - github.com/ackproof/ackproof/internal/security
            - github.com/ackproof/ackproof/internal/site
            - github.com/ackproof/ackproof/internal/text
            - github.com/ackproof/ackproof/internal/trait
            - github.com/ackproof/ackproof/nemesis
            - github.com/ackproof/ackproof/workloads
        harness:
          list-mode: lax
          files: ["**/harness/*.go", "!$test"]
          deny: [{pkg: github.com/ackproof/ackproof/harness/suite, desc: one run knows nothing of suites}]
formatters:
  enable: [gofmt, goimports]
