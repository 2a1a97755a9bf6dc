version: 1
name: small-site
cluster: {brokers: 1, combined: true}
topic: {partitions: 1}
workload: {rate: 80, producers: 1}
allow: [duplicate]
site:
  move-after: 1s
  mirror:
    config:
      emit.checkpoints.interval.seconds: 1
      sync.group.offsets.enabled: true
      sync.group.offsets.interval.seconds: 1
      offset.lag.max: 0
      offset.storage.partitions: 1
      status.storage.partitions: 1
  steps: [{step: cut-link, for: 2s}]
