package attached

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/text"
)

// replyMarker starts each reply of the shell, to tell it from whatever a login prints.
const replyMarker = "ackproof-says"

// goArchs maps what `uname -m` prints to Go's name for the architecture.
var goArchs = map[string]string{"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}

// shell is sh on the host. Nothing is sent until it has answered the last line, since it may read ahead.
type shell struct {
	input  io.WriteCloser
	output *bufio.Reader
}

// send writes to the shell's input, and returns the words after the next reply marker.
func (s shell) send(input string) (reply []string, err error) {
	_, _ = io.WriteString(s.input, input) // If the command has ended, the read fails too.
	for {
		line, err := s.output.ReadString('\n')
		if err != nil {
			return nil, errors.New("the command ended")
		}
		if _, rest, found := strings.Cut(line, replyMarker); found {
			return strings.Fields(rest), nil
		}
	}
}

// describeHost returns the host's architecture, and the version of the ackproof on its PATH if there is one.
func (s shell) describeHost() (arch, installed string, err error) {
	const facts = "$(uname -s) $(uname -m) $(ackproof version 2>/dev/null </dev/null)"
	reply, err := s.send("echo " + replyMarker + " " + facts + "\n")
	if err != nil {
		return "", "", err
	}
	// A whole reply reads "Linux x86_64 ackproof v1.0.0". Words that are missing stay empty.
	var words [4]string
	copy(words[:], reply)
	system, machine, installed := words[0], words[1], words[3]
	if system != "Linux" || goArchs[machine] == "" {
		return "", "", fmt.Errorf("the host is %s %s, and an agent needs Linux on amd64 or arm64", system, machine)
	}
	return goArchs[machine], installed, nil
}

// startAgent replaces the shell with an agent.
func (s shell) startAgent(ctx context.Context, route Route) error {
	arch, installed, err := s.describeHost()
	if err != nil {
		return err
	}
	dir := cmp.Or(route.Dir, DefaultDir)
	switch {
	case route.Agent != "":
		return s.execAgent(route.Agent, dir)
	case isThisBuild(installed):
		return s.execAgent("ackproof", dir)
	default:
		return s.uploadAgent(ctx, arch, dir)
	}
}

// isThisBuild is false for development builds, of which many share one version.
func isThisBuild(version string) bool {
	return version == host.Version() && version != "devel" && !strings.HasSuffix(version, "dirty")
}

func (s shell) execAgent(program, dir string) error {
	command := text.Shell(program, "agent", "--attached", "--dir", dir)
	_, err := s.send(fmt.Sprintf("echo %s; exec %s\n", replyMarker, command))
	return err
}

// uploadScript takes the folder, the agent's path, the reply marker and the agent's size. It replies once when it
// is ready for the agent's bytes, and again before it runs them. The umask stays in a subshell, or a Kafka that the
// agent starts would inherit it.
const uploadScript = `(umask 077 && mkdir -p %[1]s && : >%[2]s && echo %[3]s && head -c %[4]d >%[2]s` +
	` && chmod 700 %[2]s && %[2]s version >/dev/null </dev/null)` +
	` && echo %[3]s && exec %[2]s agent --attached --uploaded --dir %[1]s; rm -f %[2]s` +
	`; rmdir %[1]s 2>/dev/null; exit 1` + "\n"

func (s shell) uploadAgent(ctx context.Context, arch, dir string) error {
	local, err := host.Agent(ctx, arch)
	if err != nil {
		return err
	}
	program, err := os.ReadFile(local)
	if err != nil {
		return err
	}
	path := dir + "/ackproof-" + strings.ToLower(rand.Text()[:8])
	script := fmt.Sprintf(uploadScript, text.Shell(dir), text.Shell(path), replyMarker, len(program))
	if _, err := s.send(script); err != nil {
		return err
	}
	_, err = s.send(string(program))
	return err
}
