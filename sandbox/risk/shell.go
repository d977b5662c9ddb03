package risk

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// list, like every method that reads a command, returns what it prints.
func (a *assessor) list(statements []*syntax.Stmt) string {
	output := unknown
	for _, statement := range statements {
		if printed := a.statement(statement); len(statements) == 1 {
			output = printed
		}
	}
	return output
}

func (a *assessor) statement(s *syntax.Stmt) string {
	a.depth++
	defer func() { a.depth-- }()
	if s == nil || !a.spend(1) {
		return unknown
	}
	if s.Background {
		foreground := *s
		foreground.Background = false
		return a.subshell(func() string { return a.statement(&foreground) })
	}
	stdin, diverted := a.stdin, false
	for _, redirect := range s.Redirs {
		diverted = a.redirect(redirect) || diverted
	}
	output := a.command(s.Cmd)
	a.stdin = stdin
	if diverted {
		return unknown
	}
	return output
}

// redirect reports whether r moves standard output.
func (a *assessor) redirect(r *syntax.Redirect) bool {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		if a.stdin = ""; r.Hdoc == nil {
			return false
		}
		if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
			a.stdin = r.Hdoc.Lit()
		} else {
			a.stdin = a.join(r.Hdoc.Parts, true)
		}
		return false
	case syntax.WordHdoc:
		a.stdin = a.text(r.Word)
		return false
	}
	reads := r.Op == syntax.RdrIn || r.Op == syntax.DplIn
	if reads || r.Op == syntax.RdrInOut {
		a.stdin = unknown
	}
	for _, target := range a.fields(r.Word) {
		a.touch(target)
		switch {
		case strings.HasPrefix(target, "/dev/tcp/"), strings.HasPrefix(target, "/dev/udp/"):
			host, _, _ := strings.Cut(target[len("/dev/tcp/"):], "/")
			a.connect([]string{host}, target, vague)
		case !reads && (r.Op != syntax.DplOut || !numeric(target)):
			a.write(target)
		}
	}
	return !reads && (r.N == nil || r.N.Value == "1")
}

func (a *assessor) command(command syntax.Command) string {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.call(c)
	case *syntax.BinaryCmd:
		return a.chain(c)
	case *syntax.Block:
		return a.list(c.Stmts)
	case *syntax.Subshell:
		return a.subshell(func() string { return a.list(c.Stmts) })
	case *syntax.IfClause:
		a.branch(c)
	case *syntax.CaseClause:
		a.text(c.Word)
		for _, item := range c.Items {
			a.fields(item.Patterns...)
			a.maybe(func() { a.list(item.Stmts) })
		}
	case *syntax.WhileClause:
		a.repeat(func() {
			a.list(c.Cond)
			a.list(c.Do)
		})
	case *syntax.ForClause:
		a.loop(c)
	case *syntax.FuncDecl:
		a.define(c)
	case *syntax.DeclClause:
		a.declare(c)
	case *syntax.TestClause:
		a.test(c)
	case *syntax.ArithmCmd:
		a.arithmetic(c.X)
	case *syntax.LetClause:
		a.arithmetic(c.Exprs...)
	case *syntax.TimeClause:
		return a.statement(c.Stmt)
	case *syntax.CoprocClause:
		a.subshell(func() string {
			a.stdin = unknown
			return a.statement(c.Stmt)
		})
	default:
		a.unparsed("uses syntax that is not checked")
	}
	return unknown
}

// chain reads a pipeline, or commands joined by && and ||.
func (a *assessor) chain(last *syntax.BinaryCmd) string {
	isPipe := func(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }
	links := []*syntax.BinaryCmd{last}
	for {
		left := links[len(links)-1].X
		link, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(link) != isPipe(last) || len(left.Redirs) > 0 {
			break
		}
		links = append(links, link)
	}
	slices.Reverse(links)
	if isPipe(last) {
		output := a.subshell(func() string { return a.statement(links[0].X) })
		for _, link := range links {
			output = a.subshell(func() string {
				a.stdin = output
				return a.statement(link.Y)
			})
		}
		return output
	}
	astray := a.astray
	a.statement(links[0].X)
	first, failed, exited := a.snapshot(), false, false
	for _, link := range links {
		if link.Op == syntax.AndStmt {
			// What follows && runs only if a cd before it worked.
			failed, a.astray = failed || a.astray, astray
			a.statement(link.Y)
		} else if a.maybe(func() { a.statement(link.Y) }); exits(link.Y) {
			failed, exited, a.astray = false, true, astray
		}
	}
	skippable := a.dir != first.dir && !exited && !a.made[a.dir] && a.scratch(a.dir+"/x") && !a.scratch(first.dir+"/x")
	first.dir, first.astray = a.dir, skippable || failed && !a.errexit
	a.merge(first)
	return unknown
}

func exits(s *syntax.Stmt) bool {
	switch c := s.Cmd.(type) {
	case *syntax.Block:
		return len(c.Stmts) > 0 && exits(c.Stmts[len(c.Stmts)-1])
	case *syntax.CallExpr:
		return len(c.Args) > 0 && c.Args[0].Lit() == "exit"
	}
	return false
}
