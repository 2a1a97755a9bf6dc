package text

import (
	"fmt"
	"strings"
)

// DidYouMean names the choice that a wrong word was probably meant to be. If none is close, it returns otherwise.
func DidYouMean(wrong string, choices []string, otherwise string) string {
	if match := Closest(wrong, choices); match != "" {
		return fmt.Sprintf("did you mean %q?", match)
	}
	return otherwise
}

var dropSeparators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// Closest returns an empty string if more than a third of the word would have to change to match any choice.
func Closest(wrong string, choices []string) string {
	const maxLength = 100
	word := dropSeparators.Replace(strings.ToLower(wrong[:min(len(wrong), maxLength)]))
	// People write Kafka's name for the scenario's min-isr.
	if word == "mininsyncreplicas" {
		word = "minisr"
	}
	best := ""
	bestDistance := len(word)/3 + 1
	for _, choice := range choices {
		distance := EditDistance(word, dropSeparators.Replace(strings.ToLower(choice)))
		if distance < bestDistance {
			best = choice
			bestDistance = distance
		}
	}
	return best
}

// EditDistance counts two swapped letters as one edit.
func EditDistance(a, b string) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			if i == 0 || j == 0 {
				rows[i][j] = i + j
				continue
			}
			change := 1
			if a[i-1] == b[j-1] {
				change = 0
			}
			rows[i][j] = min(rows[i-1][j]+1, rows[i][j-1]+1, rows[i-1][j-1]+change)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				rows[i][j] = min(rows[i][j], rows[i-2][j-2]+1)
			}
		}
	}
	return rows[len(a)][len(b)]
}
