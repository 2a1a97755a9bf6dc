// Package untested names what a reader might take a pass to cover, and the run did not try.
package untested

import (
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/workloadkind"
)

var faultFamilies = []struct {
	name    string
	effects []history.Effect
}{
	{"stopped processes", []history.Effect{history.StopsProcess}},
	{"pauses", []history.Effect{history.PausesProcess}},
	{"network cuts", []history.Effect{history.CutsClients, history.CutsReplication, history.CutsController}},
	{"slow networks", []history.Effect{history.SlowsNetwork}},
	{"lost or late requests", []history.Effect{history.DropsReply, history.DelaysRequest}},
	{"stalled or failing disks", []history.Effect{history.StallsDisk, history.FailsDisk}},
	{"power loss", []history.Effect{history.LosesUnsynced}},
	{"wiped disks", []history.Effect{history.LosesDisk}},
}

// Of returns a sentence on each thing that a saved run did not try.
func Of(h *history.History) []string {
	if h.Run.Skipped != "" {
		return nil
	}
	limits := drillLimits(h.Run.Drill)
	acrossSites := h.Run.Drill != nil && h.Run.Drill.Standby != nil
	if acrossSites {
		limits = append(limits, siteLimits(h.Run.Drill)...)
	}
	if families := untriedFamilies(h.Faults()); len(families) > 0 {
		limits = append(limits, "Other kinds of fault: "+text.Listed(families)+".")
	}
	switch kind := h.Workload.Kind; {
	case kind == workloadkind.Group || kind == workloadkind.Share || acrossSites:
		limits = append(limits, "Transactions: the workload used none.")
	case kind == workloadkind.Append || kind == workloadkind.Keyed || kind == workloadkind.Java:
		limits = append(limits, "Transactions and consumer groups: the workload used neither.")
	case kind == workloadkind.Transaction:
		limits = append(limits, "Consumer groups: the workload used none.")
	}
	if h.Workload.Application != nil {
		limits = append(limits,
			"Latency inside the application: a write is timed from when it first reached the wire, "+
				"so its time in the client's buffer is left out.")
	} else if h.Workload.Client != "" {
		limits = append(limits, "Producers other than "+h.Workload.Client+".")
	}
	hasRemoteStore := func(n history.Node) bool { return n.Config["remote.log.storage.system.enable"] == "true" }
	if slices.ContainsFunc(h.Run.Nodes, hasRemoteStore) && !slices.ContainsFunc(h.Topics, feature.Offloads) {
		limits = append(limits, "Tiered storage: no topic of this run used it, and a compacted one cannot.")
	}
	if h.Workload.StartsUnknown {
		limits = append(limits, "Latency: the client does not report when it starts a write.")
	}
	if keys := notInForce(h.Run.Given); len(keys) > 0 {
		limits = append(limits, "Settings from your files that were not in force: "+text.Listed(keys)+".")
	}
	if len(h.Run.LabSettings) > 0 {
		limits = append(limits,
			"Production timing: the lab's settings and JVM flags shape every recovery and latency figure.")
	}
	return limits
}

func drillLimits(d *history.Drill) []string {
	if d == nil {
		return nil
	}
	var limits []string
	if d.Mode == history.OnLab {
		limits = append(limits, "Your own cluster: this was a rehearsal on a throwaway one, on one machine.")
	} else {
		limits = append(limits,
			"Other topics and their clients: only the drill's own topic was written, timed and read back.")
	}
	if d.Mode == history.ByHand {
		limits = append(limits,
			"How and when each fault was caused: the operator did that, and ackproof saw only its effects.")
	}
	return limits
}

func siteLimits(d *history.Drill) []string {
	limits := []string{
		"The decision to fail over, and changes to DNS or applications: the drill's own clients moved by themselves.",
		"The mirror's lag under your own load, and on other topics: the recovery point is that of a light load.",
		"The worst moment for a group: it moved soon after its offsets were translated, " +
			"and may otherwise read again as much more as the mirror's checkpoint and sync intervals hold.",
		"ACLs, quotas, schemas and the settings of other topics on the standby.",
	}
	lost := func(step history.DrillStep) bool {
		return step.Failover != nil && step.Failover.Loss == history.RealLoss
	}
	if !slices.ContainsFunc(d.Steps, lost) {
		limits = append(limits, "A real loss of the primary: it kept running, and the mirror could still read it.")
	}
	return limits
}

func untriedFamilies(faults []history.Fault) []string {
	var untried []string
	for _, family := range faultFamilies {
		if !slices.ContainsFunc(faults, func(f history.Fault) bool { return f.Proven && f.Has(family.effects...) }) {
			untried = append(untried, family.name)
		}
	}
	return untried
}

// notInForce returns the keys of which no line was applied.
func notInForce(all []history.Setting) []string {
	applied := map[string]bool{}
	for _, s := range all {
		if s.Status == history.Applied || s.StoodIn {
			applied[s.Key] = true
		}
	}
	var keys []string
	for _, s := range all {
		if s.Key != "" && !applied[s.Key] && !slices.Contains(keys, s.Key) {
			keys = append(keys, s.Key)
		}
	}
	return keys
}
