version: 1
name: app-pause
description: Your application, given after --, is paused while its leader fails over.
topic:
  partitions: 3
steps:
  - fault: app-pause
  - fault: kill
    target: leader
  - wait: {new-leader: true}
  - heal: app-pause
  - wait: {acked: 100}
  - heal: all
