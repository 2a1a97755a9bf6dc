package harness

import (
	"errors"
	"fmt"

	"github.com/ackproof/ackproof/internal/reason"
)

// ErrCannotRun means that this machine or this Kafka lacks something. A scenario is then skipped, never passed.
var ErrCannotRun = errors.New("cannot run here")

var (
	errNotRecovered = errors.New("the cluster did not recover")
	errNotHealthy   = errors.New("the cluster did not stay healthy")
)

// cannotRunError is an ErrCannotRun with the details that run.json keeps about a skipped run.
type cannotRunError struct {
	code reason.Code
	// facility names the kernel facility that is missing, if that is the cause.
	facility string
	cause    error
}

func (e *cannotRunError) Error() string   { return fmt.Sprintf("%v: %v", ErrCannotRun, e.cause) }
func (e *cannotRunError) Unwrap() []error { return []error{ErrCannotRun, e.cause} }

func cannotRun(code reason.Code, cause error) *cannotRunError {
	return &cannotRunError{code: code, cause: cause}
}

// withoutCannotRun returns the error's message without the prefix "cannot run here".
func withoutCannotRun(err error) string {
	if skip, ok := errors.AsType[*cannotRunError](err); ok {
		return skip.cause.Error()
	}
	return err.Error()
}
