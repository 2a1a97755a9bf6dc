//go:build linux && nightly

package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestLongUserInTheDockerGroup(t *testing.T) {
	newLab(t, "docker")
	forgetImages(t)
	socket, err := os.Stat(strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://"))
	if err != nil {
		skip(t, "the engine is not on a local socket")
	}
	user := asNobody(t, socket.Sys().(*syscall.Stat_t).Gid)
	p := start(t, user("run", "demo", "disk-stall", "--json")).wantExit(0)
	r := p.result()
	wantProven(t, r)
	r.Scenarios = r.Scenarios[:2]
	wantDemo(t, r)
	must(t, leftovers(t, "docker", p.Process.Pid))
}
