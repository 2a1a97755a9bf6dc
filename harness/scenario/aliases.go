package scenario

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// maxExpandedSize bounds a file with every alias written out, which is what the rest of the reader works on.
	maxExpandedSize = 8 << 20
	// nodeSize is what a node counts for besides its text, so that empty nodes cannot multiply without limit.
	nodeSize = 8
)

// checkAliases refuses a document that its aliases make too large or endless. It visits each node once.
func (d *decoder) checkAliases(root *yaml.Node) error {
	total := 0
	sizes := map[*yaml.Node]int{} // of the anchored nodes that have been read to their end
	var visit func(node *yaml.Node) error
	visit = func(node *yaml.Node) error {
		before := total
		total += nodeSize + len(node.Value)
		if node.Kind == yaml.AliasNode {
			size, complete := sizes[node.Alias]
			if !complete {
				return d.errorAt(node.Line, "this alias is inside the anchor that it names; remove it")
			}
			total += size
		}
		if total > maxExpandedSize {
			const problem = "with its aliases written out, the file passes %d MiB here; use fewer or smaller aliases"
			return d.errorAt(node.Line, fmt.Sprintf(problem, maxExpandedSize>>20))
		}
		for _, child := range node.Content {
			if err := visit(child); err != nil {
				return err
			}
		}
		if node.Anchor != "" {
			sizes[node] = total - before
		}
		return nil
	}
	return visit(root)
}
