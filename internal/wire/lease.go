package wire

import (
	"context"
	"fmt"
	"time"
)

// Greet makes the handshake, which fails if the agent speaks another version of the protocol.
func (c *Client) Greet(ctx context.Context) (Greeting, error) {
	greeting, err := Hello.Call(ctx, c, Nothing{})
	if err == nil && greeting.Protocol != Protocol {
		err = fmt.Errorf("the agent speaks protocol %d, not %d; use an agent of this version of ackproof",
			greeting.Protocol, Protocol)
	}
	return greeting, err
}

// KeepLease renews the lease until ctx ends or the agent is lost, and returns why it stopped.
func (c *Client) KeepLease(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.session.CloseChan():
		case <-time.After(renewEvery):
		}
		timedOut := fmt.Errorf("the agent did not answer for %s", LeaseTerm)
		renewing, cancel := context.WithTimeoutCause(ctx, LeaseTerm, timedOut)
		_, err := Renew.Call(renewing, c, Nothing{})
		cancel()
		if err != nil {
			return err
		}
	}
}
