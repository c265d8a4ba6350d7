package main

import (
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"
)

// flowWidth is the longest mapping or list that goes on one line.
const flowWidth = 110

var (
	// neverPruned lists the maps that are never pruned, because an empty string in them is a real value.
	neverPruned = []string{"labels", "annotations", "matchLabels", "nodeSelector"}
	// keptWhenEmpty lists the fields that are kept when empty, because they mean something or a schema requires them.
	keptWhenEmpty = []string{"spec", "emptyDir", "spotMarketOptions", "availableUpdates"}
)

// encode writes objects as YAML documents, without the empty fields that Go's zero values leave behind.
func encode(w io.Writer, objects []object) error {
	enc := yaml.NewEncoder(w)
	enc.SetIndent(2)
	enc.CompactSeqIndent()
	for _, obj := range objects {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return err
		}
		prune(fields)
		var doc yaml.Node
		if err := doc.Encode(fields); err != nil {
			return err
		}
		for _, child := range doc.Content {
			useFlowStyle(child)
		}
		if err := enc.Encode(&doc); err != nil {
			return err
		}
	}
	return enc.Close()
}

// prune removes the empty fields under value, and reports whether value is empty afterwards.
func prune(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if field != nil && slices.Contains(neverPruned, key) {
				continue
			}
			if prune(field) && !slices.Contains(keptWhenEmpty, key) {
				delete(value, key)
			}
		}
		return len(value) == 0
	case []any:
		for _, item := range value {
			prune(item)
		}
		return len(value) == 0
	}
	return value == nil || value == ""
}

// useFlowStyle puts short collections on one line, and returns about how wide node would be on a single line.
func useFlowStyle(node *yaml.Node) int {
	if strings.Contains(node.Value, "\n") {
		return flowWidth + 1
	}
	width := len(node.Value) + 2
	for _, child := range node.Content {
		width += useFlowStyle(child)
	}
	if node.Kind != yaml.ScalarNode && width <= flowWidth {
		node.Style = yaml.FlowStyle
	}
	return width
}
