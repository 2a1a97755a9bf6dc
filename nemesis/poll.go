package nemesis

import (
	"context"
	"time"
)

const (
	pollEvery          = 50 * time.Millisecond
	pollAttemptTimeout = 3 * time.Second
)

// poll looks for evidence in the background, until it finds some or is told to give up. It always looks once.
type poll struct {
	stop chan struct{}
	done chan struct{}
	// found may be read once done is closed.
	found bool
}

// startPoll calls conclude once: with the evidence, or with why there was none.
func startPoll(ctx context.Context, look evidence, conclude func(text string, found bool)) *poll {
	p := &poll{stop: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		text, err := p.repeat(ctx, look)
		if err != nil {
			text = err.Error()
		}
		p.found = err == nil
		conclude(text, p.found)
	}()
	return p
}

func (p *poll) repeat(ctx context.Context, look evidence) (string, error) {
	for {
		attempt, cancel := context.WithTimeout(ctx, pollAttemptTimeout)
		text, err := look(attempt)
		cancel()
		if err == nil {
			return text, nil
		}
		select {
		case <-time.After(pollEvery):
		case <-p.stop:
			return "", err
		case <-ctx.Done():
			return "", err
		}
	}
}

// giveUp lets the attempt that is under way finish, and makes no other.
func (p *poll) giveUp() {
	select {
	case p.stop <- struct{}{}:
	default:
	}
	<-p.done
}

// await gives up when ctx ends, and says whether the evidence was found.
func (p *poll) await(ctx context.Context) bool {
	select {
	case <-p.done:
	case <-ctx.Done():
		p.giveUp()
	}
	return p.found
}
