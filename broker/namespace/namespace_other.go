//go:build !linux

package namespace

import (
	"context"
	"errors"

	"github.com/ackproof/ackproof/broker"
)

// Open refuses: namespaces are Linux's.
func Open(context.Context) (broker.Runtime, error) { return nil, errors.New("it needs Linux") }
