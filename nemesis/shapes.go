package nemesis

import "slices"

// A grudge says whose packets each node drops.
type grudge[N comparable] map[N][]N

// deaf makes some nodes drop all that others send them.
func deaf[N comparable](listeners, speakers []N) grudge[N] {
	g := grudge[N]{}
	for _, n := range listeners {
		if others := without(speakers, []N{n}); len(others) > 0 {
			g[n] = others
		}
	}
	return g
}

// sever cuts two sides off from each other, both ways.
func sever[N comparable](a, b []N) grudge[N] {
	g := deaf(a, b)
	for n, others := range deaf(b, a) {
		g[n] = append(g[n], without(others, g[n])...)
	}
	return g
}

// halves splits nodes into a minority and the rest.
func halves[N comparable](nodes []N) (minority, majority []N) {
	return slices.Clone(nodes[:len(nodes)/2]), slices.Clone(nodes[len(nodes)/2:])
}

// bridged cuts the other nodes into two halves that both still reach the bridge.
func bridged[N comparable](nodes, bridge []N) grudge[N] {
	return sever(halves(without(nodes, bridge)))
}
