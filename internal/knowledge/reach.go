package knowledge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/sandbox"
)

var (
	errPrivate = errors.New("it holds credentials, or belongs to Orkas or the system, so agents may not read it")
	errLink    = errors.New("a symbolic link has taken its place: remove it from the knowledge base, and add where the link leads")
	errGone    = errors.New("it does not exist")
)

// secretNames are the files and folders in which credentials are kept, wherever those lie.
var secretNames = []string{
	".env", ".env.*", "*.env", ".envrc", ".ssh", ".gnupg", ".aws", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials",
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.tfstate", "*.tfvars",
	"credentials", "credentials.json", "credentials.toml", "client_secret*.json", "secrets.json", "secrets.toml", "secrets.y*ml", "kubeconfig",
}

func isSecret(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(secretNames, func(pattern string) bool { matches, _ := filepath.Match(pattern, name); return matches })
}

// reach is the sandbox's path check, for each folder that holds knowledge. It is not safe for concurrent use.
type reach struct {
	terms    sandbox.Terms
	policies map[string]*sandbox.Policy
}

func newReach(dir home.Home, environ config.Environ) (*reach, error) {
	terms, err := config.Confinement(dir, environ, "")
	terms.Grants = nil
	return &reach{terms, map[string]*sandbox.Policy{}}, err
}

// enter returns the policy for a real path, if it still is one and agents may see what is there. They may have
// been able to write there, so a link that has come since must not be followed.
func (r *reach) enter(path string) (*sandbox.Policy, fs.FileInfo, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, errGone
	} else if err != nil {
		return nil, nil, err
	} else if resolved != path {
		return nil, nil, errLink
	}
	info, err := os.Lstat(path)
	if err != nil {
		return nil, nil, err
	}
	terms := r.terms
	if terms.Workspace = path; info.Mode().IsRegular() {
		terms.Workspace = filepath.Dir(path)
	} else if !info.IsDir() {
		return nil, nil, errors.New("it is neither a file nor a folder")
	}
	policy := r.policies[terms.Workspace]
	if policy == nil {
		policy, err = sandbox.NewPolicy(terms)
	}
	if err != nil || policy.Workspace != terms.Workspace || policy.Hidden(path) || isSecret(filepath.Base(path)) {
		return nil, nil, errPrivate
	}
	r.policies[terms.Workspace] = policy
	return policy, info, nil
}

// admit returns the real path of something that may be added.
func (r *reach) admit(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = errGone
	case err != nil:
	case !filepath.IsAbs(resolved) || !utf8.ValidString(resolved):
		err = errors.New("its path is not absolute, or not UTF-8")
	default:
		_, _, err = r.enter(resolved)
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot be added: %w", path, err)
	}
	return resolved, nil
}

// OpenFile opens a file that is known to be in the knowledge base, unless it has since become something else.
func OpenFile(dir home.Home, environ config.Environ, path string) (*os.File, error) {
	r, err := newReach(dir, environ)
	if err != nil {
		return nil, err
	}
	policy, _, err := r.enter(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return open(policy, path)
}

func open(policy *sandbox.Policy, path string) (*os.File, error) {
	if resolved, err := policy.Resolve(path); err != nil || resolved != path {
		return nil, errLink
	}
	return policy.Open(path)
}
