package kafkaconf

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// springFile is one of a Spring Boot application's files.
type springFile struct {
	path      string
	profile   string // from a name such as application-prod.yml
	named     bool   // the user named it; any other was found beside one that is named
	documents [][]Setting
}

// springFolder is the files that Spring Boot would load together.
type springFolder struct {
	dir   string // empty for a file of another name, which stands alone
	files []springFile
}

var (
	springFileName   = regexp.MustCompile(`^application(?:-([\w.-]+))?\.(?:properties|ya?ml)$`)
	springKey        = regexp.MustCompile(`^spring\.(kafka|cloud|application|profiles|config|datasource|main)\b`)
	springBlock      = regexp.MustCompile(`(?m)^["']?spring(\.(cloud|kafka)[\w.-]*)?["']?:\s*(#.*)?$`)
	springDottedKey  = regexp.MustCompile(`(?m)^spring\.[\w.-]+:`)
	kafkaBlock       = regexp.MustCompile(`(?ms)^kafka:.*\bbootstrap[.-]servers:`)
	documentBoundary = regexp.MustCompile(`(?m)^[#!]---\s*?$`)
)

// isApplicationYAML reports whether the file is Spring Boot's YAML, or another application's with a client under kafka.
func isApplicationYAML(file source) bool {
	name := filepath.Base(file.path)
	switch {
	case springBlock.MatchString(file.text) && !strings.Contains(name, "values"):
		return true
	case !file.hasExtension(".yml", ".yaml") || strings.Contains(name, "values"):
		return false
	}
	named := springFileName.MatchString(name) || kafkaBlock.MatchString(file.text)
	return springDottedKey.MatchString(file.text) || named && !yamlStart.MatchString(file.text)
}

func isSpringProperties(path string, settings []Setting) bool {
	named := springFileName.MatchString(filepath.Base(path))
	return anyKey(settings, springKey) || named && !slices.ContainsFunc(settings, Setting.known)
}

// readSpring keeps a file until all are read, because a later one may be a profile of the same application.
func (r *reader) readSpring(file source) error {
	parsed, err := parseSpringFile(file)
	if err != nil {
		return err
	}
	if err := checkProgram(file.path, slices.Concat(parsed.documents...)); err != nil {
		return err
	}
	parsed.named = true
	dir := ""
	if !file.embedded && springFileName.MatchString(filepath.Base(file.path)) {
		dir = filepath.Dir(file.path)
	}
	at := slices.IndexFunc(r.spring, func(f springFolder) bool { return dir != "" && f.dir == dir })
	if at < 0 {
		at = len(r.spring)
		r.spring = append(r.spring, springFolder{dir: dir})
	}
	r.spring[at].files = append(r.spring[at].files, parsed)
	return nil
}

func parseSpringFile(file source) (springFile, error) {
	parsed := springFile{path: file.path}
	if name := springFileName.FindStringSubmatch(filepath.Base(file.path)); name != nil && !file.embedded {
		parsed.profile = name[1]
	}
	if !file.embedded && (file.hasExtension(".yml", ".yaml") || isApplicationYAML(file)) {
		documents, err := parseYAML(file.path, file.text)
		for _, document := range documents {
			parsed.documents = append(parsed.documents, flatten("", document))
		}
		return parsed, err
	}
	properties, err := parseProperties(file.path, file.text)
	if err != nil {
		return parsed, err
	}
	boundaries := boundaryLines(file.text)
	parsed.documents = make([][]Setting, len(boundaries)+1)
	for _, p := range properties {
		if bare := strings.TrimFunc(p.key, invisible); bare != p.key && governsDurability(bare) {
			return parsed, errorAt(file.path, p.line,
				"an invisible character, such as a no-break space, is part of this key; delete that character")
		}
		at, _ := slices.BinarySearch(boundaries, p.line)
		parsed.documents[at] = append(parsed.documents[at], springSetting(p.key, p.value, file.path, p.line))
	}
	return parsed, nil
}

// boundaryLines lists the lines that separate the documents of a properties file.
func boundaryLines(text string) []int {
	var numbers []int
	for i, line := range splitLines(text) {
		if documentBoundary.MatchString(line) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

var brackets = strings.NewReplacer(".[", ".", "[", ".", "]", "")

// springSetting turns a key such as properties[linger.ms] into its form with dots.
func springSetting(key, value, file string, line int) Setting {
	return newSetting(key, value, file, line).renamed(brackets.Replace(key))
}

// flatten gives each value of a YAML document its key with dots. A list of plain values becomes one, with commas.
func flatten(key string, e element) []Setting {
	var settings []Setting
	switch {
	case e.isMap():
		for _, field := range e.fields() {
			settings = append(settings, flatten(strings.TrimPrefix(key+"."+field.key, "."), field)...)
		}
	case e.is(yaml.SequenceNode):
		var values []string
		for i, item := range e.items() {
			if item.isScalar() {
				values = append(values, item.text())
			} else {
				settings = append(settings, flatten(key+"["+strconv.Itoa(i)+"]", item)...)
			}
		}
		if len(values) > 0 {
			settings = append(settings, springSetting(key, strings.Join(values, ","), e.file, e.line))
		}
	default:
		settings = append(settings, springSetting(key, e.text(), e.file, e.line))
	}
	return settings
}

// addSiblings reads the application's other files in the folder, as Spring Boot does, and puts all in its order.
func (f *springFolder) addSiblings() error {
	if f.dir == "" {
		return nil
	}
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return errorAt(f.dir, 0, "cannot be listed, so the files of the application's other profiles cannot be found")
	}
	for _, entry := range entries {
		path := filepath.Join(f.dir, entry.Name())
		isRead := slices.ContainsFunc(f.files, func(file springFile) bool { return filepath.Clean(file.path) == path })
		if isRead || entry.IsDir() || !springFileName.MatchString(entry.Name()) {
			continue
		}
		file, err := readSource(path)
		if err != nil {
			return err
		}
		parsed, err := parseSpringFile(file)
		if err != nil {
			return err
		}
		f.files = append(f.files, parsed)
	}
	// In one folder, a properties file wins over a YAML file.
	precedence := func(file springFile) int {
		return slices.Index([]string{".yaml", ".yml", ".properties"}, filepath.Ext(file.path))
	}
	slices.SortStableFunc(f.files, func(a, b springFile) int { return cmp.Compare(precedence(a), precedence(b)) })
	return nil
}
