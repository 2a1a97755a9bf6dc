version: 1
name: skipped-marker-safe
description: A leader is killed during a commit. With three replicas, the partition gets a new leader and its marker.
fixed: [cluster, cluster.config.broker.session.timeout.ms, topic.replication, topic.min-isr]
cluster:
  config: {broker.session.timeout.ms: 3000}
topic:
  partitions: 2
  replication: 3
workload:
  kind: transaction
  producers: 1
  transaction-size: 2
  abort-every: 2 # The transaction after a commit is then one that aborts.
steps:
  - fault: hold-request # The client sends the commit again a second later.
    request: commit
    client: waits
  - fault: kill # A kill loses no data.
    target: leader
  - sleep: 6s # The leader's session expires, and the coordinator acts on that.
  - heal: kill
  - wait: {healthy: true, acked: 20}
