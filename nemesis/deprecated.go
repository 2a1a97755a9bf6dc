package nemesis

// Handwork words a kind of fault on a node, and its undo. It returns nothing for a kind that needs no host.
//
// Deprecated: Use the Words of the kind's Traits.Drill.
func Handwork(kind, node string) (do, undo string) {
	declared, _ := KindNamed(kind)
	if !declared.Traits.Drill.NeedsHost() {
		return "", ""
	}
	return declared.Traits.Drill.Words(node, "")
}
