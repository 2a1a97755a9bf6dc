package checker

import (
	"cmp"

	"github.com/ackproof/ackproof/history"
)

// acksOf returns a producer's own acks setting if that was recorded, and otherwise the workload's.
func (x *index) acksOf(client int64) string {
	described := x.history.Clients[client]
	if described.Harness {
		return cmp.Or(described.Acks, "all")
	}
	return cmp.Or(described.Acks, x.history.Workload.Acks)
}

func (x *index) inShareGroup(client int64) bool { return x.history.Clients[client].ShareGroup != "" }

// readsUncommitted says that a consumer may receive the records of open and aborted transactions.
// That is the default in a share group.
func (x *index) readsUncommitted(client int64) bool {
	isolation := x.history.Clients[client].Isolation
	if isolation == "" {
		return x.inShareGroup(client)
	}
	return isolation == history.ReadUncommitted
}

// knownCommitted says that a read-committed consumer may receive the write. It needs the final reads to be loaded.
func (x *index) knownCommitted(w write) bool { return w.is(inFinal) || x.originOf(w).txn.committed() }

// clientsMatchWorkload says that the workload's settings hold for its clients, so that they can explain anomalies.
// A client that wrote only sentinels is the harness's own, and has its own settings.
func (x *index) clientsMatchWorkload() bool {
	workload := x.history.Workload
	differing := map[int64]bool{}
	for id, client := range x.history.Clients {
		if client.Commit != "" && (client.Commit == "auto") != (workload.Commit == "auto") {
			return false
		}
		if client.Acks != "" && (client.Acks != workload.Acks || client.Idempotence != workload.Idempotence) {
			differing[id] = true
		}
	}
	if len(differing) == 0 {
		return true
	}
	for _, w := range x.writes.all() {
		if !w.is(sentinel|unsent) && differing[x.originOf(w).client] {
			return false
		}
	}
	return true
}
