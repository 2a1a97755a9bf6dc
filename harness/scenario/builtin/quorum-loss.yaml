version: 1
name: quorum-loss
description: A majority of the controllers is killed. Writes go on, but no topic can be created.
fixed: [cluster.min-size]
cluster:
  controllers: 3
steps:
  - fault: quorum-loss
  - assert: {can-create-topic: false}
  - wait: {acked: 200}
  - heal: all
  - wait: {can-create-topic: true}
