version: 1
name: kafka-14402
description: A delayed write arrives after its transaction was aborted, and opens one that nobody will end (KAFKA-14402, KIP-890).
workload: {kind: transaction, producers: 1, give-up: 1s, request-timeout: 10s, transaction-timeout: 3s}
steps:
  - {fault: hold-request, request: produce, client: waits}
  - wait: {acked: 20} # By now the producer has aborted, and goes on under a new ID.
  - heal: all
