package kafkaconf

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxExpanded bounds, in bytes, what aliases or variables may make of a file.
	maxExpanded  = 8 << 20
	bytesPerNode = 32
	maxDepth     = 100
	maxReplicas  = 10_000
)

var yamlStart = regexp.MustCompile(`(?m)^(services|apiVersion):|\A\s*\{\s*"`)

func isYAML(file source) bool {
	return file.hasExtension(".yml", ".yaml", ".json") || yamlStart.MatchString(file.text)
}

func (r *reader) readYAML(path, text string) error {
	documents, err := parseYAML(path, text)
	if err != nil {
		return err
	}
	known := false
	for _, document := range documents {
		if isCompose(document) {
			known = true
			r.compose.files = append(r.compose.files, manifest{document, r.fileIndex})
			continue
		}
		isRead, err := r.readResource(document)
		if err != nil {
			return err
		}
		known = known || isRead
	}
	switch {
	case known:
		return nil
	case len(documents) == 1 && documents[0].isMap() && documents[0].get("kind").absent():
		const problem = "is neither a Compose file nor a Kubernetes resource, and Helm values are not supported; " +
			"%s. Run `helm template ... | ackproof lint -`, or give a broker's server.properties"
		return errorAt(path, 0, problem, supported)
	default:
		return errorAt(path, 0, "has no resource of a kind that is read; %s", supported)
	}
}

func parseYAML(path, text string) ([]element, error) {
	var documents []element
	sizes, total := nodeSizes{}, 0
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, syntaxError(path, text, err)
		}
		size := sizes.measure(&document)
		total += size.bytes
		if total > maxExpanded {
			return nil, errorAt(path, 0,
				"is too large: with its aliases expanded it passes 8 MiB, or an anchor contains itself")
		}
		if size.depth > maxDepth {
			return nil, errorAt(path, 0, "nests more than %d levels deep, with its aliases expanded", maxDepth)
		}
		if err := checkNodes(path, &document); err != nil {
			return nil, err
		}
		for _, root := range document.Content {
			if e := (element{file: path}).child(root, root.Line); !e.absent() {
				documents = append(documents, e)
			}
		}
	}
}

const noBreakSpace = "a no-break or zero-width space stands where YAML needs a plain space or none; replace it"

var (
	yamlProblem    = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(.*)`)
	invisibleSpace = regexp.MustCompile(`(?m)(^ *|[:-])[\x{a0}\x{200b}]|[\x{a0}\x{200b}](:|$)`)
)

func syntaxError(path, text string, err error) error {
	match := yamlProblem.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	problem := match[2]
	switch {
	case strings.Contains(problem, "unknown anchor"): // the name may be a password that starts with *
		problem = "an alias names no anchor; quote a value that starts with *"
	case invisibleSpace.MatchString(text):
		line = 1 + strings.Count(text[:invisibleSpace.FindStringIndex(text)[0]], "\n")
		problem = noBreakSpace
	case strings.HasPrefix(text, "```"):
		line, problem = 1, "delete the Markdown fence around it"
	case strings.Contains(text, "{{"):
		problem += "; if it is a template, render it first"
	case strings.Contains(problem, "cannot start any token"):
		problem += "; indent with spaces, not tabs, and quote a value that starts with @ or %"
	}
	return errorAt(path, line, "is not valid YAML: %s", problem)
}

// nodeSizes measures a document with its aliases expanded, without expanding them.
type nodeSizes map[*yaml.Node]nodeSize

type nodeSize struct{ bytes, depth int }

func (w nodeSizes) measure(n *yaml.Node) nodeSize {
	if size, seen := w[n]; seen {
		return size
	}
	w[n] = nodeSize{bytes: maxExpanded + 1} // for a node that contains itself
	size := nodeSize{bytes: bytesPerNode + len(n.Value)}
	children := n.Content
	if n.Alias != nil {
		children = []*yaml.Node{n.Alias}
	}
	for _, child := range children {
		inner := w.measure(child)
		size.bytes = min(size.bytes+inner.bytes, maxExpanded+1)
		size.depth = max(size.depth, inner.depth+1)
	}
	w[n] = size
	return size
}

// checkNodes refuses what the YAML library lets through, and would make a file mean something else than it shows.
func checkNodes(path string, n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode && n.Style == 0 && invisibleSpace.MatchString(n.Value) {
		return errorAt(path, n.Line, noBreakSpace)
	}
	seen := map[string]bool{}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Tag != "!!merge" {
			if seen[child.Value] {
				return errorAt(path, child.Line, "the key on this line is already in its mapping; keep one of the two")
			}
			seen[child.Value] = true
		}
		if err := checkNodes(path, child); err != nil {
			return err
		}
	}
	return nil
}
