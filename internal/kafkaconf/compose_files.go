package kafkaconf

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	maxServices = 1000
	maxExtends  = 10
	maxIncludes = 100
)

var remotePath = regexp.MustCompile(`^([a-z][a-z0-9+]*://|git@|github\.com/)`)

// checkFiles visits every file that compose-go will read, before it does. It enforces the size limits, and records
// where each service is defined.
func (p *composeProject) checkFiles() (err error) {
	dir := filepath.Dir(p.first())
	p.vars, err = variablesIn(dir)
	if err != nil {
		return err
	}
	p.definitions, p.fileIndexes = map[string][]element{}, map[string]int{}
	for _, file := range p.files {
		if err := p.checkDocument(file.element, folder{path: dir, fileIndex: file.fileIndex}); err != nil {
			return err
		}
	}
	return nil
}

// folder is what the paths in a document are relative to.
type folder struct {
	path      string
	fileIndex int
	included  bool
}

func (p *composeProject) parse(path string) ([]element, error) {
	if documents, seen := p.parsed[path]; seen {
		return documents, nil
	}
	file, err := readSource(path)
	if err != nil {
		return nil, err
	}
	if p.parsed == nil {
		p.parsed = map[string][]element{}
	}
	p.parsed[path], err = parseYAML(path, file.text)
	return p.parsed[path], err
}

// pathOf resolves the path that an element holds.
func (p *composeProject) pathOf(e element, in folder) (string, error) {
	// An included file has variables of its own, so its path could be another one than is checked here.
	if in.included && strings.Contains(e.text(), "$") {
		return "", e.errorf("a path with a variable is not followed in an included file; write the path out")
	}
	path, err := p.vars.substitute(e.text(), p.vars.values.Resolve)
	switch {
	case err != nil:
		return "", e.errorf("%v", err)
	case remotePath.MatchString(path):
		return "", e.errorf("names a remote file, and ackproof fetches nothing; " +
			"give it the output of `docker compose config`")
	case placeholder.MatchString(path):
		return "", e.errorf("this path has a variable that is not set; set it")
	case !filepath.IsAbs(path):
		path = filepath.Join(in.path, path)
	}
	if missing(path) {
		return "", e.errorf("names a file or folder that does not exist; check the path")
	}
	return filepath.Abs(path)
}

// addSize adds a part of a file to the size of the whole project, in which include and extends repeat parts.
func (p *composeProject) addSize(e element) error {
	p.bytes += nodeSizes{}.measure(e.node).bytes
	if p.bytes > maxExpanded {
		return e.errorf("the project is too large: with aliases, include and extends expanded it passes 8 MiB")
	}
	return nil
}

func (p *composeProject) checkDocument(document element, in folder) error {
	if err := p.addSize(document); err != nil {
		return err
	}
	for _, include := range document.get("include").items() {
		if err := p.checkInclude(include, in); err != nil {
			return err
		}
	}
	for _, definition := range slices.Concat(document.get("services").fields(), document.get("jobs").fields()) {
		if _, seen := p.fileIndexes[definition.key]; !seen {
			p.serviceNames = append(p.serviceNames, definition.key)
			p.fileIndexes[definition.key] = in.fileIndex
		}
		if len(p.serviceNames) > maxServices {
			return definition.errorf("has more than %d services", maxServices)
		}
		if err := p.checkService(definition.key, document, definition, in, 0); err != nil {
			return err
		}
	}
	return nil
}

func (p *composeProject) checkInclude(include element, in folder) error {
	p.includes++
	if p.includes > maxIncludes {
		return include.errorf("include goes in a circle, or names more than %d files", maxIncludes)
	}
	files := []element{include}
	if include.isMap() {
		files = include.get("path").items()
	}
	inner := folder{fileIndex: in.fileIndex, included: true}
	for i, file := range files {
		path, err := p.pathOf(file, in)
		if err != nil {
			return err
		}
		if i == 0 {
			inner.path, err = p.checkIncludedProject(include, filepath.Dir(path), in)
			if err != nil {
				return err
			}
		}
		documents, err := p.parse(p.shownPath(path))
		if err != nil {
			return err
		}
		for _, document := range documents {
			if err := p.checkDocument(document, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkIncludedProject checks the env files of an include, and returns its folder.
func (p *composeProject) checkIncludedProject(include element, dir string, in folder) (_ string, err error) {
	ownDir, envFiles := include.get("project_directory"), include.get("env_file")
	if in.included && (!ownDir.absent() || !envFiles.absent()) {
		return "", include.errorf("project_directory and env_file are not followed in an included file's include; " +
			"give ackproof the output of `docker compose config`")
	}
	if !ownDir.absent() {
		dir, err = p.pathOf(ownDir, in)
		if err != nil {
			return "", err
		}
	}
	var paths []string
	for _, file := range envFiles.items() {
		path, err := p.pathOf(file, in)
		if err != nil {
			return "", err
		}
		paths = append(paths, path)
	}
	if beside := filepath.Join(dir, ".env"); len(paths) == 0 && isFile(beside) {
		paths = []string{beside}
	}
	earlier := map[string]string{}
	for _, path := range paths {
		entries, err := p.vars.readEnvFile(p.shownPath(path), earlier)
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			earlier[entry.Key] = entry.Value
		}
	}
	return dir, nil
}

// checkService records a definition of the named service, after those that it extends.
func (p *composeProject) checkService(name string, document, definition element, in folder, depth int) error {
	if extends := definition.get("extends"); !extends.absent() {
		if err := p.checkExtends(name, document, extends, in, depth); err != nil {
			return err
		}
	}
	environment := definition.get("environment")
	for _, entry := range entriesOf(environment) {
		if !entry.isScalar() || environment.isScalar() && !environment.tagged("!reset") {
			return entry.errorf("an environment is a list of NAME=value or a mapping of NAME: value; " +
				"write this entry as the others")
		}
	}
	p.definitions[name] = append(p.definitions[name], definition)
	return nil
}

func (p *composeProject) checkExtends(name string, document, extends element, in folder, depth int) error {
	if depth == maxExtends {
		return extends.errorf("extends goes in a circle, or more than %d deep", maxExtends)
	}
	service := extends
	if extends.isMap() {
		service = extends.get("service")
	}
	baseName, err := p.vars.substitute(service.text(), p.vars.values.Resolve)
	if err != nil {
		return service.errorf("%v", err)
	}
	documents := []element{document}
	if file := extends.get("file"); !file.absent() {
		path, err := p.pathOf(file, in)
		if err != nil {
			return err
		}
		in.path = filepath.Dir(path)
		documents, err = p.parse(p.shownPath(path))
		if err != nil {
			return err
		}
	}
	for _, document := range documents {
		base := document.get("services", baseName)
		if base.absent() {
			continue
		}
		if err := p.addSize(base); err != nil {
			return err
		}
		return p.checkService(name, document, base, in, depth+1)
	}
	// An included file may define the base service.
	if extends.get("file").absent() && len(p.definitions[baseName]) > 0 {
		for _, base := range p.definitions[baseName] {
			if err := p.addSize(base); err != nil {
				return err
			}
			p.definitions[name] = append(p.definitions[name], base)
		}
		return nil
	}
	return extends.errorf("extends the service %q, which is not defined there", baseName)
}

// entriesOf lists an environment, which is a mapping or a list.
func entriesOf(environment element) []element {
	if environment.isMap() {
		return environment.fields()
	}
	return environment.items()
}
