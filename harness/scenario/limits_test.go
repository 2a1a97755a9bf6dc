package scenario

import (
	"fmt"
	"strings"
	"testing"
)

func TestAliasesCannotMultiplyAFile(t *testing.T) {
	long := "description: &text " + strings.Repeat("x", 100_000) + "\nsteps:\n"
	nested := "a0: &a0 [[], []]\n"
	for i := 1; i < 60; i++ {
		nested += fmt.Sprintf("a%d: &a%[1]d [*a%[2]d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		long + strings.Repeat("- wait: {logged: *text}\n", 900): "passes 8 MiB here",
		nested:                   "passes 8 MiB here",
		"steps: &loop [*loop]\n": "inside the anchor",
	} {
		if _, err := Parse("s.yaml", []byte(text), Overrides{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("a scenario gave %v, want %q", err, want)
		}
		if _, err := readInventoryText(t, text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("an inventory gave %v, want %q", err, want)
		}
	}
	if s := mustParse(t, "steps: [&nap {sleep: 1s}, *nap, *nap]", Overrides{}); len(s.Steps) != 3 {
		t.Errorf("ordinary aliases gave %d steps", len(s.Steps))
	}
}

func TestStepTimes(t *testing.T) {
	for _, c := range []struct{ steps, wantError string }{
		{"{wait: {isr: 2}, at-least: 7s, at-most: 3s}", "s.yaml:1: at-least 7s is not below at-most 3s"},
		{"{wait: {isr: 2}, at-least: 3s, at-most: 3s}", "not below at-most"},
		{"{wait: {isr: 2}, at-least: 7s, timeout: 3s}", "not below timeout 3s"},
		{"{wait: {isr: 2}, at-least: 2h}", ""},
		{"{wait: {isr: 2}, at-most: 7s, timeout: 3s}", ""},
		{"{wait: {isr: 2}, at-least: 7s, timeout: 3s, optional: true}", ""},
		{"{fault: kill, background: true}", "needs `for`"},
		{"{fault: kill, background: true, for: 2s, budget: {controller-switch: 1s}}", "one fault at a time"},
		{"{fault: kill, background: true, for: 2s}, {heal: kill}", ""},
	} {
		_, err := Parse("s.yaml", []byte("steps: ["+c.steps+"]"), Overrides{})
		if (c.wantError == "" && err != nil) || !strings.Contains(fmt.Sprint(err), c.wantError) {
			t.Errorf("%s gave %v, want %q", c.steps, err, c.wantError)
		}
	}
}
