package broker

import "testing"

func TestAReleaseHasKafkasOwnNumbers(t *testing.T) {
	for version, want := range map[string]string{"3.9.2": "3.9", "7.6.0-ccs": "3.6", "6.2.1-ce": "2.8"} {
		if got := release(version); got != want {
			t.Errorf("%s is %s, want %s", version, got, want)
		}
	}
}
