//go:build linux

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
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

func TestAnotherModuleImportsIt(t *testing.T) {
	on := anyRuntime(t)
	source, err := filepath.Abs("..")
	must(t, err)
	module := filepath.Dir(writeFile(t, "app_test.go", `package app
import ("testing"; "github.com/ackproof/ackproof")
func TestDemo(t *testing.T) {
	results := ackproof.Run(t, "demo", ackproof.Options{Kafka: ackproof.Kafka{Runtime: "`+on+`", Required: true}})
	t.Log("control lost writes:", results[0].Anomalies["lost-write"] > 0)
}`))
	output := start(t, inDir(module, exec.Command("sh", "-ec", `go mod init example.com/app
		go mod edit -require github.com/ackproof/ackproof@v0.0.0 -replace "github.com/ackproof/ackproof=$1"
		cp "$1/go.sum" .; go test -mod=mod -v .`, "sh", source))).wantExit(0).output()
	if !strings.Contains(output, "control lost writes: true") {
		t.Errorf("the demo did not run:\n%s", output)
	}
}
