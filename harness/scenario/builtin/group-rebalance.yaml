version: 1
name: group-rebalance
description: Members leave, crash and join, and the coordinator is killed, under both group protocols.
fixed: [workload.protocol]
cluster:
  config:
    offsets.topic.num.partitions: 1 # This gives both groups the same coordinator.
topic:
  partitions: 6
workload:
  kind: group
  members: 3
  rate: 300
cases:
  - name: classic
    workload: {protocol: classic}
  - name: consumer # This is the protocol of KIP-848.
    needs-kafka: "4.0"
    workload: {protocol: consumer}
steps:
  - fault: member-leave
  - wait: {processed: 200}
  - heal: all
  - wait: {processed: 200}
  - fault: member-crash
    for: 4s # This is longer than the member's session.
  - fault: kill
    target: group-coordinator
    for: 4s
