package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

// These are the exit codes that a command gives by itself. A job's verdict gets its code from reports.Result.
const (
	exitFail         = 1
	exitUsage        = 2
	exitInconclusive = 4
	exitLeftovers    = 6
)

const exitCodesHelp = `Exit codes:
  0    pass
  1    fail
  2    bad usage or input
  3    over a drill's budget
  4    inconclusive
  5    refused by a drill's safety check
  6    clean-up not verified
  129  interrupted by a hang-up (SIGHUP)
  130  interrupted by Ctrl-C (SIGINT)
  141  interrupted because the output was closed (SIGPIPE)
  143  interrupted by SIGTERM`

// exitCode is the error of a command that has already printed its outcome.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func exitWith(code int) error {
	if code == 0 {
		return nil
	}
	return exitCode(code)
}

// finish prints a command's error, unless the command has done so, and returns the exit code for it.
func (c *cli) finish(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	c.printError(describe(err))
	return codeFor(err)
}

// describe is an error's message. If that quotes a failed system call on a path, the quote is put in plain words.
func describe(err error) string {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	if !ok {
		return err.Error()
	}
	return strings.Replace(err.Error(), pathErr.Error(), pathErr.Path+": "+text.FileProblem(pathErr), 1)
}

// codeFor counts ackproof's own errors as inconclusive, and never as a failure of Kafka.
func codeFor(err error) int {
	_, usage := errors.AsType[usageError](err)
	_, badHistory := errors.AsType[*history.InputError](err)
	_, badConfig := errors.AsType[*kafkaconf.Error](err)
	switch {
	case errors.Is(err, broker.ErrLeftovers):
		return exitLeftovers
	case usage || badHistory || badConfig || errors.Is(err, suite.ErrUsage):
		return exitUsage
	default:
		return exitInconclusive
	}
}
