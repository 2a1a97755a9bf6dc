package checker

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func readDoc(t *testing.T, name string) string {
	text, err := os.ReadFile("../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestExamplesOfAnomaliesInTheDocs(t *testing.T) {
	sections := regexp.MustCompile("(?s)\n### `([a-z-]+)`\n.*?```json\n(.*?)```\n\nThe checker finds ([^\n]*)")
	finding := regexp.MustCompile("(\\d+) `([a-z-]+)`")
	var shown []string
	for _, section := range sections.FindAllStringSubmatch(readDoc(t, "checker.md"), -1) {
		kind, lines, finds := section[1], section[2], section[3]
		shown = append(shown, kind)
		t.Run(kind, func(t *testing.T) {
			want := counts{}
			for _, f := range finding.FindAllStringSubmatch(finds, -1) {
				want[f[2]], _ = strconv.ParseInt(f[1], 10, 64)
			}
			first := header
			if kind == StaleKey || kind == MirrorGap {
				first = `{"type":"header","version":2}` + "\n"
			}
			r := checkText(t, first+lines)
			wantCounts(t, r, want)
			if r.Count(kind) == 0 || r.Verdict != Fail {
				t.Errorf("the example gives %s, with %d of its kind", r.Verdict, r.Count(kind))
			}
		})
	}
	if !slices.Equal(shown, Kinds()) {
		t.Errorf("the page shows %v, want %v", shown, Kinds())
	}
}

func TestExamplesOfTheExchangeFormatPass(t *testing.T) {
	examples := strings.Split(readDoc(t, "history.md"), "```json\n")[1:]
	if len(examples) != 2 {
		t.Errorf("the page has %d examples, want one for each version", len(examples))
	}
	for _, example := range examples {
		example, _, _ = strings.Cut(example, "```")
		if r := checkText(t, example); r.Verdict != Pass {
			t.Errorf("%s: %q", r.Verdict, r.Reasons)
		}
	}
}
