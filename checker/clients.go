package checker

import (
	"cmp"

	"github.com/ackproof/ackproof/history"
)

// acksOf returns a producer's own acks setting if that was recorded, and otherwise the workload's.
func (x *index) acksOf(client int64) string {
	return cmp.Or(x.history.Clients[client].Acks, x.history.Workload.Acks)
}

func (x *index) readsUncommitted(client int64) bool {
	return x.history.Clients[client].Isolation == history.ReadUncommitted
}

// knownCommitted says that a read-committed consumer may receive the write. It needs the final reads to be loaded.
func (x *index) knownCommitted(w *write) bool { return w.is(inFinal) || x.originOf(w).txn.committed() }

// clientsMatchWorkload says that the workload's settings hold for its clients, so that causes can be inferred from them.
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
