package namespace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/proc"
	"github.com/ackproof/ackproof/internal/wire"
)

const folderPrefix = "ackproof-lab-"

type namespaces struct{}

// Open returns the runtime, or why this process cannot use it.
func Open(context.Context) (broker.Runtime, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("it needs root")
	}
	probe, err := newNamespace()
	if err != nil {
		return nil, fmt.Errorf("it needs CAP_SYS_ADMIN and CAP_NET_ADMIN, "+
			"which root in a container often lacks: %w", err)
	}
	return namespaces{}, probe.Close()
}

func (namespaces) Name() string { return "namespace" }

func (namespaces) Install(ctx context.Context, source dist.Source, progress func(string)) (dist.Kafka, error) {
	if source.Image != "" {
		return dist.Kafka{}, errors.New("--image needs a container engine")
	}
	return dist.Local(ctx, source, progress)
}

// Share has nothing to do: nodes see this machine's files.
func (namespaces) Share(_ context.Context, path string) (string, error) { return path, nil }

func labFolder(lab string) string { return filepath.Join(os.TempDir(), folderPrefix+lab) }

// agentCommand is an agent in new namespaces and a session of its own, where Ctrl-C does not reach it.
func agentCommand(ctx context.Context, lab, node string, flags ...string) (*exec.Cmd, error) {
	agent, err := host.Agent(ctx, runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(labFolder(lab), 0o700); err != nil {
		return nil, err
	}
	args := []string{"agent", "--lab", lab, "--dir", filepath.Join(labFolder(lab), node), "--private"}
	cmd := exec.Command(agent, append(args, flags...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS,
	}
	return cmd, nil
}

// agents maps the PID of each agent that this runtime started to its lab.
func agents() map[int]string {
	found := map[int]string{}
	for _, pid := range proc.PIDs() {
		args, _ := proc.CommandLine(pid) // An agent maps no file of the disk under test, so it never blocks on one.
		// These positions are those that agentCommand gives the arguments.
		if len(args) > 6 && args[1] == "agent" && args[2] == "--lab" && args[6] == "--private" {
			found[pid] = args[3]
		}
	}
	return found
}

// Leftovers need not list namespaces, links or mounts: the kernel frees them with the last process inside.
func (namespaces) Leftovers(context.Context) (map[string][]string, error) {
	labs := map[string][]string{}
	for pid, lab := range agents() {
		labs[lab] = append(labs[lab], fmt.Sprintf("agent process %d", pid))
	}
	for device, lab := range wire.LabDisks() {
		labs[lab] = append(labs[lab], "loop device "+device)
	}
	entries, err := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if lab, ok := strings.CutPrefix(entry.Name(), folderPrefix); ok {
			labs[lab] = append(labs[lab], "folder "+labFolder(lab))
		}
	}
	return labs, err
}

func (namespaces) Remove(ctx context.Context, lab string) (err error) {
	for pid, owner := range agents() {
		if owner == lab {
			_ = syscall.Kill(pid, syscall.SIGKILL) // The kernel then kills every process of the node.
		}
	}
	if wire.HasDisks(lab) {
		err = thawDisks(ctx, lab)
	}
	return errors.Join(err, os.RemoveAll(labFolder(lab)))
}

func thawDisks(ctx context.Context, lab string) error {
	cmd, err := agentCommand(ctx, lab, "rescue", "--rescue")
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("thaw the disks: %w: %s", err, output)
	}
	return nil
}
