package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// interrupted is the cause of the context after a signal.
type interrupted struct{ syscall.Signal }

func (interrupted) Error() string { return "interrupted" }

// Is lets a run tell an interruption from a time-out.
func (interrupted) Is(target error) bool { return target == context.Canceled }

// exitCode is what a shell reports for a process that the signal ended.
func (i interrupted) exitCode() int { return 128 + int(i.Signal) }

// catchSignals turns the first signal into the end of the context, so that the command heals and saves.
func catchSignals(interrupt context.CancelCauseFunc) {
	requests := make(chan os.Signal, 2)
	signal.Notify(requests, syscall.SIGINT, syscall.SIGTERM)
	go exitOnSecondRequest(requests, interrupt)

	lostTerminal := make(chan os.Signal, 2)
	signal.Notify(lostTerminal, syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup, the command is meant to go on.
		signal.Notify(lostTerminal, syscall.SIGHUP)
	}
	go func() {
		for received := range lostTerminal {
			// A write to a killed broker's socket raises SIGPIPE too, and is no reason to stop.
			if received == syscall.SIGHUP || hasNoReader(os.Stderr) {
				interrupt(interrupted{received.(syscall.Signal)})
			}
		}
	}()
}

// exitOnSecondRequest leaves the clean-up to the agents and the janitor when the user will not wait for it.
func exitOnSecondRequest(requests <-chan os.Signal, interrupt context.CancelCauseFunc) {
	first := interrupted{(<-requests).(syscall.Signal)}
	interrupt(first)
	// make, sudo and timeout pass on a Ctrl-C that the terminal has already sent, so one can arrive twice.
	repeatsEnd := time.Now().Add(time.Second)
	for range requests {
		if time.Now().After(repeatsEnd) {
			os.Exit(first.exitCode())
		}
	}
}

// hasNoReader says whether the file is a pipe whose other end has been closed.
func hasNoReader(file *os.File) bool {
	polled := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
