version: 1
name: skipped-marker
description: A transaction commits while one of its partitions has no leader, and Kafka never writes that partition's marker (KAFKA-20734).
needs-kafka: "4.4"
fixed: [cluster, cluster.config.broker.session.timeout.ms, topic.replication, topic.min-isr]
cluster:
  config: {broker.session.timeout.ms: 3000}
topic:
  partitions: 2
  replication: 1
workload:
  kind: transaction
  producers: 1
  transaction-size: 2
  abort-every: 2 # The transaction after a commit is then one that aborts.
expect: [lost-write, torn-transaction]
steps:
  - fault: hold-request # The client sends the commit again a second later.
    request: commit
    client: waits
  - fault: kill # A kill loses no data.
    target: leader
  - sleep: 6s # The leader's session expires, and the coordinator acts on that.
  - heal: kill
  - wait: {healthy: true, acked: 20}
