package text

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestAShellReadsBackTheSameArguments(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not on PATH")
	}
	args := []string{
		"plain-1.0", "", "two words", "it's", `"$HOME" $(echo no) *`, "a;b&c|d", "~", "#", "a=b",
		`back\slash`, "line\nbreak\x1b[0m'\\", "naïve", "\xff",
	}
	line := Shell(append([]string{"printf", `%s\0`}, args...)...)
	if Plain(line) != line {
		t.Errorf("a terminal would not show %q as it is", line)
	}
	out, err := exec.Command(bash, "-c", line).Output()
	got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
	if err != nil || !slices.Equal(got, args) {
		t.Errorf("%s gave %q, %v", line, got, err)
	}
}

func TestFormatting(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Number(999), "999"}, {Number(1234567), "1,234,567"}, {Number(-123), "-123"},
		{Counted(1, "run"), "1 run"}, {Counted(0, "run"), "0 runs"},
		{Seconds(0), "0.0 s"}, {Seconds(0.001), "0.01 s"}, {Seconds(0.999), "1.0 s"},
		{Millis(12.4), "12 ms"}, {Millis(1500), "1.5 s"},
		{Listed([]string{"a", "b", "c"}), "a, b and c"}, {Clip("naïveté", 6), "naï..."},
		{strings.Join(Wrap("it took 7.6 s, unbreakable-word", 11), "|"), "it took|7.6 s,|unbreakable-word"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
