package scenario

import (
	"slices"
	"strings"
	"testing"
)

func TestAnAliasDiffersOnlyInNameAndDescription(t *testing.T) {
	for name, a := range aliases {
		renamed := mustLoad(t, name, Overrides{})
		original, err := Read(a.original)
		if err != nil {
			t.Fatal(err)
		}
		if renamed.Name != name || renamed.Description != a.description || slices.Contains(Builtins(), name) {
			t.Errorf("%s loads as %q: %q", name, renamed.Name, renamed.Description)
		}
		if !slices.Equal(strings.Split(string(renamed.Text), "\n")[3:], strings.Split(string(original), "\n")[3:]) {
			t.Errorf("%s does not have the steps of %s", name, a.original)
		}
	}
}
