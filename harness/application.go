package harness

import (
	"context"
	"errors"
	"fmt"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/testbed"
)

// applicationWritesAroundSteps is lower than writesAroundSteps, because an application may write slowly.
const applicationWritesAroundSteps = 20

// application returns the user's own application, or nil. A run with one has no other case.
func (r *run) application() testbed.Application { return r.cases[0].application }

// withApplicationStatus says what the application was doing when a wait for it timed out. If the application has
// exited, that is the whole error, so that nothing follows the quotation of its output.
func (r *run) withApplicationStatus(err error) error {
	application := r.application()
	if err == nil || application == nil {
		return err
	}
	if failure := application.Counts().Failure; failure != nil {
		return failure
	}
	return fmt.Errorf("%w; %s", err, application.Status())
}

// checkApplicationFits skips a scenario that aims at something which the application turns out not to use.
func (r *run) checkApplicationFits() error {
	application, needs := r.application(), r.scenario.Needs
	switch {
	case application == nil:
		return nil
	case needs.Group && application.GroupName() == "":
		return cannotRun(reason.CannotRunHere, errors.New("it needs an application that has a consumer group"))
	case needs.Transactions && application.TransactionalID() == "":
		return cannotRun(reason.CannotRunHere, errors.New("it needs an application that uses transactions"))
	}
	return nil
}

// onlyApplicationIsBehind says whether a wait that timed out lacked only the application's writes. A scenario cannot
// know how fast an application writes, or how long it takes to notice a failover. That is measured as its outage, and
// the checker still asks for writes around each fault.
func (r *run) onlyApplicationIsBehind(ctx context.Context, condition *scenario.Condition) bool {
	if r.application() == nil {
		return false
	}
	check, err := r.newConditionCheck(ctx, condition, withoutCounts)
	if err == nil {
		_, err = check.evaluate(ctx)
	}
	return err == nil
}

// unlessEmpty returns a list of the name, or no list.
func unlessEmpty(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}
