package workloads

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

func wantProof(t *testing.T, h *history.History, words string) {
	t.Helper()
	if !slices.ContainsFunc(h.Events, func(e history.Event) bool { return strings.Contains(e.Proof, words) }) {
		t.Errorf("no proof mentions %q", words)
	}
}

func TestKeyedWorkloadPassesWhileTheCleanerWorks(t *testing.T) {
	spec := testSpec(Keyed)
	spec.Producers = 2
	config := map[string]string{"cleanup.policy": "compact", "delete.retention.ms": "86400000"}
	f, env := newFixture(t, spec, history.Run{}, config)
	must(t, setConfig(t.Context(), f.plainClient(), kmsg.ConfigResourceTypeTopic, "t", config))
	f = f.with(Start(spec, env))
	p := history.Partition{Topic: "t"}
	f.await(func(Counts) bool {
		removed, _ := f.CleanerRemoved(t.Context(), p, false, math.MaxInt64, 0)
		return removed
	})
	if removed, seen := f.CleanerRemoved(t.Context(), p, true, math.MaxInt64, 0); removed {
		t.Error(seen)
	}
	result, saved := f.judge()
	if result.Verdict != checker.Pass || result.Writes.Excused == 0 {
		t.Errorf("got %+v", result)
	}
	wantProof(t, saved, "removed the old value")
	wantProof(t, saved, "had gone over every partition")
}

func TestShareGroupPassesAfterAMemberCrashes(t *testing.T) {
	spec := testSpec(Share)
	f, env := newFixture(t, spec, history.Run{Workload: history.Workload{Kind: Share}}, nil)
	f = f.with(Start(spec, env))
	f.await(func(c Counts) bool { return c.Processed > 0 })
	_, rejoin, err := f.RemoveMember(t.Context(), true)
	must(t, err)
	joined := rejoin()
	f.await(func(Counts) bool { return joined() })
	result, saved := f.judge()
	if result.Verdict != checker.Pass || f.Counts().Processed < result.Writes.Acked {
		t.Errorf("got %+v after %+v", result, f.Counts())
	}
	wantProof(t, saved, "share group")
}

func TestRackWithoutAFollowerDoesNotPass(t *testing.T) {
	spec := testSpec(Append)
	spec.Rack = "c"
	result, _ := startFixture(t, spec).judge()
	if result.Verdict != checker.Inconclusive || !reason.Has(result.Why, reason.FollowerNotRead) {
		t.Errorf("got %+v", result)
	}
}

// kfake has no replica selector, so the test gives the leader's answer that names the follower.
func TestFollowerThatServesRecordsIsProven(t *testing.T) {
	spec := testSpec(Append)
	spec.Rack = "c"
	f, env := newFixture(t, spec, history.Run{}, nil)
	const leader = 0
	follower, _, err := f.cluster.AddNode(-1, 0)
	must(t, err)
	admin := kadm.NewClient(f.plainClient())
	_, err = admin.DeleteTopic(t.Context(), "t")
	must(t, err)
	_, err = admin.CreateTopic(t.Context(), 1, 2, nil, "t")
	must(t, err)
	must(t, f.cluster.MoveTopicPartition("t", 0, leader))
	f.cluster.SetFollowers("t", 0, []int32{follower})
	redirectToFollower(f.cluster, leader, follower)
	f = f.with(Start(spec, env))
	f.await(func(c Counts) bool { return c.ServedBy[follower] > 0 && f.followerServed.Load() })
	result, saved := f.judge()
	if result.Verdict != checker.Pass {
		t.Errorf("got %+v", result)
	}
	wantProof(t, saved, "in rack c")
}

func redirectToFollower(cluster *kfake.Cluster, leader, follower int32) {
	cluster.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		fetch := request.(*kmsg.FetchRequest)
		if fetch.Rack == "" || cluster.CurrentNode() != leader || len(fetch.Topics) == 0 {
			return nil, nil, false
		}
		partition := kmsg.NewFetchResponseTopicPartition()
		partition.PreferredReadReplica = follower
		reply := fetch.ResponseKind().(*kmsg.FetchResponse)
		reply.Topics = []kmsg.FetchResponseTopic{{
			Topic: fetch.Topics[0].Topic, TopicID: fetch.Topics[0].TopicID,
			Partitions: []kmsg.FetchResponseTopicPartition{partition},
		}}
		return reply, nil, true
	})
}
