package explain

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// number returns "1,312".
func number(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func counted(n int64, unit string) string {
	if n == 1 {
		return "1 " + unit
	}
	return number(n) + " " + unit + "s"
}

// listed returns "a, b and c", and counts the names after the first few.
func listed(names []string) string {
	const shown = 5
	switch last := len(names) - 1; {
	case last < 1:
		return strings.Join(names, "")
	case last >= shown:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}

// lasting gives a time in seconds, with one more digit below a second.
func lasting(d time.Duration) string {
	if d < 995*time.Millisecond {
		return fmt.Sprintf("%.2f s", max(d.Seconds(), 0.01))
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// clipped bounds text that a broker or a client wrote.
func clipped(text string) string {
	const limit = 300
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return text
}
