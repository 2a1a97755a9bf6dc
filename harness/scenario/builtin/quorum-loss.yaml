version: 1
name: quorum-loss
description: Two of three controllers are killed. Writes go on, but no topic can be created.
fixed: [cluster]
cluster:
  controllers: 3
steps:
  - fault: quorum-loss
  - assert: {can-create-topic: false}
  - wait: {acked: 200}
  - heal: all
  - wait: {can-create-topic: true}
