//go:build linux

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func inDir(dir string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir = dir
	return cmd
}

func TestArchive(t *testing.T) {
	on := anyRuntime(t)
	archives, _ := filepath.Glob(fmt.Sprintf("../dist/ackproof-*-linux-%s.tar.gz", runtime.GOARCH))
	if len(archives) != 1 {
		skip(t, "run make dist first")
	}
	start(t, inDir("../dist", exec.Command("sha256sum", "--check", "SHA256SUMS"))).wantExit(0)
	unpacked := t.TempDir()
	start(t, exec.Command("tar", "-xzf", archives[0], "-C", unpacked, "--strip-components", "1")).wantExit(0)
	demo := inDir(t.TempDir(), exec.Command(filepath.Join(unpacked, "ackproof"), "run", "--json", "--runtime", on))
	wantDemo(t, start(t, demo).wantExit(0).result())
}
