version: 1
name: certificate-rotation
description: The brokers load new certificates under load, and clients and replicas must then connect again.
fixed: [cluster.security, topic.replication]
cluster:
  security: mtls
  acls: true
topic:
  partitions: 3
steps:
  - fault: rotate-certificates
  - wait: {acked: 100}
  - fault: bounce # Open connections outlive their certificates, so this forces new ones.
    target: leader
  - wait: {healthy: true, acked: 100}
