version: 1
name: group-rebalance
description: Members leave, crash and join, and the coordinator is killed, under both group protocols.
fixed: [workload.protocol]
cluster:
  config:
    offsets.topic.num.partitions: 1 # so that both groups have one coordinator
topic:
  partitions: 6
workload:
  kind: group
  members: 3
  rate: 300
cases:
  - name: classic
    workload: {protocol: classic}
  - name: consumer # KIP-848
    needs-kafka: "4.0"
    workload: {protocol: consumer}
steps:
  - fault: member-leave
  - wait: {processed: 200}
  - heal: all
  - wait: {processed: 200}
  - fault: member-crash
    for: 4s # longer than its session
  - fault: kill
    target: group-coordinator
    for: 4s
