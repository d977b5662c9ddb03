package connectors

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	maxSchemaBytes = 256 << 10
	maxSchemaDepth = 64
	// Flattening spends branchBytes of maxFlattenedBytes on each branch, and on a reference the size of what it repeats.
	branchBytes       = 4 << 10
	maxFlattenedBytes = 1024 * branchBytes
)

// object is a JSON Schema, whose shape is the server's to choose.
type object = map[string]any

// usableSchema returns a tool's schema in the form that every provider takes: an
// object at the root with no choice there, items for each array, and properties for each object.
func usableSchema(given mcp.ToolInputSchema) (json.RawMessage, error) {
	raw, err := json.Marshal(given)
	if err != nil {
		return nil, err
	} else if len(raw) > maxSchemaBytes {
		return nil, fmt.Errorf("its schema is larger than %d KiB", maxSchemaBytes>>10)
	}
	var root object
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&root); err != nil {
		return nil, err
	} else if kind := root["type"]; kind != nil && kind != "" && !hasType(root, "object") {
		return nil, errors.New("its schema is not that of an object")
	}
	budget := maxFlattenedBytes
	root["properties"], root["required"] = flatten(root, root, &budget)
	root["type"] = "object"
	for _, keyword := range []string{"anyOf", "oneOf", "allOf", "not", "enum", "$ref", "$schema"} {
		delete(root, keyword)
	}
	if budget < 0 || !complete(root, maxSchemaDepth) {
		return nil, errors.New("its schema is nested too deeply, or has too many choices at its root")
	}
	return json.Marshal(root)
}

func hasType(schema object, kind string) bool {
	kinds, _ := schema["type"].([]any)
	return schema["type"] == kind || slices.ContainsFunc(kinds, func(other any) bool { return other == kind })
}

// flatten returns the properties that any branch of a schema has, and the names that every choice requires.
func flatten(schema, root object, budget *int) (properties object, required []string) {
	properties, required = object{}, []string{}
	if *budget -= branchBytes; *budget < 0 {
		return properties, required
	}
	own, _ := schema["properties"].(object)
	maps.Copy(properties, own)
	names, _ := schema["required"].([]any)
	for _, name := range names {
		required = append(required, fmt.Sprint(name))
	}
	absorb := func(branch any) []string {
		inner, _ := branch.(object)
		more, needed := flatten(inner, root, budget)
		for name, property := range more {
			if old, known := properties[name]; !known {
				properties[name] = property
			} else if _, isOwn := own[name]; !isOwn && !reflect.DeepEqual(old, property) {
				properties[name] = either(old, property)
			}
		}
		return needed
	}
	all, _ := schema["allOf"].([]any)
	if pointer, ok := schema["$ref"].(string); ok {
		target := follow(root, pointer)
		repeated, _ := json.Marshal(target) // it has just been decoded
		all, *budget = append(all, target), *budget-max(len(repeated)-branchBytes, 0)
	}
	for _, branch := range all {
		required = append(required, absorb(branch)...)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		branches, _ := schema[keyword].([]any)
		var common []string
		for i, branch := range branches {
			if needed := absorb(branch); i == 0 {
				common = needed
			} else {
				common = slices.DeleteFunc(common, func(name string) bool { _, found := slices.BinarySearch(needed, name); return !found })
			}
		}
		required = append(required, common...)
	}
	slices.Sort(required)
	return properties, slices.Compact(required)
}

func either(a, b any) object {
	if choice, _ := a.(object); len(choice) == 1 {
		if branches, ok := choice["anyOf"].([]any); ok {
			return object{"anyOf": append(slices.Clip(branches), b)}
		}
	}
	return object{"anyOf": []any{a, b}}
}

func follow(root object, pointer string) (target any) {
	target = root
	for _, step := range strings.Split(pointer, "/")[1:] {
		inner, _ := target.(object)
		target = inner[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	return target
}

// complete fills in a schema and those within it, and reports whether they end within depth.
func complete(value any, depth int) bool {
	var inner []any
	switch schema := value.(type) {
	case []any:
		inner = schema
	case object:
		if tuple, ok := schema["items"].([]any); ok && len(tuple) > 0 {
			schema["items"] = object{"anyOf": tuple}
		} else if _, ok := schema["items"].(object); !ok && hasType(schema, "array") {
			schema["items"] = object{}
		}
		if _, ok := schema["properties"].(object); !ok && hasType(schema, "object") {
			schema["properties"] = object{}
		}
		if _, ok := schema["required"].(bool); ok || schema["required"] == nil {
			delete(schema, "required")
		}
		for _, keyword := range []string{"items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not", "if", "then", "else", "contains"} {
			inner = append(inner, schema[keyword])
		}
		for _, keyword := range []string{"properties", "patternProperties", "$defs", "definitions"} {
			named, _ := schema[keyword].(object)
			inner = slices.AppendSeq(inner, maps.Values(named))
		}
	default:
		return true
	}
	return depth > 0 && !slices.ContainsFunc(inner, func(each any) bool { return !complete(each, depth-1) })
}
