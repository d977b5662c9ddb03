package tree

import (
	"io/fs"
	"slices"
	"sync/atomic"
)

// folder is an open folder, closed when its last holder releases it.
type folder struct {
	handle
	prefix  string   // of its entries' paths
	names   []string // its path from the top of the root's repository
	rules   *rules
	holders atomic.Int32
}

func newFolder(h handle, prefix string, names []string, rules *rules) *folder {
	f := &folder{handle: h, prefix: prefix, names: names, rules: rules}
	f.holders.Store(1)
	return f
}

func (f *folder) enter(name string) (*folder, error) {
	h, err := f.openFolder(name)
	if err != nil {
		return nil, err
	}
	return newFolder(h, f.prefix+name+"/", append(slices.Clip(f.names), name), f.rules), nil
}

func (f *folder) entry(name string, kind fs.FileMode) Entry {
	return Entry{Path: f.prefix + name, Type: kind, in: f.handle, name: name}
}

func (f *folder) release() {
	if f.holders.Add(-1) == 0 {
		f.close()
	}
}
