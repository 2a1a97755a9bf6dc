package kafkaconf

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

const twoServices = `services:
  a: {image: apache/kafka, env_file: safe.env}
  b: {image: apache/kafka, env_file: safe.env}`

// readTree is mustRead for the paths among the files, with safe.env beside them.
func readTree(t *testing.T, files map[string]string, paths ...string) *Config {
	t.Helper()
	namesAndTexts := []string{"+safe.env", "KAFKA_MIN_INSYNC_REPLICAS=2"}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		namesAndTexts = append(namesAndTexts, "+"+name, files[name])
	}
	for _, path := range paths {
		namesAndTexts = append(namesAndTexts, path, files[path])
	}
	return mustRead(t, namesAndTexts...)
}

func TestAnOverrideFileResetsEnvFiles(t *testing.T) {
	files := map[string]string{"base.yml": twoServices, "live.yml": "services: {b: {env_file: !reset []}}"}
	expect(t, onNodes(readTree(t, files, "base.yml", "live.yml"), "min.insync.replicas"), "a=2 b=-")
}

func TestAnOverrideFileResetsAVariable(t *testing.T) {
	config := mustRead(t,
		"a.yml", "services: {k: {image: apache/kafka, environment: {KAFKA_MIN_INSYNC_REPLICAS: 2}}}",
		"b.yml", "services: {k: {environment: {KAFKA_MIN_INSYNC_REPLICAS: !reset null}}}")
	expect(t, onNodes(config, "min.insync.replicas"), "k=-")
}

func TestPathsAreRelativeToTheFirstFile(t *testing.T) {
	files := map[string]string{
		"base.yml": twoServices, "live/live.yml": "services: {b: {env_file: more.env}}",
		"more.env": "\nKAFKA_MIN_INSYNC_REPLICAS=1", "live/more.env": "KAFKA_MIN_INSYNC_REPLICAS=3",
	}
	config := readTree(t, files, "base.yml", "live/live.yml")
	expect(t, onNodes(config, "min.insync.replicas"), "a=2 b=1")
	setting, _ := Last(config.Nodes[1].Settings, "min.insync.replicas")
	expect(t, fmt.Sprint(setting.File, ":", setting.Line), "more.env:2")
}

func TestAnIncludedFileHasItsOwnFolderAndVariables(t *testing.T) {
	files := map[string]string{
		"base.yml": "include: [edge/edge.yml]\n" + twoServices,
		"edge/edge.yml": "services: {c: {image: apache/kafka, " +
			"environment: {KAFKA_MIN_INSYNC_REPLICAS: '${TEST_ISR:-2}'}}}",
		"edge/.env": "TEST_ISR=1",
	}
	expect(t, onNodes(readTree(t, files, "base.yml"), "min.insync.replicas"), "c=1 a=2 b=2")
}

func TestTheOverrideFileBesideIsReadAsComposeWould(t *testing.T) {
	files := map[string]string{
		"docker-compose.yml": twoServices, "other.yml": twoServices, "live.yml": "services: {a: {init: true}}",
		"docker-compose.override.yml": "services: {b: {environment: [KAFKA_MIN_INSYNC_REPLICAS=1]}}",
	}
	for paths, want := range map[string]string{
		"docker-compose.yml": "a=2 b=1", "other.yml": "a=2 b=2", "docker-compose.yml live.yml": "a=2 b=2",
	} {
		expect(t, onNodes(readTree(t, files, strings.Fields(paths)...), "min.insync.replicas"), want)
	}
}

func TestAMissingEnvFileLeavesTheSettingsUnknown(t *testing.T) {
	config := mustRead(t, "a.yml", `services:
  a: {image: apache/kafka, env_file: absent.env}
  b: {image: apache/kafka, env_file: [{path: absent.env, required: false}]}`)
	expect(t, onNodes(config, "min.insync.replicas"), "a=? b=-")
}

func TestProjectsThatAreRefused(t *testing.T) {
	t.Setenv("TEST_SECRET", "hunter2")
	const kafka = "services: {k: {image: apache/kafka, "
	for text, want := range map[string]string{
		"include: [a.yml]":                            "circle",
		"include: ['oci://example.invalid/stack']":    "fetches nothing",
		"include: [absent.yml]":                       "a.yml:1: names a file",
		kafka + "env_file: broken.env}}":              "broken.env",
		kafka + "volumes: ['data::${TEST_SECRET}']}}": "docker compose config",
		kafka + "scale: '${TEST_SECRET}'}}":           "whole number",
	} {
		_, err := read(t, "+broken.env", "A=\"hunter2\n", "a.yml", text)
		if !isBadInput(err, want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
