package resources

import (
	"strconv"

	"github.com/yuin/gopher-lua/ast"
)

type luaKind int

const (
	luaNil luaKind = iota
	luaBool
	luaNumber
	luaString
	luaTable
	luaFunction
	luaComputed // known only by running the script
)

// luaValue is what the syntax tree alone says of an expression.
type luaValue struct {
	kind   luaKind
	line   int
	truth  bool
	number float64
	text   string
	table  *luaFields
	body   *[]ast.Stmt // of a function whose effects are not yet accounted for
}

type luaFields struct {
	items  []luaValue
	fields map[string]luaValue
	// open says that code which was not followed may have added to the table.
	open bool
}

func (v luaValue) field(key string) luaValue {
	if v.kind == luaTable {
		if field, ok := v.table.fields[key]; ok {
			return field
		}
	}
	if v.kind == luaComputed || v.kind == luaTable && v.table.open {
		return luaValue{kind: luaComputed}
	}
	return luaValue{}
}

// literal reports whether all of v is known without running the script. It gives up
// after visiting budget values, since a table may contain itself, or hold one long text many times.
func (v luaValue) literal(budget *int) bool {
	const bytesPerValue = 128
	*budget -= 1 + len(v.text)/bytesPerValue
	if *budget < 0 || v.kind == luaComputed {
		return false
	}
	if v.kind != luaTable {
		return true
	}
	known := !v.table.open
	for _, item := range v.table.items {
		known = known && item.literal(budget)
	}
	for key, field := range v.table.fields {
		*budget -= len(key) / bytesPerValue
		known = known && field.literal(budget)
	}
	return known
}

// luaFolder does constant folding: it works out the values of a script's top level without
// running it. A value that a branch, a loop or a call may change gets the kind luaComputed.
type luaFolder struct {
	names map[string]luaValue
	// unsure is set inside code that may run any number of times.
	unsure bool
	// joined counts the bytes of folded concatenations.
	joined int
	// depth counts the blocks and expressions around the current one.
	depth int
	// tooDeep is a line at which depth passed its limit, or 0.
	tooDeep int
}

// chunk returns the table that a script returns, or else sets as global.
func (f *luaFolder) chunk(chunk []ast.Stmt, global string) luaValue {
	f.names = map[string]luaValue{}
	// A connector declares nothing but its function, so its table is there from the start.
	if global == "connector" {
		f.names[global] = luaValue{kind: luaTable, line: 1, table: &luaFields{fields: map[string]luaValue{}}}
	}
	f.block(chunk)
	if len(chunk) > 0 {
		if last, ok := chunk[len(chunk)-1].(*ast.ReturnStmt); ok && len(last.Exprs) > 0 {
			return f.value(last.Exprs[0])
		}
	}
	return f.names[global]
}

// descend reports whether one more level is within the limit. If so, ascend must follow.
func (f *luaFolder) descend(line int) bool {
	if f.depth > maxScriptDepth {
		f.tooDeep = max(line, 1)
		return false
	}
	f.depth++
	return true
}

func (f *luaFolder) ascend() { f.depth-- }

func (f *luaFolder) block(block []ast.Stmt) {
	for _, statement := range block {
		switch s := statement.(type) {
		case *ast.AssignStmt:
			for i, value := range f.values(s.Rhs, len(s.Lhs)) {
				f.assign(s.Lhs[i], value)
			}
		case *ast.LocalAssignStmt:
			for i, value := range f.values(s.Exprs, len(s.Names)) {
				if _, shadows := f.names[s.Names[i]]; !f.unsure || !shadows {
					f.names[s.Names[i]] = value
				}
			}
		case *ast.FuncDefStmt:
			target := s.Name.Func
			if target == nil {
				target = &ast.AttrGetExpr{Object: s.Name.Receiver, Key: &ast.StringExpr{Value: s.Name.Method}}
			}
			f.assign(target, f.value(s.Func))
		case *ast.FuncCallStmt:
			f.value(s.Expr)
		case *ast.DoBlockStmt:
			f.maybe(s.Stmts)
		case *ast.IfStmt:
			f.maybe(s.Then)
			f.maybe(s.Else)
		case *ast.WhileStmt:
			f.maybe(s.Stmts)
		case *ast.RepeatStmt:
			f.maybe(s.Stmts)
		case *ast.NumberForStmt:
			f.maybe(s.Stmts)
		case *ast.GenericForStmt:
			f.values(s.Exprs, 0)
			f.maybe(s.Stmts)
		}
	}
}

// maybe follows a block that may or may not run. All that it assigns becomes computed.
func (f *luaFolder) maybe(block []ast.Stmt) {
	if len(block) == 0 || !f.descend(block[0].Line()) {
		return
	}
	defer f.ascend()
	before := f.unsure
	f.unsure = true
	f.block(block)
	f.unsure = before
}

func (f *luaFolder) assign(target ast.Expr, value luaValue) {
	if f.unsure {
		value = luaValue{kind: luaComputed}
	}
	switch t := target.(type) {
	case *ast.IdentExpr:
		f.names[t.Value] = value
	case *ast.AttrGetExpr:
		object := f.value(t.Object)
		key := f.value(t.Key)
		switch {
		case object.kind != luaTable:
		case key.kind == luaString:
			object.table.fields[key.text] = value
		default:
			object.table.open = true
		}
	}
}

// values evaluates a list of expressions for n targets.
func (f *luaFolder) values(exprs []ast.Expr, n int) []luaValue {
	var values []luaValue
	for _, expr := range exprs {
		values = append(values, f.value(expr))
	}
	for len(values) < n {
		values = append(values, luaValue{kind: luaComputed})
	}
	return values[:n]
}

func (f *luaFolder) value(expr ast.Expr) luaValue {
	v := luaValue{kind: luaComputed, line: expr.Line()}
	if !f.descend(v.line) {
		return v
	}
	defer f.ascend()
	switch e := expr.(type) {
	case *ast.NilExpr:
		v.kind = luaNil
	case *ast.TrueExpr:
		v.kind, v.truth = luaBool, true
	case *ast.FalseExpr:
		v.kind = luaBool
	case *ast.StringExpr:
		v.kind, v.text = luaString, e.Value
	case *ast.NumberExpr:
		if number, err := strconv.ParseFloat(e.Value, 64); err == nil {
			v.kind, v.number = luaNumber, number
		}
	case *ast.UnaryMinusOpExpr:
		if operand := f.value(e.Expr); operand.kind == luaNumber {
			v.kind, v.number = luaNumber, -operand.number
		}
	case *ast.StringConcatOpExpr:
		left, right := f.value(e.Lhs), f.value(e.Rhs)
		f.joined += len(left.text) + len(right.text)
		if left.kind == luaString && right.kind == luaString && f.joined < 4*maxScriptBytes {
			v.kind, v.text = luaString, left.text+right.text
		}
	case *ast.FunctionExpr:
		v.kind, v.body = luaFunction, new(e.Stmts)
	case *ast.IdentExpr:
		if known, ok := f.names[e.Value]; ok {
			return known
		}
	case *ast.AttrGetExpr:
		object := f.value(e.Object)
		key := f.value(e.Key)
		if key.kind == luaString {
			return object.field(key.text)
		}
	case *ast.LogicalOpExpr:
		if name, ok := e.Lhs.(*ast.IdentExpr); ok && e.Operator == "or" { // agent = agent or {}
			if _, set := f.names[name.Value]; !set && (name.Value == "agent" || name.Value == "tool") {
				return f.value(e.Rhs)
			}
		}
	case *ast.TableExpr:
		v.kind, v.table = luaTable, f.table(e)
	case *ast.FuncCallExpr:
		f.call(e)
	}
	return v
}

func (f *luaFolder) table(e *ast.TableExpr) *luaFields {
	table := &luaFields{fields: map[string]luaValue{}}
	for _, field := range e.Fields {
		value := f.value(field.Value)
		if field.Key == nil {
			table.items = append(table.items, value)
		} else if key := f.value(field.Key); key.kind == luaString {
			table.fields[key.text] = value
		} else {
			table.open = true
		}
	}
	return table
}

// call accounts for what a call may change: the tables it is given, and what
// the script's own function assigns.
func (f *luaFolder) call(e *ast.FuncCallExpr) {
	touched := f.values(e.Args, len(e.Args))
	if e.Func != nil {
		touched = append(touched, f.value(e.Func))
	} else {
		receiver := f.value(e.Receiver)
		touched = append(touched, receiver, receiver.field(e.Method))
	}
	for _, v := range touched {
		switch {
		case v.kind == luaTable && !onlyReads(e.Func):
			v.table.open = true
		case v.kind == luaFunction:
			body := *v.body
			*v.body = nil // follow each function once, so that a recursive one ends
			f.maybe(body)
		}
	}
}

// onlyReads reports whether function is a common one, such as ipairs or table.concat,
// that does not change the table it is given.
func onlyReads(function ast.Expr) bool {
	switch e := function.(type) {
	case *ast.IdentExpr:
		return e.Value == "ipairs" || e.Value == "pairs"
	case *ast.AttrGetExpr:
		key, ok := e.Key.(*ast.StringExpr)
		return ok && (key.Value == "concat" || key.Value == "encode")
	}
	return false
}
