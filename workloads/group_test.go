package workloads

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/checker"
)

func TestAMemberThatLeavesIsReplaced(t *testing.T) {
	f := startFixture(t, testSpec(Group))
	f.await(func(c Counts) bool { return c.Processed > 0 })
	what, rejoin, err := f.RemoveMember(t.Context(), false)
	must(t, err)
	if !strings.HasPrefix(what, "member 1 left the group") {
		t.Errorf("the removal is described as %q", what)
	}
	working := rejoin()
	f.await(func(Counts) bool { return working() })
	if result, _ := f.judge(); result.Verdict != checker.Pass {
		t.Errorf("got %+v", result)
	}
}
