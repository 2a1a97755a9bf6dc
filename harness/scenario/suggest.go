package scenario

import (
	"strings"

	"github.com/ackproof/ackproof/internal/text"
)

// Suggest names the choice that a wrong word was probably meant to be, or else all of them.
func Suggest(wrong string, choices []string) string {
	return text.DidYouMean(wrong, choices, "use one of: "+strings.Join(choices, ", "))
}
