package risk

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxUnrolled is the longest list whose loop is read once for each item.
const maxUnrolled = 32

type function struct {
	declaration    *syntax.FuncDecl
	called, active bool
}

// maybe reads commands that need not run, and reports whether they change the scope.
func (a *assessor) maybe(body func()) bool {
	before := a.snapshot()
	body()
	return a.merge(before)
}

// repeat reads a loop's body again for as long as a pass changes what the next would do.
func (a *assessor) repeat(body func()) {
	for range 3 {
		names := len(a.vars)
		if !a.maybe(body) && len(a.vars) == names {
			return
		}
	}
}

func (a *assessor) branch(clause *syntax.IfClause) {
	var taken []scope
	for ; clause != nil; clause = clause.Else {
		a.list(clause.Cond)
		skipped := a.snapshot()
		if a.list(clause.Then); len(clause.Cond) > 0 {
			taken, a.scope = append(taken, a.scope), skipped
		}
	}
	for _, other := range taken {
		a.merge(other)
	}
}

func (a *assessor) loop(clause *syntax.ForClause) {
	switch loop := clause.Loop.(type) {
	case *syntax.CStyleLoop:
		a.arithmetic(loop.Init, loop.Cond, loop.Post)
		a.repeat(func() { a.list(clause.Do) })
	case *syntax.WordIter:
		items := a.fields(loop.Items...)
		if !loop.InPos.IsValid() {
			items = a.params
		}
		if len(items) == 0 || len(items) > maxUnrolled {
			items = []string{unknown}
		}
		for _, item := range items {
			pass := func() {
				a.set(loop.Name.Value, item)
				a.list(clause.Do)
			}
			if a.set(loop.Name.Value, item); strings.ContainsAny(item, marks) {
				a.repeat(pass)
			} else {
				a.maybe(pass)
			}
		}
	}
}

func (a *assessor) test(clause *syntax.TestClause) {
	syntax.Walk(clause, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word:
			a.touch(a.text(node))
			return false
		case *syntax.UnaryTest:
			a.Opaque = a.Opaque || node.Op == syntax.TsVarSet
		case *syntax.BinaryTest:
			x, _ := node.X.(*syntax.Word)
			y, _ := node.Y.(*syntax.Word)
			if x != nil && y != nil && in(node.Op.String(), "-eq -ne -lt -le -gt -ge") {
				a.arithmetic(x, y)
				return false
			}
		}
		return a.spend(1)
	})
}

func (a *assessor) define(declaration *syntax.FuncDecl) {
	known := slices.ContainsFunc(a.functions, func(f *function) bool { return f.declaration == declaration })
	if a.spend(len(a.functions)/16) && !known && declaration.Name != nil {
		a.functions = append(a.functions, &function{declaration: declaration})
	}
}

// callFunctions reads every function of that name, since any may be the one in force.
func (a *assessor) callFunctions(name string, params []string) {
	a.spend(len(a.functions) / 16)
	for _, f := range a.functions {
		if f.declaration.Name.Value == name {
			a.enter(f, params)
		}
	}
}

func (a *assessor) enter(f *function, params []string) {
	if f.active {
		a.unparsed("has a function that calls itself")
		return
	}
	f.called, f.active = true, true
	a.maybe(func() {
		outer := a.params
		a.params = params
		a.statement(f.declaration.Body)
		a.params = outer
	})
	f.active = false
}

// uncalledFunctions reads the functions that a trap or a child shell might call.
func (a *assessor) uncalledFunctions() {
	for i := 0; i < len(a.functions); i++ {
		if f := a.functions[i]; !f.called {
			a.enter(f, []string{unknown})
		}
	}
}
