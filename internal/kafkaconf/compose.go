package kafkaconf

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/interpolation"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/tree"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"
	"go.yaml.in/yaml/v3"
)

// composeProject holds the Compose files, which compose-go merges as `docker compose -f a -f b` does.
type composeProject struct {
	files []manifest
	vars  *variables
	// definitions lists where the files define each service, and a later place overrides an earlier one. compose-go
	// keeps no line numbers, so a setting's line is looked up here.
	definitions  map[string][]element
	serviceNames []string             // in file order
	fileIndexes  map[string]int       // by service name
	parsed       map[string][]element // by path
	includes     int
	bytes        int
}

func isCompose(document element) bool {
	return document.get("services").isMap() || document.get("include").is(yaml.SequenceNode)
}

// finishCompose merges the files, and makes a server of each service that runs Kafka.
func (r *reader) finishCompose() error {
	p := &r.compose
	if len(p.files) == 0 {
		return nil
	}
	if err := r.addOverrideFile(); err != nil {
		return err
	}
	if err := p.checkFiles(); err != nil {
		return err
	}
	model, err := p.merge()
	if err != nil {
		return err
	}
	var containers []container
	for _, service := range p.inFileOrder(model.get("services").fields()) {
		c, err := p.containerOf(service)
		if err != nil {
			return err
		}
		containers = append(containers, c)
	}
	before := len(r.servers)
	if err := r.addContainers(containers); err != nil {
		return err
	}
	if len(r.servers) == before && len(r.config.Topics) == 0 {
		return errorAt(p.first(), 0, "has no service that runs Kafka: one with a Kafka image, or with KAFKA_* or "+
			"KAFKA_CFG_* listeners, roles or an ID. For a service in a profile, set COMPOSE_PROFILES")
	}
	return nil
}

// first is the first Compose file. The paths in all the files that were given are relative to its folder.
func (p *composeProject) first() string { return p.files[0].file }

var (
	defaultComposeName = regexp.MustCompile(`^(docker-)?compose\.ya?ml$`)
	overrideNames      = []string{
		"compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml",
	}
)

// addOverrideFile adds the file that a plain `docker compose up` loads by itself.
func (r *reader) addOverrideFile() error {
	p := &r.compose
	last := p.files[len(p.files)-1]
	if last.file != p.first() || !defaultComposeName.MatchString(filepath.Base(p.first())) {
		return nil
	}
	for _, name := range overrideNames {
		path := filepath.Join(filepath.Dir(p.first()), name)
		if !isFile(path) {
			continue
		}
		documents, err := p.parse(path)
		for _, document := range documents {
			p.files = append(p.files, manifest{document, last.fileIndex})
		}
		r.notice(path, 0, "this file is read too, since Compose loads it by itself beside %s", filepath.Base(p.first()))
		return err
	}
	return nil
}

// merge returns the merged model. It gives compose-go no loader of remote files, so only local ones can be read.
func (p *composeProject) merge() (_ element, err error) {
	// The library's errors, panics and warnings quote values, which may be secrets.
	refused := errorAt(p.first(), 0, "cannot be loaded as a Compose project; `docker compose config` says why")
	logrus.SetOutput(io.Discard)
	defer func() {
		if recover() != nil {
			err = refused
		}
	}()

	dir, err := filepath.Abs(filepath.Dir(p.first()))
	if err != nil {
		return element{}, refused
	}
	details := types.ConfigDetails{WorkingDir: dir, Environment: p.vars.values}
	for _, file := range p.files {
		quoteTemplates(file.node)
		content, err := yaml.Marshal(file.node)
		if err != nil {
			return element{}, refused
		}
		config := types.ConfigFile{Filename: file.file, Content: content}
		details.ConfigFiles = append(details.ConfigFiles, config)
	}
	substitute := func(text string, lookup template.Mapping) (string, error) {
		expanded, err := p.vars.substitute(text, lookup)
		if err != nil {
			refused = p.placeOfText(text).errorf("%v", err)
		}
		return expanded, err
	}
	merged, err := loader.LoadModelWithContext(context.Background(), details, func(options *loader.Options) {
		options.SetProjectName(loader.NormalizeProjectName(filepath.Base(dir)), true)
		options.SkipValidation = true // the schema would refuse the variables that are kept unset
		options.SkipNormalization = true
		options.SkipDefaultValues = true
		options.MaxNodeVisits = maxExpanded
		options.Interpolate.Substitute = substitute
		options.Interpolate.TypeCastMapping = ignoredFields()
	})
	var node yaml.Node
	if err != nil || node.Encode(merged) != nil {
		return element{}, refused
	}
	return element{node: &node, file: p.first()}, nil
}

// ignoredFields gives a fixed value to the fields that compose-go parses and lint does not use, so that an unset
// variable in one of them is no error.
func ignoredFields() map[tree.Path]interpolation.Cast {
	service := tree.NewPath("services", tree.PathMatchAll)
	one := func(string) (any, error) { return 1, nil }
	return map[tree.Path]interpolation.Cast{
		service.Next("ports").Next(tree.PathMatchList):  one,
		service.Next("ulimits").Next(tree.PathMatchAll): one,
	}
}

// quoteTemplates turns each unquoted {{ x }} into text, so that it is an unknown value and no error.
func quoteTemplates(n *yaml.Node) {
	if e := (element{node: n}); e.isTemplate() {
		n.Value = e.text()
		n.Kind, n.Tag, n.Style = yaml.ScalarNode, "!!str", yaml.DoubleQuotedStyle
		n.Content = nil
	}
	for _, child := range n.Content {
		quoteTemplates(child)
	}
}

// placeOfText finds a value in the files.
func (p *composeProject) placeOfText(text string) element {
	var documents []element
	for _, file := range p.files {
		documents = append(documents, file.element)
	}
	for _, path := range slices.Sorted(maps.Keys(p.parsed)) {
		documents = append(documents, p.parsed[path]...)
	}
	for _, document := range documents {
		if line := lineOfText(document.node, text); line > 0 {
			return element{file: document.file, line: line}
		}
	}
	return element{file: p.first()}
}

func lineOfText(n *yaml.Node, text string) int {
	if n.Kind == yaml.ScalarNode && n.Value == text {
		return n.Line
	}
	for _, child := range n.Content {
		if line := lineOfText(child, text); line > 0 {
			return line
		}
	}
	return 0
}

func (p *composeProject) inFileOrder(services []element) []element {
	slices.SortStableFunc(services, func(a, b element) int {
		return slices.Index(p.serviceNames, a.key) - slices.Index(p.serviceNames, b.key)
	})
	return services
}

// shownPath makes a path from compose-go relative again, where the user gave a relative one.
func (p *composeProject) shownPath(path string) string {
	here, err := filepath.Abs(".")
	if err != nil || filepath.IsAbs(p.first()) {
		return path
	}
	return strings.TrimPrefix(path, here+string(filepath.Separator))
}
