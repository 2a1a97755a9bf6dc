package drill

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/harness/scenario"
)

func (f *fixture) plan() (plan Plan, steps []string) {
	f.Helper()
	plan, err := f.drill.Plan(f.ctx)
	must(f.T, err)
	for _, step := range plan.Steps {
		steps = append(steps, step.Name+": "+step.Skipped+step.Action+"; "+step.Undo)
		steps = append(steps, step.Affects...)
	}
	return plan, steps
}

func TestAPlanNamesEveryActionAndTouchesNothing(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.drill.Steps = []string{"all"}
		f.drill.Target.Inventory.Hosts[2].Stop = "echo halt"
		setUp := f.bed.Log()
		plan, steps := f.plan()
		wantText(f.T, steps,
			"hold a preferred election for ackproof-drill alone",
			"stop the leader of ackproof-drill-0 gracefully with `echo stop` or `echo halt`, for 5s",
			"kill the active controller with SIGKILL, for 20s; start the active controller again with `echo start`",
			"in an nftables table of ackproof's own, for 5m0s; delete that table",
			"On broker-1 it hands over 1 partition, and 2 more may lose a replica, in orders.",
			"On broker-2 it blacks out", "On broker-3 it interrupts")
		wantText(f.T, plan.Setting, "prod has 3 brokers and 3 KRaft controllers", "through `false controller-9`")
		wantText(f.T, plan.Rights, "Alter for the election", "nftables")
		wantText(f.T, plan.Refusals, "port-drop on broker-1 needs --allow-blackout")
		if !slices.Equal(f.bed.Log(), setUp) || f.existing.creations > 0 || f.existing.hosts[1].agentsStarted > 0 {
			f.Error("the plan changed the cluster, or started an agent")
		}
	})
}

func TestAManualPlanNeedsNoRightsOnTheHosts(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.drill.Steps = []string{"graceful-stop"}
		f.drill.Target.Manual, f.drill.Target.Inventory = true, nil
		plan, steps := f.plan()
		wantText(f.T, steps, "graceful-stop: ask you to stop the leader", "hard-kill: --steps leaves it out")
		if len(plan.Rights) != 3 || plan.Rights[2] != "On the cluster: Describe and DescribeConfigs." {
			f.Errorf("it asks for %q", plan.Rights)
		}
	})
}

func TestADraftIsAnInventoryAndTrustsNoHostName(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.drill.Target.Inventory = nil
		draft, err := f.drill.Target.Draft(f.ctx)
		must(f.T, err)
		wantText(f.T, []string{draft},
			`prefix: "ssh -o BatchMode=yes controller-8 sudo -n"`,
			"name: controller-9\n    prefix: \"\" # its address is not known")

		// The operator completes the draft, here by removing the node whose prefix is missing.
		complete, _, _ := strings.Cut(draft, "  - id: 9")
		file := filepath.Join(f.TempDir(), "hosts.yaml")
		must(f.T, os.WriteFile(file, []byte(complete), 0o600))
		inventory, err := scenario.ReadInventory(file)
		must(f.T, err)
		if inventory.ClusterID != fakeClusterID || len(inventory.Hosts) != 5 {
			f.Errorf("the draft reads as %+v", inventory)
		}
	})
}
