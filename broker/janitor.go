package broker

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/host"
)

// janitor is a detached process. If ackproof dies, it removes what the lab's agents do not, such as the network.
type janitor struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

func startJanitor(ctx context.Context, runtime, lab string) (*janitor, error) {
	self, err := host.Self(ctx)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, "janitor", runtime, lab)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Neither Ctrl-C nor a kill of our process group reaches it.
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the janitor: %w", err)
	}
	return &janitor{cmd, pipe}, nil
}

// trigger has the janitor try to remove what this process could not.
func (j *janitor) trigger() {
	j.pipe.Close()
	go j.cmd.Wait() //nolint:errcheck // Nothing could be done about its error.
}

// dismiss ends the janitor, which then removes nothing.
func (j *janitor) dismiss() {
	_, _ = j.pipe.Write([]byte{0})
	j.pipe.Close()
	_ = j.cmd.Wait()
}

// Janitor waits for its pipe to close and, unless it was dismissed first, removes the lab.
func Janitor(pipe io.Reader, lab string, open func(context.Context) (Runtime, error)) error {
	if n, _ := pipe.Read(make([]byte, 1)); n > 0 {
		return nil
	}
	runtime, err := open(context.Background())
	if err != nil {
		return err
	}
	// The pause lets the agents exit by themselves. The second sweep finds what the engine was still creating.
	for range 2 {
		time.Sleep(2 * time.Second)
		_, err = Sweep(runtime, lab)
	}
	return err
}

// Sweep removes whatever is left of a lab, and returns what it could not remove.
func Sweep(runtime Runtime, lab string) (left []string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	var removeErr error
	for {
		labs, err := runtime.Leftovers(ctx)
		if err != nil || len(labs[lab]) == 0 {
			return nil, err
		}
		left = labs[lab]
		removeErr = runtime.Remove(ctx, lab)
		if !clock.Sleep(ctx, 100*time.Millisecond) {
			return left, removeErr
		}
	}
}
