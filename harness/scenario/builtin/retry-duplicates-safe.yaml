version: 1
name: retry-duplicates-safe
description: With idempotence, the broker recognises the retry.
workload:
  acks: all
  idempotence: true
steps:
  - fault: drop-reply
    request: produce
  - wait: {acked: 100}
