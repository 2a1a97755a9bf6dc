version: 1
name: preferred-election
description: Leadership moves away when the leader restarts, and a preferred election brings it back.
fixed: [topic.replication]
steps:
  - fault: bounce
    target: leader
  - wait: {new-leader: true}
  - wait: {healthy: true}
  - fault: elect
    type: preferred
