package search

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type noProgress struct{}

func (noProgress) Doing(string, func() string) {}
func (noProgress) Note(string)                 {}
