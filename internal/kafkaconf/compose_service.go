package kafkaconf

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

const maxEnvEntries = 1000

// containerOf takes what lint needs from a service of the merged model.
func (p *composeProject) containerOf(service element) (container, error) {
	place := p.placeOf(service.key)
	c := container{
		name: service.key, identity: "service " + service.key, file: place.file, line: place.line,
		fileIndex: p.fileIndexes[service.key], image: service.get("image").text(), replicas: 1,
	}
	for _, key := range []string{"entrypoint", "command"} {
		if command := service.get(key); !command.absent() {
			c.scripts = append(c.scripts, scriptAt(p.placeOf(c.name, key), texts(command)...))
		}
	}
	for _, hook := range service.get("post_start").items() {
		c.hooks = append(c.hooks, scriptAt(p.placeOf(c.name, "post_start"), texts(hook.get("command"))...))
	}
	for _, path := range [][]string{{"scale"}, {"deploy", "replicas"}} {
		if replicas := service.get(path...); !replicas.absent() {
			count, err := p.placeOf(c.name, path...).parseCount(replicas.text(), 0, maxReplicas)
			if err != nil {
				return c, err
			}
			c.replicas = count
		}
	}
	c.disabled = !p.inActiveProfile(texts(service.get("profiles")))
	c.mounts = p.mountsOf(service)
	return c, p.readEnvironment(&c, service)
}

// placeOf finds the definition of a service's field that wins. With no path, it finds the service's name.
func (p *composeProject) placeOf(service string, path ...string) element {
	definitions := p.definitions[service]
	for _, definition := range slices.Backward(definitions) {
		if field := definition.get(path...); len(path) > 0 && !field.absent() {
			return field
		}
	}
	for _, definition := range definitions {
		if definition.key == service {
			return definition
		}
	}
	return element{file: p.first()}
}

func (p *composeProject) inActiveProfile(profiles []string) bool {
	for active := range strings.SplitSeq(p.vars.values["COMPOSE_PROFILES"], ",") {
		if active == "*" || slices.Contains(profiles, strings.TrimSpace(active)) {
			return true
		}
	}
	return len(profiles) == 0
}

func (p *composeProject) mountsOf(service element) []mount {
	var mounts []mount
	for _, key := range []string{"volumes", "configs", "tmpfs"} {
		for _, item := range service.get(key).items() {
			m := mount{target: item.get("target").text(), place: p.placeOf(service.key, key)}
			switch {
			case key == "tmpfs":
				m.target, _, _ = strings.Cut(item.text(), ":")
				m.volatile = InMemory
			case item.get("type").text() == "tmpfs":
				m.volatile = InMemory
			case key == "configs":
				m.target = cmp.Or(m.target, "/"+item.get("source").text())
				m.unread = true
			default:
				m.unread = true
			}
			mounts = append(mounts, m)
		}
	}
	return mounts
}

// readEnvironment lists the variables of the env_file entries, then those of the environment, which win.
func (p *composeProject) readEnvironment(c *container, service element) error {
	values := p.environmentOf(service)
	if err := p.readEnvFiles(c, service, values.Clone()); err != nil {
		return err
	}
	var places []Setting
	for _, definition := range p.definitions[c.name] {
		written := definition.get("environment")
		for _, entry := range entriesOf(written) {
			name, _, _ := variableOf(written, entry)
			places = append(places, Setting{Key: name, File: entry.file, Line: entry.line})
		}
	}
	c.environment = append(c.environment, locateVariables(values, places, Setting{File: c.file, Line: c.line})...)
	return nil
}

// environmentOf reads a service's environment field. A name with no value takes that of the shell.
func (p *composeProject) environmentOf(service element) types.Mapping {
	values := types.Mapping{}
	environment := service.get("environment")
	for _, entry := range entriesOf(environment) {
		name, value, assigned := variableOf(environment, entry)
		if !assigned {
			value, assigned = p.vars.values[name]
		}
		if !assigned {
			value = "${" + name + "}"
		}
		values[name] = value
	}
	return values
}

// readEnvFiles adds the entries of a service's env files to the container. They may use the earlier variables.
func (p *composeProject) readEnvFiles(c *container, service element, earlier types.Mapping) error {
	place := p.placeOf(c.name, "env_file")
	for _, file := range service.get("env_file").items() {
		path := p.shownPath(file.get("path").text())
		switch {
		case missing(path) && file.get("required").text() == "false" && !placeholder.MatchString(path):
			continue
		case missing(path):
			c.unread = append(c.unread, place.notice("this env_file does not exist, so its settings are not read"))
			continue
		}
		entries, err := p.vars.readEnvFile(path, earlier)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			earlier[entry.Key] = entry.Value
		}
		c.environment = append(c.environment, entries...)
		if len(c.environment) > maxEnvEntries {
			return place.errorf("the env_file entries of this service are more than %d", maxEnvEntries)
		}
	}
	return nil
}

func variableOf(environment, entry element) (name, value string, assigned bool) {
	if environment.isMap() {
		return entry.key, entry.text(), !entry.absent()
	}
	return strings.Cut(entry.text(), "=")
}

// locateVariables lists variables in the order in which they were first written, each at the last place that names it.
// One that no place names is put at the fallback.
func locateVariables(values types.Mapping, places []Setting, fallback Setting) []Setting {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		places = append(places, Setting{Key: name})
	}
	var entries []Setting
	index := map[string]int{}
	for _, place := range places {
		value, set := values[place.Key]
		at, listed := index[place.Key]
		if !set {
			continue
		}
		if !listed {
			at = len(entries)
			index[place.Key] = at
			entries = append(entries, Setting{Key: place.Key, Value: value, File: fallback.File, Line: fallback.Line})
		}
		if place.File != "" {
			entries[at].File, entries[at].Line = place.File, place.Line
		}
	}
	return entries
}
