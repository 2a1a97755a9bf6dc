version: 1
name: kafka-15653
description: Two request threads share one pool of buffers, so a broker rejects valid transactional writes (KAFKA-15653).
fixed: [cluster, cluster.config.num.io.threads, topic.replication, topic.min-isr, workload.compression]
cluster:
  brokers: 1
  config: {num.io.threads: 4}
topic: {partitions: 4, replication: 1}
workload: {kind: transaction, producers: 8, transaction-size: 1, size: 1000, compression: gzip}
steps:
  - {fault: failpoint, at: decompress, do: stall, by: 10ms, for: 5s}
  - assert: {no-error: UNKNOWN_SERVER_ERROR}
