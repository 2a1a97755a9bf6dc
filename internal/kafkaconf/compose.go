package kafkaconf

import (
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxServices   = 1000
	maxExtends    = 10
	maxEnvEntries = 1000
)

// project is the Compose files, merged by service as `docker compose -f a -f b` merges them.
type project struct {
	file     string
	vars     *variables
	services []*service
	extended map[string]element // the files that extends names, each parsed once
}

type service struct {
	name, file string
	line, rank int
	image      string
	command    string // with the entrypoint
	profiles   []string
	replicas   int
	// The keys of these are the variables' own names. The environment wins over the files, whatever their order.
	fromFiles, environment []Setting
	// unread holds the other sources of settings, which matter only if the service turns out to run Kafka.
	unread []Notice
}

func (r *reader) readCompose(document element) (err error) {
	p := &r.compose
	if p.vars == nil {
		p.file, p.extended = document.file, map[string]element{}
		if p.vars, err = variablesBeside(document.file); err != nil {
			return err
		}
	}
	if include := document.get("include"); !include.absent() {
		r.notice(include.file, include.line, "include is not followed; name the included files too")
	}
	for _, definition := range document.get("services").fields() {
		at := slices.IndexFunc(p.services, func(s *service) bool { return s.name == definition.key })
		if at < 0 {
			if at = len(p.services); at == maxServices {
				return definition.errorf("has more than %d services", maxServices)
			}
			p.services = append(p.services, &service{name: definition.key, file: definition.file, line: definition.line, rank: r.rank, replicas: 1})
		}
		if err := p.merge(p.services[at], document, definition, 0); err != nil {
			return err
		}
	}
	return nil
}

// merge lays one definition over a service.
func (p *project) merge(s *service, document, definition element, depth int) error {
	if extends := definition.get("extends"); !extends.absent() {
		if err := p.extend(s, document, extends, depth); err != nil {
			return err
		}
	}
	for _, field := range definition.fields() {
		var err error
		switch field.key {
		case "image":
			s.image, err = p.vars.of(field)
		case "command", "entrypoint":
			s.mergeCommand(field)
		case "profiles":
			s.profiles = texts(field)
		case "scale":
			err = p.mergeReplicas(s, field)
		case "deploy":
			err = p.mergeReplicas(s, field.get("replicas"))
		case "volumes", "configs":
			s.noteMounts(field)
		case "env_file":
			err = p.mergeEnvFiles(s, field)
		case "environment":
			err = p.mergeEnvironment(s, field)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func texts(list element) []string {
	var all []string
	for _, item := range list.items() {
		all = append(all, item.text())
	}
	return all
}

func (p *project) extend(s *service, document, extends element, depth int) error {
	if depth == maxExtends {
		return extends.errorf("extends goes in a circle, or more than %d deep", maxExtends)
	}
	name := extends.text()
	if extends.isMap() {
		name = extends.get("service").text()
	}
	if file := extends.get("file"); !file.absent() {
		path, err := p.pathOf(file)
		if err != nil {
			return err
		}
		if document, err = p.load(path); err != nil {
			return err
		}
	}
	base := document.get("services", name)
	if !base.isMap() {
		return extends.errorf("extends the service %q, which %s does not define", name, document.file)
	}
	return p.merge(s, document, base, depth+1)
}

func (p *project) load(path string) (element, error) {
	if document, ok := p.extended[path]; ok {
		return document, nil
	}
	text, _, err := readText(path)
	if err != nil {
		return element{}, err
	}
	documents, err := parseYAML(path, text)
	p.extended[path] = append(documents, element{file: path})[0]
	return p.extended[path], err
}

func (p *project) pathOf(e element) (string, error) {
	path, err := p.vars.of(e)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(e.file), path)
	}
	return path, err
}

func (p *project) mergeReplicas(s *service, replicas element) error {
	if replicas.absent() {
		return nil
	}
	text, err := p.vars.of(replicas)
	if err == nil {
		s.replicas, err = replicas.count(text, 0, maxReplicas)
	}
	return err
}

func (s *service) mergeCommand(command element) {
	text := strings.Join(texts(command), " ")
	s.command += " " + text
	if strings.Contains(text, "--override") || strings.Contains(text, ".properties") {
		s.unread = append(s.unread, Notice{command.file, command.line, "this " + command.key + " may give Kafka settings of its own, which are not read"})
	}
}

func (s *service) noteMounts(mounts element) {
	for _, mount := range mounts.items() {
		text := mount.text() + mount.get("target").text()
		if strings.Contains(text, "/mnt/shared/config") || strings.Contains(text, ".properties") && serverName.MatchString(text) {
			s.unread = append(s.unread, Notice{mount.file, mount.line, "the Kafka settings that are mounted here are not read; name that file too"})
		}
	}
}

func (p *project) mergeEnvFiles(s *service, files element) error {
	for _, file := range files.items() {
		optional := file.get("required").text() == "false"
		if file.isMap() {
			file = file.get("path")
		}
		path, err := p.pathOf(file)
		if err != nil {
			return err
		}
		if missing(path) {
			if !optional {
				s.unread = append(s.unread, Notice{file.file, file.line, "this env_file does not exist, so its settings are not read"})
			}
			continue
		}
		entries, err := p.vars.readEnvFile(path)
		if err != nil {
			return err
		}
		if s.fromFiles = append(s.fromFiles, entries...); len(s.fromFiles) > maxEnvEntries {
			return file.errorf("the env_file entries of this service are more than %d", maxEnvEntries)
		}
	}
	return nil
}

func (p *project) mergeEnvironment(s *service, environment element) error {
	if environment.tagged("!override") || environment.tagged("!reset") {
		s.environment = nil
	}
	if environment.tagged("!reset") {
		return nil
	}
	entries := environment.fields()
	if !environment.isMap() {
		entries = environment.items()
	}
	for _, entry := range entries {
		if entry.tagged("!reset") {
			s.environment = slices.DeleteFunc(s.environment, func(old Setting) bool { return old.Key == entry.key })
			continue
		}
		if !entry.isScalar() || environment.isScalar() {
			return entry.errorf("an environment is a list of NAME=value or a mapping of NAME: value; write this entry as the others")
		}
		name, assigned := entry.key, !entry.absent()
		value, err := p.vars.of(entry)
		if err != nil {
			return err
		}
		if !environment.isMap() {
			name, value, assigned = strings.Cut(value, "=")
		}
		if !assigned { // a bare name takes its value from the shell
			if value, assigned = p.vars.lookup(name); !assigned {
				value = "${" + name + "}"
			}
		}
		s.environment = append(s.environment, Setting{Key: name, Value: value, File: entry.file, Line: entry.line})
	}
	return nil
}
