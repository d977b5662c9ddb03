// Dist writes an archive for each platform, and their checksums, into the folder dist.
// Arguments such as linux/arm64 choose among the platforms.
package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"orkas/internal/version"
)

const folder = "dist"

func main() {
	platforms := os.Args[1:]
	if len(platforms) == 0 {
		platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	}
	if err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o755)); err != nil {
		log.Fatal(err)
	}
	var sums []byte
	for _, platform := range platforms {
		archive, sum, err := release(platform)
		if err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sum, archive)
		fmt.Println(filepath.Join(folder, archive))
	}
	if err := os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums, 0o644); err != nil {
		log.Fatal(err)
	}
}

// goFor runs the go command for a platform.
func goFor(platform string, args ...string) (string, error) {
	system, architecture, _ := strings.Cut(platform, "/")
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture), os.Stderr
	output, err := cmd.Output()
	return strings.TrimSpace(string(output)), err
}

func release(platform string) (archive string, sum []byte, err error) {
	stage, err := os.MkdirTemp("", "orkas-dist")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	name := "orkas-" + version.Number + "-" + strings.Replace(platform, "/", "-", 1)
	if err := fill(filepath.Join(stage, name), platform); err != nil {
		return "", nil, err
	}
	archive, pack := name+".tar.gz", packTar
	if strings.HasPrefix(platform, "windows/") {
		archive, pack = name+".zip", packZip
	}
	file, err := os.Create(filepath.Join(folder, archive))
	if err != nil {
		return "", nil, err
	}
	hash := sha256.New()
	err = errors.Join(pack(io.MultiWriter(file, hash), os.DirFS(stage)), file.Close())
	return archive, hash.Sum(nil), err
}

func fill(dir, platform string) error {
	if err := os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")); err != nil {
		return err
	}
	for _, name := range []string{"README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE"} {
		text, err := os.ReadFile(name)
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), text, 0o644)); err != nil {
			return err
		}
	}
	text, err := notices(platform)
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "THIRD-PARTY-NOTICES.txt"), text, 0o644)); err != nil {
		return err
	}
	_, err = goFor(platform, "build", "-trimpath", "-ldflags=-s", "-o", dir, "./cmd/orkas")
	return err
}

func packTar(out io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(out io.Writer, files fs.FS) error {
	archive := zip.NewWriter(out)
	return errors.Join(archive.AddFS(files), archive.Close())
}
