package knowledge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"orkas/internal/home"
)

const maxRoots = 2000

// Roots are the real paths of the files and folders that the user has added, in order.
type Roots []string

type rootsFile struct {
	Paths Roots `json:"paths"`
}

// LoadRoots reads a home's roots.
func LoadRoots(dir home.Home) (Roots, error) {
	text, err := home.Read(dir.Knowledge())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var file rootsFile
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read (%w): repair it, or delete it and add the folders again", dir.Knowledge(), err)
	}
	slices.Sort(file.Paths)
	return file.Paths, nil
}

func (r Roots) save(dir home.Home) error {
	if len(r) == 0 {
		return os.RemoveAll(dir.Knowledge())
	} else if len(r) > maxRoots {
		return fmt.Errorf("the knowledge base takes up to %d paths: add folders in place of their files", maxRoots)
	}
	text, err := json.MarshalIndent(rootsFile{r}, "", "  ")
	if err != nil {
		return err
	}
	return home.Replace(dir.Knowledge(), append(text, '\n'))
}

// holding returns the positions of the roots that are a path or lie above it.
func (r Roots) holding(path string) (positions []int) {
	for below := ""; path != below; below, path = path, filepath.Dir(path) {
		if i, found := slices.BinarySearch(r, path); found {
			positions = append(positions, i)
		}
	}
	return positions
}

func (r Roots) with(path string) Roots {
	if i, found := slices.BinarySearch(r, path); !found {
		return slices.Insert(r, i, path)
	}
	return r
}

// without takes a path as it was added or by any link to it, whether or not it still exists.
func (r Roots) without(path string) (Roots, error) {
	resolved, _ := filepath.EvalSymlinks(path)
	parent, _ := filepath.EvalSymlinks(filepath.Dir(path))
	spellings := []string{path, filepath.Join(parent, filepath.Base(path)), resolved}
	for _, spelling := range spellings {
		if i := slices.Index(r, spelling); i >= 0 {
			return slices.Delete(r, i, i+1), nil
		}
	}
	if above := r.holding(spellings[1]); len(above) > 0 {
		return nil, fmt.Errorf("%s came with the folder %s: remove that, or name it in a .gitignore there", path, r[above[0]])
	}
	return nil, fmt.Errorf("%s is not in the knowledge base: `orkas kb list` shows what is", path)
}
