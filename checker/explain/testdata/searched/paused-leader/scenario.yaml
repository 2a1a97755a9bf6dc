version: 1
name: "shrunk"
description: "A random schedule over the group workload. Run it with --seed 3."
cluster: {brokers: 4, controllers: 3, racks: [a, b, c, a], config: {min.insync.replicas: 2}}
topic: {partitions: 3}
workload: {kind: group, rate: 300, protocol: classic, acks: 1}
kafka: 4.4.0
steps:
  - {fault: pause, name: f3, target: "leader:2", optional: true}
  - {sleep: 3.1s}
  - {sleep: 400ms}
  - {heal: all}
