package checker

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ackproof/ackproof/checker/internal/library"
	"github.com/ackproof/ackproof/history"
)

// actor is the client behind a finding, reduced to what decides the finding's cause.
// The many connections of one client are therefore one actor.
type actor struct {
	software, acks, commit string
	names                  library.Names
	idempotence            bool
	// ofApplication is false for ackproof's own clients.
	ofApplication bool
	// fencesEachTransaction says that the client uses transaction version 2 where the cluster offers it.
	fencesEachTransaction bool
	// transactional says that the write or the commit was in a transaction.
	transactional bool
	// resent says that the finding is a record that the client sent again as a new write.
	resent bool
}

func (a actor) acksAll() bool { return a.acks != "0" && a.acks != "1" }

// workloadActor stands for every client of a workload of ackproof's own, since they share their settings.
func workloadActor(w history.Workload) actor {
	return actor{
		acks: w.Acks, idempotence: w.Idempotence, commit: w.Commit,
		names: library.NamesOf(history.Client{}), fencesEachTransaction: true,
	}
}

// actorOf gives a client that was not described the settings of the application's least safe producer.
func (x *index) actorOf(id int64) actor {
	if a, known := x.actors[id]; known {
		return a
	}
	a := workloadActor(x.history.Workload)
	if x.application() != nil {
		a = x.describe(x.history.Clients[id])
	}
	put(&x.actors, id, a)
	return a
}

func (x *index) describe(client history.Client) actor {
	if client.Harness {
		return harnessActor()
	}
	a := actor{
		software: client.Software, acks: client.Acks, idempotence: client.Idempotence, commit: client.Commit,
		names: library.NamesOf(client), ofApplication: true,
		fencesEachTransaction: library.HasTransactionVersion2(client),
	}
	if a.acks == "" {
		a.acks, a.idempotence = x.history.Workload.Acks, x.history.Workload.Idempotence
	}
	return a
}

// harnessActor is one of ackproof's own clients in a run with an application.
func harnessActor() actor { return workloadActor(history.Workload{Acks: "all", Idempotence: true}) }

func (x *index) writerOf(w write) actor {
	if w.is(sentinel) && x.application() != nil {
		return harnessActor()
	}
	from := x.originOf(w)
	a := x.actorOf(from.client)
	a.transactional = from.txn != nil
	return a
}

// actorBehind returns the client whose settings can explain a finding about a write.
func (x *index) actorBehind(key findingKey, w write, other history.Record) actor {
	if key.group != "" || key.kind == Unprocessed {
		return x.memberOf(key.group)
	}
	a := x.writerOf(w)
	// These findings concern two writes, and either may be the one that a leader lost.
	if (key.kind == OffsetConflict || key.kind == RealtimeOrder) && a.acksAll() {
		if id := x.lookup(key.log, other.Value); id != noWrite {
			return x.writerOf(x.writes.at(id))
		}
	}
	return a
}

// memberOf prefers a member of the application's group that is known to commit early.
func (x *index) memberOf(group string) actor {
	if a, known := x.members[group]; known {
		return a
	}
	var member history.Client
	for _, client := range x.applicationClients() {
		if client.Group == group && (member.Commit == "" || client.Commit == history.CommitsEarly) {
			member = client
		}
	}
	a := x.describe(member)
	a.transactional = member.Commit == history.CommitsInTransactions
	put(&x.members, group, a)
	return a
}

// leastSafeProducer stands for the producer of a record that was never sent.
func (x *index) leastSafeProducer() actor {
	if x.leastSafe == nil {
		var producer history.Client
		for _, client := range x.applicationClients() {
			if producer.Acks == "" && client.Acks == x.history.Workload.Acks {
				producer = client
			}
		}
		x.leastSafe = new(x.describe(producer))
	}
	return *x.leastSafe
}

// applicationClients are in the order of their IDs, so that no result depends on the order of a map.
func (x *index) applicationClients() []history.Client {
	clients := slices.SortedFunc(maps.Values(x.history.Clients), func(a, b history.Client) int {
		return cmp.Compare(a.ID, b.ID)
	})
	return slices.DeleteFunc(clients, func(c history.Client) bool { return c.Harness })
}

// note keeps the lowest values of the evidence, and the clients behind it.
func (e *Evidence) note(value int64, a actor) {
	const maxValues, maxActors = 5, 64
	if i, known := slices.BinarySearch(e.Values, value); !known && i < maxValues {
		e.Values = slices.Insert(e.Values, i, value)
		e.Values = e.Values[:min(len(e.Values), maxValues)]
	}
	if len(e.actors) < maxActors && !slices.Contains(e.actors, a) {
		e.actors = append(e.actors, a)
	}
}
