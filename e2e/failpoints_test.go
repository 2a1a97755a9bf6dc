//go:build linux

package e2e

import "testing"

// The second rule is armed while its broker is down, so it must be in force from the start of the next process.
const everyAction = `version: 1
steps:
  - {fault: failpoint, name: stall, at: leader-append, do: stall, by: 500ms, for: 1s}
  - {fault: kill, target: follower}
  - {fault: failpoint, name: crash, at: follower-append, target: kill}
  - heal: kill
  - wait: {fired: crash}
  - heal: crash
  - wait: {healthy: true}
  - {fault: failpoint, name: error, at: segment-write, do: io-error}
  - wait: {fired: error, new-leader: true}
  - heal: all
`

func TestFailpointsFire(t *testing.T) {
	onRuntimes(t, "docker", func(t *testing.T, runtime string) {
		r, _ := run(t, 0, runtime, writeFile(t, "actions.yaml", everyAction))
		if faults := r.Scenarios[0].Faults; len(faults) != 4 {
			t.Errorf("got %+v", faults)
		}
	})
}
