package wire

import (
	"strings"
	"sync"
)

// Stderr keeps the start of what an agent prints on standard error, to explain why its connection broke.
type Stderr struct {
	mu   sync.Mutex
	text []byte
}

func (s *Stderr) Write(p []byte) (int, error) {
	const limit = 4 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, p[:min(len(p), limit-len(s.text))]...)
	return len(p), nil
}

// String returns what was kept.
func (s *Stderr) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.TrimSpace(string(s.text))
}

// Stdio is the standard input, output and error of a lab node's agent.
type Stdio struct {
	Pipes
	Stderr Stderr
}
