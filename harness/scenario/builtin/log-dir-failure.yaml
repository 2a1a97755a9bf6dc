version: 1
name: log-dir-failure
description: One of the leader's two disks fails, and the broker goes on with the other.
fixed: [cluster.log-dirs, topic.replication]
cluster:
  log-dirs: 2
topic:
  partitions: 6
steps:
  - fault: move-replica # The first log directory holds the metadata log too, and a broker exits without that.
    target: leader
    log-dir: 2
  - fault: disk-error
    target: move-replica
    log-dir: 2
  - wait: {new-leader: true}
  - wait: {acked: 100}
  - assert: {up: move-replica}
  - heal: all
  - wait: {healthy: true, acked: 100}
  - fault: wipe # This is the replacement of that disk.
    target: move-replica
    log-dir: 2
    new-disk: true
  - wait: {out-of-isr: move-replica}
  - heal: all
