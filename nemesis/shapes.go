package nemesis

import (
	"maps"
	"slices"
)

// cut says whose packets each node drops.
type cut[N comparable] map[N][]N

// cutOneWay makes the receivers drop all that the senders send them.
func cutOneWay[N comparable](receivers, senders []N) cut[N] {
	c := cut[N]{}
	for _, n := range receivers {
		if others := without(senders, n); len(others) > 0 {
			c[n] = others
		}
	}
	return c
}

// cutBothWays cuts two sides off from each other. No node may be on both.
func cutBothWays[N comparable](a, b []N) cut[N] {
	c := cutOneWay(a, b)
	maps.Copy(c, cutOneWay(b, a))
	return c
}

// halves splits nodes into a minority and the rest.
func halves[N comparable](nodes []N) (minority, majority []N) {
	return slices.Clone(nodes[:len(nodes)/2]), slices.Clone(nodes[len(nodes)/2:])
}
