package scenario

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func scalarNode(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func listNode(values []string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, value := range values {
		list.Content = append(list.Content, scalarNode(value))
	}
	return list
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNonEmptyList(node *yaml.Node) bool {
	return node != nil && node.Kind == yaml.SequenceNode && len(node.Content) > 0
}

// valueOf returns nil if the node is not a mapping or lacks the key.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return followAlias(pair[1])
		}
	}
	return nil
}

// lowerTextOf returns a key's value in lower case, or an empty string.
func lowerTextOf(mapping *yaml.Node, key string) string {
	if value := valueOf(mapping, key); value != nil {
		return strings.ToLower(value.Value)
	}
	return ""
}

// setPath sets the value at a path of keys, and makes the mappings that are missing on the way.
func setPath(node *yaml.Node, value string, path ...string) {
	for _, key := range path {
		if valueOf(node, key) == nil {
			mapping := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
			node.Content = append(node.Content, scalarNode(key), mapping)
		}
		node = valueOf(node, key)
	}
	*node = *scalarNode(value)
}

func removeKeys(mapping *yaml.Node, keys ...string) {
	var kept []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if !slices.Contains(keys, pair[0].Value) {
			kept = append(kept, pair...)
		}
	}
	mapping.Content = kept
}

// plainCopy has no alias, no comment and no value of several lines, so that any part of it stands alone on one line.
func plainCopy(node *yaml.Node) *yaml.Node {
	node = followAlias(node)
	plain := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	if strings.Contains(node.Value, "\n") {
		plain.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		plain.Content = append(plain.Content, plainCopy(child))
	}
	return plain
}
