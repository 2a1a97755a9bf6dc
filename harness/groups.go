package harness

import (
	"context"
	"strings"

	"github.com/ackproof/ackproof/nemesis"
)

// allGroups takes a member from the consumer group of every case, since the cases share their faults.
type allGroups []nemesis.Members

func (groups allGroups) RemoveMember(ctx context.Context, crash bool) (string, func() func() bool, error) {
	var removals []string
	var rejoins []func() func() bool
	for _, group := range groups {
		removal, rejoin, err := group.RemoveMember(ctx, crash)
		if err != nil {
			return "", nil, err
		}
		removals = append(removals, removal)
		rejoins = append(rejoins, rejoin)
	}
	return strings.Join(removals, "; "), func() func() bool { return rejoinAll(rejoins) }, nil
}

// rejoinAll starts each replacement member, and returns a function that says whether all of them have joined.
func rejoinAll(rejoins []func() func() bool) (allJoined func() bool) {
	var checks []func() bool
	for _, rejoin := range rejoins {
		checks = append(checks, rejoin())
	}
	return func() bool {
		for _, joined := range checks {
			if !joined() {
				return false
			}
		}
		return true
	}
}
