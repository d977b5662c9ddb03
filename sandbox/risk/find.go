package risk

import (
	"slices"
	"strings"
)

// found stands for the paths that find comes upon, by its one root and the name that all must have.
func found(args []string) string {
	roots, tests := findRoots(args)
	if len(roots) > 1 || slices.Contains(args, "-printf") {
		return unknown
	}
	return foundUnder(roots[0], tests)
}

func foundUnder(root string, tests []string) string {
	paths := root + "/" + wild + "*" + vague
	i := slices.IndexFunc(tests, func(test string) bool { return in(test, "-name -delete -exec -execdir -print -print0") })
	negated := slices.ContainsFunc(tests, func(test string) bool { return in(test, "-o -or ! -not ,") })
	if i >= 0 && i+1 < len(tests) && tests[i] == "-name" && !negated {
		paths += "/" + markWild(tests[i+1])
	}
	return paths
}

func findRoots(args []string) (roots, tests []string) {
	for len(args) > 0 && in(args[0], "-H -L -P") {
		args = args[1:]
	}
	n := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || in(arg, "( !") })
	switch {
	case n == 0 || len(args) == 0:
		return []string{"."}, args
	case n < 0:
		return args, nil
	}
	return args[:n], args[n:]
}

func (a *assessor) find(args []string) {
	roots, tests := findRoots(args)
	for _, root := range roots {
		paths := foundUnder(root, tests)
		for i := 0; i < len(tests) && a.spend(1); i++ {
			switch action := tests[i]; action {
			case "-delete":
				a.remove("find -delete", paths)
			case "-fprint", "-fprint0", "-fprintf", "-fls":
				a.write(tests[i+1 : min(i+2, len(tests))]...)
			case "-exec", "-execdir", "-ok", "-okdir":
				start := i + 1
				for i < len(tests) && tests[i] != ";" && (tests[i] != "+" || tests[i-1] != "{}") {
					i++
				}
				a.subshell(func() string {
					words := a.substitute(tests[start:i], "{}", a.path(paths))
					if strings.HasSuffix(action, "dir") {
						a.dir = a.path(foundUnder(root, nil))
					}
					return a.run(words)
				})
			}
		}
	}
}
