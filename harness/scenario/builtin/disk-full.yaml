version: 1
name: disk-full
description: The leader's disk fills up. It shuts down, and another takes over.
steps:
  - fault: disk-full
    target: leader
  - wait: {new-leader: true}
  - wait: {acked: 100}
  - heal: all
