// Package text puts numbers into words, and makes other people's text safe to show.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Number writes n with commas, as in "1,312".
func Number(n int64) string {
	digits := strconv.FormatInt(n, 10)
	first := 0
	if n < 0 {
		first = 1
	}
	for i := len(digits) - 3; i > first; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Counted writes a number with its unit, as in "1 run" or "1,312 runs".
func Counted[N int | int64](n N, unit string) string {
	if n == 1 {
		return "1 " + unit
	}
	return Number(int64(n)) + " " + unit + "s"
}

// Seconds writes a time as in "7.6 s". Below a second it has one more digit.
func Seconds(s float64) string {
	if s > 0 && s < 0.995 {
		return fmt.Sprintf("%.2f s", max(s, 0.01))
	}
	return fmt.Sprintf("%.1f s", s)
}

// Millis returns a latency to about the precision with which it is measured.
func Millis(ms float64) string {
	switch {
	case ms >= 1000:
		return Seconds(ms / 1000)
	case ms >= 10:
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return fmt.Sprintf("%.1f ms", ms)
	}
}

// Listed joins names as in "a, b and c". It only counts the names after the first few.
func Listed(names []string) string {
	const shown = 8
	last := len(names) - 1
	switch {
	case last < 1:
		return strings.Join(names, "")
	case last >= shown:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}

// Plain returns s as one line that cannot move a cursor or reverse the text around it.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || r == '\r':
			return ' '
		case unprintable(r):
			return utf8.RuneError
		}
		return r
	}, s)
}

// unprintable says whether a character controls a terminal or the direction of text, or is not allowed in XML.
func unprintable(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF
}

// Clip shortens s to at most width characters.
func Clip(s string, width int) string {
	if runes := []rune(s); len(runes) > width {
		return string(runes[:max(width-3, 0)]) + "..."
	}
	return s
}

// Wrap breaks s at spaces, but not between a number and its unit.
// A word that is longer than width has a line of its own.
func Wrap(s string, width int) []string {
	var words, lines []string
	for word := range strings.FieldsSeq(s) {
		unit := strings.TrimRight(word, ".,;:)")
		if len(words) > 0 && (unit == "s" || unit == "ms") {
			words[len(words)-1] += " " + word
		} else {
			words = append(words, word)
		}
	}
	line := ""
	for _, word := range words {
		switch {
		case line == "":
			line = word
		case utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > width:
			lines = append(lines, line)
			line = word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}

// InSeconds rounds a time to the millisecond, which is how it is judged and reported.
func InSeconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}
