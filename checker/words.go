package checker

import (
	"fmt"
	"strconv"
	"strings"
)

// counted returns "1 value" or "1,312 values".
func counted(n int64, unit string) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n == 1 {
		return "1 " + unit
	}
	return digits + " " + unit + "s"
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

// sentence gives text that others wrote a full stop. Its first word may be a name, so its case stays.
func sentence(text string) string { return strings.TrimRight(text, ". \n") + "." }
