package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
)

// privateInHome is where people keep credentials, under their home folder.
var privateInHome = []string{
	".orkas", ".config/orkas", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc",
	".git-credentials", ".config/git/credentials", ".pypirc", ".cargo/credentials.toml", ".password-store",
	".config/gcloud", ".config/gh", ".local/share/keyrings", "Library/Keychains",
	".cargo/credentials", ".gem/credentials", ".terraform.d/credentials.tfrc.json", ".vault-token", ".pgpass", ".my.cnf",
	".local/share/opencode/auth.json", ".codex/auth.json", ".claude/.credentials.json", ".env", ".bash_history", ".zsh_history",
}

// startupInHome are the files that shells run at start, and where keys get exported.
var startupInHome = []string{
	".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases",
	".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout", ".cshrc", ".tcshrc", ".kshrc", ".config/fish",
}

// gitConfigInHome are the git settings that apply to every repository.
var gitConfigInHome = []string{".gitconfig", ".config/git/config"}

// inHome returns where names really lie under home, a real path or empty.
func inHome(home string, names []string) (paths []string) {
	if home == "" {
		return nil
	}
	for _, name := range names {
		path := filepath.Join(home, name)
		// Most are absent or no link, and one look is cheaper than following the whole path.
		if _, err := os.Readlink(path); err == nil || filepath.Dir(path) != home {
			path = realPath(path)
		}
		paths = append(paths, path)
	}
	return paths
}

func systemFolders() []string {
	switch runtime.GOOS {
	case "windows":
		drive := os.Getenv("SystemDrive")
		return []string{drive + `\Windows`, drive + `\Program Files`, drive + `\Program Files (x86)`, drive + `\ProgramData`}
	case "darwin":
		return []string{"/Applications", "/Library", "/System", "/bin", "/dev", "/private/etc", "/private/var/db", "/private/var/run", "/sbin", "/usr"}
	}
	return []string{
		"/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/proc", "/run", "/sbin", "/snap", "/sys", "/usr",
		"/var/lib", "/var/log", "/var/spool",
	}
}

// removableDrives lies in a system folder without being one.
const removableDrives = "/run/media"
