version: 1
name: tiered-store-outage
description: The remote store stalls and then fails, and the brokers must keep what they could not offload.
fixed: [cluster.tiered, topic.replication, topic.config.cleanup.policy]
cluster:
  tiered: true
topic:
  config: {cleanup.policy: delete}
steps:
  - wait: {acked: 1000}
  - fault: remote-stall
  - wait: {acked: 1500}
  - heal: all
  - fault: remote-error
  - wait: {acked: 1500}
  - fault: elect
    rotate: true
  - wait: {acked: 500}
  - heal: all
