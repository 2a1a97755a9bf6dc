package workloads

import (
	"context"
	"sync"
)

// clientSet is a set of clients that stop together. First they are asked to finish, and then they are aborted,
// which drops their connections.
type clientSet struct {
	finishing, aborted context.Context
	finish, abort      context.CancelFunc
	running            sync.WaitGroup
}

func newClientSet() *clientSet {
	s := &clientSet{}
	s.aborted, s.abort = context.WithCancel(context.Background())
	s.finishing, s.finish = context.WithCancel(s.aborted)
	return s
}

// stop asks the clients to finish, and returns when all of them are closed. It aborts them when ctx ends.
func (s *clientSet) stop(ctx context.Context) {
	s.finish()
	cancelAbort := context.AfterFunc(ctx, s.abort)
	defer cancelAbort()
	s.running.Wait()
}
