package recall

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	zap "github.com/blevesearch/zapx/v17"
	"github.com/goccy/go-json"

	"orkas/events"
	"orkas/internal/home"
)

const (
	manifestName = "manifest.json"
	vectorsName  = "vectors"
	// format changes with the files' layout or with how text becomes terms. An index in another is started afresh.
	format = 1
)

// manifest names the segments, oldest first. Replacing it is what commits a change.
type manifest struct {
	Format   int           `json:"format"`
	Segments []segmentFile `json:"segments"`
}

type segmentFile struct {
	Name string `json:"name"`
	Sum  uint32 `json:"crc32"`
	// seen is the file as it was when its sum was taken.
	seen fs.FileInfo
}

func (x *Index) path(name string) string { return filepath.Join(x.dir, name) }

func (x *Index) inspect(name string) (f segmentFile, err error) {
	file, err := os.Open(x.path(name))
	if err != nil {
		return f, err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, file); err != nil {
		return f, err
	}
	seen, err := file.Stat()
	return segmentFile{name, sum.Sum32(), seen}, err
}

func (x *Index) openSegment(file segmentFile) (*segment, error) {
	inverted, err := new(zap.ZapPlugin).Open(x.path(file.Name))
	if err != nil {
		return nil, err
	}
	s, err := survey(inverted)
	if err == nil {
		s.file = file
	}
	return s, err
}

// writeSegments returns those that it has written, also with an error.
func (x *Index) writeSegments(mergers []merger) (written []*segment, _ error) {
	for _, m := range mergers {
		s, err := x.writeSegment(m)
		if err != nil {
			return written, err
		}
		written = append(written, s)
	}
	return written, nil
}

func (x *Index) writeSegment(m merger) (*segment, error) {
	name := events.NewID() + ".zap"
	if _, _, err := new(zap.ZapPlugin).Merge(m.pieces, m.dead, x.path(name), nil, nil); err != nil {
		return nil, err
	}
	file, err := x.inspect(name)
	if err != nil {
		return nil, err
	}
	return x.openSegment(file)
}

// load opens what the manifest names. Segments are mapped and trusted, so each must first match its sum.
func (x *Index) load() error {
	text, err := os.ReadFile(x.path(manifestName))
	if err != nil {
		return err
	}
	var m manifest
	if err := json.Unmarshal(text, &m); err != nil {
		return err
	} else if m.Format != format {
		return fmt.Errorf("the index is in format %d", m.Format)
	}
	for _, named := range m.Segments {
		file, err := x.inspect(named.Name)
		if err != nil || file.Sum != named.Sum {
			return errors.Join(err, fmt.Errorf("%s is damaged", named.Name))
		}
		s, err := x.openSegment(file)
		if err != nil {
			return err
		}
		x.segments = append(x.segments, s)
		x.admit(s)
	}
	x.vectors.load()
	return x.sweep()
}

// altered reports whether something else has touched the segments' files since they were opened.
func (x *Index) altered() bool {
	return slices.ContainsFunc(x.segments, func(s *segment) bool {
		now, err := os.Stat(x.path(s.file.Name))
		return err != nil || now.Size() != s.file.seen.Size() || !now.ModTime().Equal(s.file.seen.ModTime())
	})
}

func (x *Index) writeManifest(segments []*segment) error {
	m := manifest{Format: format}
	for _, s := range segments {
		m.Segments = append(m.Segments, s.file)
	}
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return home.Replace(x.path(manifestName), text)
}

// sweep removes the files that are no longer in use, or that a crash left half made.
func (x *Index) sweep() error {
	entries, err := os.ReadDir(x.dir)
	for _, entry := range entries {
		name := entry.Name()
		if name != manifestName && name != vectorsName && !slices.ContainsFunc(x.segments, func(s *segment) bool { return s.file.Name == name }) {
			err = errors.Join(err, os.RemoveAll(x.path(name)))
		}
	}
	return err
}

// release closes the segments and leaves the index empty.
func (x *Index) release() (err error) {
	for _, s := range x.segments {
		err = errors.Join(err, s.Close())
	}
	for _, source := range x.sources {
		source.dropped = true
	}
	x.segments, x.sources, x.vectors = nil, map[string]*held{}, vectors{path: x.vectors.path}
	return err
}

func (x *Index) startAfresh() error {
	return errors.Join(x.release(), os.RemoveAll(x.dir), os.MkdirAll(x.dir, 0o700))
}
