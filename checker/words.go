package checker

import (
	"strings"

	"github.com/ackproof/ackproof/internal/text"
)

var counted, listed = text.Counted[int64], text.Listed

// sentence gives words that others wrote a full stop. The first may be a name, so its case stays.
func sentence(words string) string { return strings.TrimRight(words, ". \n") + "." }
