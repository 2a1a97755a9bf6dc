package drill

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// This is the one test of the real connector, which speaks to kfake on the loopback interface.
func TestAnInterruptedDrillIsSavedAndDeletesItsTopic(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.ClusterID("fake"))
	must(t, err)
	defer cluster.Close()
	// A fake broker with no partition lists no log folder, which the drill would take for missing rights.
	cluster.ControlKey(kmsg.DescribeLogDirs.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		reply := request.ResponseKind().(*kmsg.DescribeLogDirsResponse)
		reply.Dirs = []kmsg.DescribeLogDirsResponseDir{{Dir: "/data"}}
		return reply, nil, true
	})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	d := Drill{
		Scenario: drillFile(t, "patience: 20s\nsteps: [{fault: stop, target: leader, for: 5s}]"),
		Out:      t.TempDir(),
		Target:   &Target{Bootstrap: cluster.ListenAddrs(), Manual: true, Confirm: "fake"},
	}
	result, err := d.Run(ctx, progressFunc(func(line string) {
		t.Log(line)
		if strings.HasPrefix(line, "waiting for you") {
			interrupt()
		}
	}))
	must(t, err)
	if ctx.Err() == nil {
		t.Fatalf("the drill never came to its step: %q", result.Scenarios[0].Reasons)
	}
	if result.Verdict != checker.Inconclusive || result.Cleanup != history.CleanupVerified {
		t.Errorf("the verdict is %s, and the clean-up is %q", result.Verdict, result.Cleanup)
	}
	if !history.IsRunDir(filepath.Join(d.Out, drillTopic)) || result.Scenarios[0].Writes.Acked == 0 {
		t.Error("the writes so far were not saved")
	}
	if cluster.TopicInfo(drillTopic) != nil {
		t.Error("the topic is left")
	}
}

// savedRun has two acknowledged writes, of which the final read holds the first few.
func savedRun(t *testing.T, kept int) string {
	t.Helper()
	dir := t.TempDir()
	p := history.Partition{Topic: drillTopic}
	workload := history.Workload{Kind: "append", Acks: "all"}
	recorder, err := history.Create(dir, history.Run{Name: "drill", Workload: workload})
	must(t, err)
	var records []history.Record
	for i := range int64(2) {
		recorder.Send(history.Send{
			Partition: p, Value: i, Offset: i, Start: 1, End: 2, Outcome: history.Acked, Txn: history.None,
		})
		records = append(records, history.Record{Offset: i, Value: i})
	}
	recorder.Final(history.Final{Partition: p, Records: records[:kept]})
	recorder.FinalEnd(history.FinalEnd{Partition: p, Count: int64(kept)})
	must(t, recorder.Close())
	return dir
}

func TestAFullDiskHidesNoLossAndNoLeftovers(t *testing.T) {
	quiet := progressFunc(func(string) {})
	result, err := judgeSavedDrill(t.Context(), savedRun(t, 1), history.CleanupVerified, syscall.ENOSPC, quiet)
	if err != nil || result.Verdict != checker.Fail || result.Scenarios[0].Anomalies[checker.LostWrite] != 1 {
		t.Errorf("with a loss, got %q and %v", result.Verdict, err)
	}
	_, err = judgeSavedDrill(t.Context(), savedRun(t, 2), history.CleanupUnverified, syscall.ENOSPC, quiet)
	if !errors.Is(err, syscall.ENOSPC) || !errors.Is(err, broker.ErrLeftovers) {
		t.Errorf("with no loss and an unverified clean-up, got %v", err)
	}
	result, err = judgeSavedDrill(t.Context(), savedRun(t, 2), history.CleanupUnverified, nil, quiet)
	if err != nil || result.ExitCode() != 6 {
		t.Errorf("with a clean-up that run.json lacks, got exit code %d and %v", result.ExitCode(), err)
	}
}
