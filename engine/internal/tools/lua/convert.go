package lua

import (
	"errors"
	"fmt"
	"math"

	glua "github.com/yuin/gopher-lua"
)

const (
	maxDepth = 100
	// maxValues bounds a result, a request or what json.encode is given. The
	// parent decodes a message with no bound on its memory but this.
	maxValues = 1_000_000
)

// toLua converts what encoding/json decodes. Null becomes nil.
func (v *vm) toLua(value any) glua.LValue {
	switch value := value.(type) {
	case bool:
		return glua.LBool(value)
	case float64:
		return glua.LNumber(value)
	case string:
		return glua.LString(value)
	case []any:
		table := v.CreateTable(len(value), 0)
		table.Metatable = v.array
		for i, item := range value {
			table.RawSetInt(i+1, v.toLua(item))
		}
		return table
	case map[string]any:
		table := v.CreateTable(0, len(value))
		for key, field := range value {
			table.RawSetString(key, v.toLua(field))
		}
		return table
	}
	return glua.LNil
}

// toGo converts a value to what encoding/json encodes.
func (v *vm) toGo(value glua.LValue) (any, error) {
	return (&exporter{array: v.array}).value(value, 0)
}

// exporter converts one value, and counts its parts.
type exporter struct {
	array  *glua.LTable
	values int
}

func (e *exporter) count(values int) error {
	e.values += values
	if e.values > maxValues {
		return fmt.Errorf("a table has more than %d values in all", maxValues)
	}
	return nil
}

func (e *exporter) value(value glua.LValue, depth int) (any, error) {
	switch value := value.(type) {
	case *glua.LNilType:
		return nil, nil
	case glua.LBool:
		return bool(value), nil
	case glua.LString:
		return string(value), nil
	case glua.LNumber:
		if number := float64(value); !math.IsNaN(number) && !math.IsInf(number, 0) {
			return number, nil
		}
		return nil, fmt.Errorf("%v cannot be JSON", value)
	case *glua.LTable:
		if depth > maxDepth {
			return nil, errors.New("a table contains itself, or is nested too deeply")
		}
		return e.table(value, depth)
	}
	return nil, fmt.Errorf("a %s cannot be JSON", value.Type())
}

// table makes an array of a table whose keys are positions, with null for
// a gap, and an object of any other.
func (e *exporter) table(table *glua.LTable, depth int) (any, error) {
	var keys []glua.LValue
	positions, last := 0, 0
	table.ForEach(func(key, _ glua.LValue) {
		keys = append(keys, key)
		if n, ok := key.(glua.LNumber); ok && n >= 1 && n == glua.LNumber(int32(n)) {
			positions, last = positions+1, max(last, int(n))
		}
	})
	var err error
	if dense := positions > 0 && last <= 2*positions; positions == len(keys) && (dense || table.Metatable == e.array) {
		if err := e.count(last); err != nil {
			return nil, err
		}
		items := make([]any, last)
		for i := 0; i < last && err == nil; i++ {
			items[i], err = e.value(table.RawGetInt(i+1), depth+1)
		}
		return items, err
	}
	if err := e.count(len(keys)); err != nil {
		return nil, err
	}
	fields := make(map[string]any, len(keys))
	for _, key := range keys {
		if !glua.LVCanConvToString(key) {
			return nil, fmt.Errorf("a %s cannot be a JSON key", key.Type())
		}
		if fields[key.String()], err = e.value(table.RawGet(key), depth+1); err != nil {
			return nil, err
		}
	}
	return fields, nil
}
