package kafkaconf

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxExpanded bounds, in bytes, what aliases or variables may make of a file.
	maxExpanded = 8 << 20
	nodeWeight  = 32
	maxReplicas = 10_000
)

func (r *reader) readYAML(path, text string) error {
	documents, err := parseYAML(path, text)
	if err != nil {
		return err
	}
	known := false
	for _, document := range documents {
		if document.get("services").isMap() {
			known, err = true, r.readCompose(document)
		} else {
			var isStrimzi bool
			isStrimzi, err = r.readResource(document)
			known = known || isStrimzi
		}
		if err != nil {
			return err
		}
	}
	switch {
	case known:
		return nil
	case len(documents) == 1 && documents[0].isMap() && documents[0].get("kind").absent():
		return errorAt(path, 0, "is neither a Compose file nor a Strimzi resource, and Helm values are not supported; %s. "+
			"Give a broker's server.properties, or run `ackproof lint --bootstrap HOST:PORT`", supported)
	default:
		return errorAt(path, 0, "has no Kafka configuration; %s", supported)
	}
}

func parseYAML(path, text string) ([]element, error) {
	var documents []element
	weights, total := weigher{}, 0
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxError(path, text, err)
		}
		if total += weights.weigh(&document); total > maxExpanded {
			return nil, errorAt(path, 0, "is too large: with its aliases expanded it passes 8 MiB, or an anchor contains itself")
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
	yamlProblem = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(.*)`)
	falseSpace  = regexp.MustCompile(`(?m)(^ *|[:-])[\x{a0}\x{200b}]|[\x{a0}\x{200b}](:|$)`)
)

func syntaxError(path, text string, err error) error {
	match := yamlProblem.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	problem := match[2]
	switch {
	case strings.Contains(problem, "unknown anchor"): // the name may be a password that starts with *
		problem = "an alias names no anchor; quote a value that starts with *"
	case falseSpace.MatchString(text):
		line, problem = 1+strings.Count(text[:falseSpace.FindStringIndex(text)[0]], "\n"), noBreakSpace
	case strings.HasPrefix(text, "```"):
		line, problem = 1, "delete the Markdown fence around it"
	case strings.Contains(text, "{{"):
		problem += "; if it is a template, render it first"
	case strings.Contains(problem, "cannot start any token"):
		problem += "; indent with spaces, not tabs, and quote a value that starts with @ or %"
	}
	return errorAt(path, line, "is not valid YAML: %s", problem)
}

// weigher measures a document with its aliases expanded, without expanding them.
type weigher map[*yaml.Node]int

func (w weigher) weigh(n *yaml.Node) int {
	if weight, seen := w[n]; seen {
		return weight
	}
	w[n] = maxExpanded + 1 // for a node that contains itself
	weight := nodeWeight + len(n.Value)
	if n.Alias != nil {
		weight += w.weigh(n.Alias)
	}
	for _, child := range n.Content {
		weight = min(weight+w.weigh(child), maxExpanded+1)
	}
	w[n] = weight
	return weight
}

// checkNodes refuses what the YAML library lets through, and would make a file mean something else than it shows.
func checkNodes(path string, n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode && n.Style == 0 && falseSpace.MatchString(n.Value) {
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

// element is a YAML value with aliases and merge keys followed. An absent one answers every question with nothing.
type element struct {
	node *yaml.Node
	key  string // its key in the mapping that holds it
	file string
	line int
}

func (e element) child(n *yaml.Node, line int) element {
	if n.Alias != nil {
		n = n.Alias
	}
	return element{node: n, file: e.file, line: line}
}

func (e element) is(kind yaml.Kind) bool { return e.node != nil && e.node.Kind == kind }
func (e element) tagged(tag string) bool { return e.node != nil && e.node.Tag == tag }
func (e element) absent() bool           { return e.node == nil || e.tagged("!!null") }
func (e element) isMap() bool            { return e.is(yaml.MappingNode) && !e.isTemplate() }

// isTemplate reports an unquoted {{ x }}, which YAML reads as a mapping whose key is a mapping.
func (e element) isTemplate() bool {
	return e.is(yaml.MappingNode) && len(e.node.Content) == 2 && e.node.Content[0].Kind == yaml.MappingNode
}

func (e element) isScalar() bool { return e.is(yaml.ScalarNode) || e.isTemplate() }

func (e element) text() string {
	switch {
	case e.isTemplate():
		return "{{ }}"
	case e.absent() || !e.isScalar():
		return ""
	}
	return e.node.Value
}

// items lists a sequence. Any other value is a list of itself, as Compose and merge keys allow.
func (e element) items() []element {
	if e.absent() {
		return nil
	}
	if !e.is(yaml.SequenceNode) {
		return []element{e}
	}
	var items []element
	for _, n := range e.node.Content {
		items = append(items, e.child(n, n.Line))
	}
	return items
}

// fields lists a mapping. Its own keys win over merged ones, and an earlier merge over a later.
func (e element) fields() []element {
	if !e.isMap() {
		return nil
	}
	var own, merged []element
	taken := map[string]bool{}
	for pair := range slices.Chunk(e.node.Content, 2) {
		field := e.child(pair[1], pair[0].Line)
		if pair[0].Tag == "!!merge" {
			for _, source := range field.items() {
				merged = append(merged, source.fields()...)
			}
			continue
		}
		field.key = e.child(pair[0], 0).text()
		own, taken[field.key] = append(own, field), true
	}
	var fields []element
	for _, field := range merged {
		if !taken[field.key] {
			fields, taken[field.key] = append(fields, field), true
		}
	}
	return append(fields, own...)
}

func (e element) get(path ...string) element {
	for _, key := range path {
		fields := e.fields()
		at := slices.IndexFunc(fields, func(field element) bool { return field.key == key })
		if at < 0 {
			return element{file: e.file, line: e.line}
		}
		e = fields[at]
	}
	return e
}

func (e element) errorf(format string, args ...any) error {
	return errorAt(e.file, e.line, format, args...)
}

// count reads text, which is the element's, as a number of replicas or partitions.
func (e element) count(text string, least, most int) (int, error) {
	if placeholder.MatchString(text) {
		return 0, e.errorf("%s is a placeholder; fill it in first", e.key)
	}
	number, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || number < least || number > most {
		return 0, e.errorf("%s must be a whole number from %d to %d", e.key, least, most)
	}
	return number, nil
}
