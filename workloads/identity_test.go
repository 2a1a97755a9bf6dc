package workloads

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
)

func TestEveryClientThatWroteOrPolledIsIdentified(t *testing.T) {
	memberCommit := map[string]string{Group: "manual", Pipeline: "transactional"}
	for _, kind := range []string{Append, Group, Transaction, Pipeline} {
		t.Run(kind, func(t *testing.T) {
			f := startFixture(t, testSpec(kind))
			f.await(func(c Counts) bool { return len(c.PolledTo) > 0 })
			_, saved := f.judge()
			identity := func(id int64) history.Client {
				c := saved.Clients[id]
				if c.Software != "franz-go" || c.Version == "" || !strings.HasPrefix(c.ClientID, "t-") {
					t.Fatalf("client %d is recorded as %+v", id, c)
				}
				return c
			}
			commitsAsExpected := false
			must(t, saved.Scan(t.Context(), history.Visitor{
				Send: func(s history.Send) {
					c := identity(s.Client)
					transactionalID := ""
					if s.Txn != history.None {
						transactionalID = "t-txn-0"
					}
					lacksProducerID := s.Outcome == history.Acked && !s.Sentinel && len(c.ProducerIDs) == 0
					if c.Acks != "all" || !c.Idempotence || c.TransactionalID != transactionalID || lacksProducerID {
						t.Fatalf("the producer of %+v is recorded as %+v", s, c)
					}
				},
				Poll: func(p history.Poll) {
					c := identity(p.Client)
					if c.Isolation != history.ReadCommitted || c.Acks != "" {
						t.Fatalf("a consumer is recorded as %+v", c)
					}
					commitsAsExpected = commitsAsExpected || c.Commit == memberCommit[kind]
				},
			}))
			if !commitsAsExpected {
				t.Errorf("no consumer commits as %q: %+v", memberCommit[kind], saved.Clients)
			}
		})
	}
}
