package reports_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

const second = time.Second

// stepScript is one step of a made-up drill. Its fault starts 5 s into a slot of 40 s,
// and its times count from then.
type stepScript struct {
	history.DrillStep
	node    int32
	effects []history.Effect
	lasts   time.Duration
	// outage is how long acknowledgements wait, and early is how long before the fault that wait begins.
	outage, early       time.Duration
	events              []history.Event
	unproven, unreached bool
}

// drillScript is a made-up drill on brokers 0 to 2 and controllers 100 to 102.
// Broker 0 and controller 100 lead at each step's start. A write starts every 100 ms.
type drillScript struct {
	history.Run
	steps              []stepScript
	controller         int32
	lose, repeat       int64
	unread, idle       bool // Idle clients send nothing in an outage.
	stopsAt            time.Duration
	doubt, proofSuffix string
}

func step(name, kind string, node int32, effects ...history.Effect) stepScript {
	return stepScript{
		DrillStep: history.DrillStep{
			Name: name, Kind: kind, Hold: 20 * second, Unavailable: 10 * second, ControllerSwitch: 3 * second,
		},
		node: node, effects: effects, lasts: 20 * second,
	}
}

func (a stepScript) with(change func(*stepScript)) stepScript {
	change(&a)
	return a
}

func controllerEvent(at time.Duration, id int32, gap time.Duration) history.Event {
	return history.Event{Time: at, Controller: &history.Controller{ID: id, Gap: gap}}
}

func portDrop() stepScript {
	return step("port-drop", "block", 0, history.CutsClients).with(func(a *stepScript) { a.outage = 20700 * ms })
}

func killLeader(outage time.Duration) stepScript {
	return step("kill-leader", "kill", 0, history.StopsProcess).with(func(a *stepScript) {
		a.outage, a.events = outage, []history.Event{state(outage-500*ms, 1, 1, 1, 2), state(24*second, 1, 1, 0, 1, 2)}
	})
}

func killController(took time.Duration) stepScript {
	return step("kill-controller", "kill", 100, history.StopsProcess).with(func(a *stepScript) {
		a.AtController, a.events = true, []history.Event{
			controllerEvent(50*ms, history.None, 0), controllerEvent(took, 101, took),
		}
	})
}

func leftOut(a *stepScript) { a.Skipped = "it needs --allow-kill" }

func drill(steps ...stepScript) drillScript {
	r := drillScript{Run: named("drill").Run, steps: steps, controller: 100}
	r.Drill = &history.Drill{
		Mode: history.OnLab, Operator: "Ada", Ticket: "OPS-7", ClusterID: "lab-1", ObserveEvery: 50 * ms,
		CleanupProof: []string{"No rule of ours is left."},
	}
	r.Workload.Settings = map[string]string{
		"rate": "10", "producers": "1", "linger": "10ms", "retry-backoff": "100ms", "request-timeout": "30s",
	}
	r.Nodes, r.Topics[0].Replicas = nil, [][]int32{{0, 1, 2}}
	for id := range int32(3) {
		r.Nodes = append(r.Nodes, history.Node{
			ID: id, Name: fmt.Sprint("kafka-", id), Broker: true, Config: map[string]string{
				"broker.session.timeout.ms": "9000",
			},
		})
	}
	for id := range int32(3) {
		r.Nodes = append(r.Nodes, history.Node{ID: 100 + id, Name: fmt.Sprint("quorum-", id), Controller: true})
	}
	return r
}

func (r drillScript) with(changes ...func(*drillScript)) drillScript {
	r.Drill, r.Nodes = new(*r.Drill), slices.Clone(r.Nodes)
	for _, change := range changes {
		change(&r)
	}
	return r
}

func existing(r *drillScript) {
	r.Drill.Mode, r.Drill.ClusterID, r.Runtime, r.Kafka = history.OnExisting, "prod-1", "existing", "4.1 (guessed)"
	for i := range r.Nodes {
		r.Nodes[i].Config = nil
	}
}

func manual(r *drillScript) { existing(r); r.Drill.Mode, r.Runtime = history.ByHand, "manual" }

func onZooKeeper(r *drillScript) {
	r.Nodes, r.controller = r.Nodes[:3], 0
	r.Nodes[0].Config = map[string]string{"zookeeper.connect": "zk:2181", "zookeeper.session.timeout.ms": "18000"}
}

func refusedMidway(r *drillScript) {
	r.Drill.Refused = []string{"billing-0 would go offline.", "audit-3 would fall below its min ISR."}
}

func refusedAtOnce(r *drillScript) { refusedMidway(r); r.Skipped, r.Cleanup = "it was refused", "" }

func startOf(step int) time.Duration { return time.Duration(step)*40*second + 5*second }

func (r drillScript) save(t testing.TB, dir string) {
	t.Helper()
	r = r.with()
	for _, a := range r.steps {
		r.Drill.Steps = append(r.Drill.Steps, a.DrillStep)
	}
	if r.Skipped != "" {
		must(t, history.SaveRun(dir, r.Run))
		return
	}
	recorder, err := history.Create(dir, r.Run)
	must(t, err)
	for i, a := range r.steps {
		if a.Skipped == "" && !a.unreached {
			r.recordStep(recorder, i, a)
		}
	}
	recorder.Event(history.Event{Time: startOf(len(r.steps)), Phase: "done"})
	if r.doubt != "" {
		recorder.Event(history.Event{Time: startOf(len(r.steps)), Doubt: r.doubt})
	}
	r.write(recorder)
	must(t, recorder.Close())
	must(t, os.WriteFile(filepath.Join(dir, "scenario.yaml"), []byte(r.Drill.Ticket), 0o600))
}

func (r drillScript) recordStep(recorder *history.Recorder, i int, a stepScript) {
	node := r.Nodes[slices.IndexFunc(r.Nodes, func(n history.Node) bool { return n.ID == a.node })].Name
	fault := &history.Fault{
		ID: i + 1, Kind: a.Kind, Step: a.Name, Nodes: []string{node}, Summary: a.Kind + " " + node, Effects: a.effects,
		Start: startOf(i), End: startOf(i) + a.lasts, Proven: !a.unproven, Proof: "it was seen to hold" + r.proofSuffix,
		Healed: true, HealProof: node + " answers",
	}
	for _, e := range slices.Concat([]history.Event{
		state(-4900*ms, 0, 0, 0, 1, 2), controllerEvent(-4900*ms, r.controller, 0), {Fault: fault},
	}, a.events) {
		e.Time += startOf(i)
		if e.State != nil {
			e.State = new(*e.State)
			e.State.Epoch, e.State.Replicas = e.State.Epoch+int32(2*i), []int32{0, 1, 2}
		}
		recorder.Event(e)
	}
}

func (r drillScript) write(recorder *history.Recorder) {
	var kept []history.Record
	next := int64(0)
	for start := 200 * ms; start < startOf(len(r.steps)) && (r.stopsAt == 0 || start < r.stopsAt); start += 100 * ms {
		end := start
		for i, a := range r.steps {
			if from := startOf(i) - a.early; a.Skipped == "" && !a.unreached && from < start && start < from+a.outage {
				end = from + a.outage
			}
		}
		if r.idle && end > start {
			continue
		}
		recorder.Send(history.Send{
			Partition: orders, Value: next, Start: start - 5*ms, End: end, Outcome: history.Acked, Offset: next,
			Txn: history.None, Broker: 0,
		})
		if next < 30 || next >= 30+r.lose {
			kept = append(kept, history.Record{Offset: next, Value: next})
		}
		next++
	}
	for i := range r.repeat {
		kept = append(kept, history.Record{Offset: next + i, Value: i})
	}
	recorder.Final(history.Final{Partition: orders, Records: kept})
	if !r.unread {
		recorder.FinalEnd(history.FinalEnd{Partition: orders, Count: int64(len(kept))})
	}
}

// saveDrills returns the result of the drills, and the output directory that holds their runs.
func saveDrills(t testing.TB, drills ...drillScript) (reports.Result, string) {
	t.Helper()
	out := t.TempDir()
	for i, r := range drills {
		r.save(t, filepath.Join(out, fmt.Sprint("drill-", i)))
	}
	return reports.Merge(load(t, out)), out
}

func resultOf(t testing.TB, drills ...drillScript) reports.Result {
	t.Helper()
	result, _ := saveDrills(t, drills...)
	return result
}
