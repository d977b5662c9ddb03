package undo

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"orkas/internal/home"
)

// The files of a turn's folder. A cache has the first two, and a turn has hard
// links to them until it is sealed, so that no content needs a reference count.
const (
	snapshotFile = "snapshot"
	baseFile     = "base"
	logFile      = "log"
	packFile     = "pack"
	changesFile  = "changes"
)

// userFile records that a cache holds what a conversation saw.
func userFile(cache, id string) string { return filepath.Join(cache, "used-by."+id) }

// pack appends the contents of many files to one, each distinct content once.
type pack struct {
	file *os.File
	base bool

	mu      sync.Mutex
	out     *bufio.Writer
	size    int64
	offsets map[string]int64
}

func openPack(dir, name string) (*pack, error) {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &pack{file: file, base: name == baseFile, out: bufio.NewWriterSize(file, 128<<10), size: size, offsets: map[string]int64{}}, nil
}

// add stores an entry's content and notes where. A failure to write is reported by close.
func (p *pack) add(e *entry, content []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	offset, ok := p.offsets[e.Sum]
	if !ok {
		offset = p.size
		p.offsets[e.Sum] = offset
		p.size += int64(len(content))
		_, _ = p.out.Write(content)
	}
	e.Offset, e.InBase = offset, p.base
}

// close makes what was added durable.
func (p *pack) close() error { return errors.Join(p.out.Flush(), p.file.Sync(), p.file.Close()) }

// saved returns the content of an entry of the turn in dir.
func saved(dir string, e entry) ([]byte, error) {
	if e.Sum == "" {
		return nil, nil
	}
	name := packFile
	if e.InBase {
		name = baseFile
	}
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, min(max(e.Size, 0), maxFileBytes))
	if _, err := file.ReadAt(content, e.Offset); err != nil || digest(content) != e.Sum {
		return nil, errDamaged
	}
	return content, nil
}

var errDamaged = errors.New("its saved copy is damaged")

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return string(sum[:])
}

func save[T snapshot | record](path string, value *T) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return home.Replace(path, data.Bytes())
}

func load[T snapshot | record](path string, value *T) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := gob.NewDecoder(file).Decode(value); err != nil {
		return fmt.Errorf("%s is damaged (%w): delete its folder", path, err)
	}
	return nil
}

// syncDir makes a folder's entries durable, where the system can.
func syncDir(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
