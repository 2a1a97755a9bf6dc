version: 1
name: java-client-leader-kill
description: The leader is killed under Kafka's own Java producer.
workload:
  kind: java
  acks: all
steps:
  - fault: kill
    target: leader
  - wait: {new-leader: true}
  - wait: {acked: 200}
  - heal: all
