//go:build !linux

package namespace

import (
	"context"
	"errors"

	"github.com/ackproof/ackproof/broker"
)

// Open fails, because only Linux has namespaces.
func Open(context.Context) (broker.Runtime, error) { return nil, errors.New("it needs Linux") }
