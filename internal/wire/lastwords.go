package wire

import (
	"strings"
	"sync"
)

// Stderr keeps the start of what an agent prints on standard error, to explain a line that broke.
type Stderr struct {
	mu   sync.Mutex
	text []byte
}

func (s *Stderr) Write(p []byte) (int, error) {
	const most = 4 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, p[:min(len(p), most-len(s.text))]...)
	return len(p), nil
}

// LastWords returns what was kept.
func (s *Stderr) LastWords() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.TrimSpace(string(s.text))
}
