package containers

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/wire"
)

const (
	commandTimeout = 30 * time.Second
	// stopTimeout is how long Kafka has to shut down.
	stopTimeout = 5 * time.Minute
)

// newCommand returns a command in a session of its own, which Ctrl-C does not end before the drill has healed.
func newCommand(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	return cmd
}

// output runs a command. If that fails, the error is what the command said.
func output(ctx context.Context, input []byte, argv ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := newCommand(ctx, argv...)
	cmd.Stdin = bytes.NewReader(input)
	printed, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && len(exit.Stderr) > 0 {
		return printed, errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return printed, err
}

// session is a shell in a container. It ends with its input, and so does not outlive a drill that dies.
type session struct {
	cmd    *exec.Cmd
	kill   context.CancelFunc
	input  io.WriteCloser
	output *bufio.Reader
	stderr wire.Stderr
}

func openSession(shell []string) (*session, error) {
	ctx, kill := context.WithCancel(context.Background())
	s := &session{cmd: newCommand(ctx, append(shell, "sh")...), kill: kill}
	s.cmd.Stderr = &s.stderr
	input, inputErr := s.cmd.StdinPipe()
	output, outputErr := s.cmd.StdoutPipe()
	if err := cmp.Or(inputErr, outputErr); err != nil {
		return nil, err
	}
	s.input, s.output = input, bufio.NewReader(output)
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	return s, nil
}

// run returns what a script prints. If ctx ends first, so does the session.
func (s *session) run(ctx context.Context, script string) (string, error) {
	const end = "ackproof-is-done\n"
	defer context.AfterFunc(ctx, s.kill)()
	_, _ = io.WriteString(s.input, script+"\necho "+end) // If the shell has ended, the read fails too.
	var printed strings.Builder
	for {
		line, err := s.output.ReadString('\n')
		if err != nil {
			s.close()
			return "", errors.New(cmp.Or(s.stderr.String(), "its shell ended"))
		}
		line, done := strings.CutSuffix(line, end)
		if printed.WriteString(line); done {
			return printed.String(), nil
		}
	}
}

// close may be called again, and on nil.
func (s *session) close() {
	if s == nil {
		return
	}
	_ = s.input.Close()
	defer time.AfterFunc(2*time.Second, s.kill).Stop()
	_ = s.cmd.Wait()
}

// pollInterval spaces out the requests of a wait, each of which starts a command.
const pollInterval = time.Second / 2

func await(ctx context.Context, check func() error) error {
	return clock.Await(ctx, clock.Every(pollInterval), check)
}

// eachOf calls fn for a few items at a time, and returns the sentences that are not empty, in the order of the items.
func eachOf[Item any](items []Item, fn func(Item) string) (sentences []string) {
	const maxCommands = 8
	all := make([]string, len(items))
	var group errgroup.Group
	group.SetLimit(maxCommands)
	for i, item := range items {
		group.Go(func() error {
			all[i] = fn(item)
			return nil
		})
	}
	_ = group.Wait()
	for _, sentence := range all {
		if sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}
