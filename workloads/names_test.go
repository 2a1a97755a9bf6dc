package workloads

import (
	"testing"

	"github.com/ackproof/ackproof/history"
)

func TestEveryClientThatWroteIsRecordedWithItsNames(t *testing.T) {
	for _, kind := range []string{Append, Transaction, Pipeline} {
		t.Run(kind, func(t *testing.T) {
			_, saved := startRig(t, func(s *Spec) { s.Kind, s.Members = kind, 1 }).judge()
			transactionalIDs := map[int64]string{}
			must(t, saved.Scan(t.Context(), history.Visitor{Send: func(s history.Send) {
				if s.Outcome != history.Acked || s.Sentinel {
					return
				}
				transactionalIDs[s.Client] = ""
				if s.Txn != history.None {
					transactionalIDs[s.Client] = "t-txn-0"
				}
			}}))
			if len(transactionalIDs) == 0 {
				t.Fatal("no client wrote")
			}
			for client, transactionalID := range transactionalIDs {
				recorded := saved.Clients[client]
				if len(recorded.ProducerIDs) == 0 || recorded.TransactionalID != transactionalID {
					t.Errorf("client %d is not recorded with an ID and %q: %+v", client, transactionalID, recorded)
				}
			}
		})
	}
}
