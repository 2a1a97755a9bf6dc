version: 1
name: tiered-leader-kill
description: The leader is killed while it copies a segment to the remote store.
fixed: [cluster.tiered, topic.replication, topic.config.cleanup.policy]
cluster:
  tiered: true
topic:
  config: {cleanup.policy: delete}
steps:
  - wait: {acked: 1500}
  - fault: remote-stall # This step ends when a copy has begun, and is held.
  - fault: kill
    target: leader
  - heal: remote-stall
  - wait: {new-leader: true}
  - wait: {acked: 1500}
  - heal: all
