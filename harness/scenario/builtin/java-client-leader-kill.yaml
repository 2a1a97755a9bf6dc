version: 1
name: java-client-leader-kill
description: The leader is killed while Kafka's own Java producer writes to it.
workload:
  kind: java
  acks: all
steps:
  - fault: kill
    target: leader
  - wait: {new-leader: true}
  - wait: {acked: 200}
  - heal: all
