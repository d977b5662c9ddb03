package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orkas/events"
)

const maxAttachmentBytes = 256 << 20

// Until an upload is given to a message, an empty file beside its folder has the folder's name and unsentMark. Only those are swept.
const (
	unsentMark = ".unsent"
	unsentLife = 7 * 24 * time.Hour
)

func (s *server) upload(r *http.Request) (path string, err error) {
	name := filepath.Base(strings.ToValidUTF8(r.URL.Query().Get("name"), "_"))
	if name == "." || !filepath.IsLocal(name) {
		return "", errors.New("the file needs a name")
	}
	folder := filepath.Join(s.Home.Attachments(r.PathValue("id")), events.NewID())
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(folder, name))
	if err == nil {
		_, err = io.Copy(file, http.MaxBytesReader(nil, r.Body, maxAttachmentBytes))
		err = errors.Join(err, file.Sync(), file.Close())
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		err = fmt.Errorf("%s is larger than %d MiB: put it in the workspace, and name it", name, maxAttachmentBytes>>20)
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	return file.Name(), os.WriteFile(folder+unsentMark, nil, 0o600)
}

// uploadFolder returns the folder that a dropped file has to itself, if path is one of the conversation's.
func (s *server) uploadFolder(conversation, path string) (folder string, ok bool) {
	folder = filepath.Dir(path)
	return folder, path == filepath.Clean(path) && filepath.Dir(folder) == s.Home.Attachments(conversation)
}

// holdUploads is act, during which none of the order's attachments can be detached.
func (s *server) holdUploads(r *http.Request, o order) (receipt, error) {
	if len(o.Attachments) > 0 {
		s.detaching.RLock()
		defer s.detaching.RUnlock()
	}
	for _, path := range o.Attachments {
		if folder, ok := s.uploadFolder(r.PathValue("id"), path); ok {
			if err := os.RemoveAll(folder + unsentMark); err != nil {
				return receipt{}, err
			}
		}
	}
	return s.act(r, o)
}

func (s *server) detach(r *http.Request, upload struct{ Path string }) error {
	folder, ok := s.uploadFolder(r.PathValue("id"), upload.Path)
	if !ok {
		return errors.New("that file was not dropped into this conversation")
	}
	return s.discard(r.Context(), r.PathValue("id"), folder)
}

// discard deletes an upload, unless a message has been sent with it.
func (s *server) discard(ctx context.Context, conversation, folder string) error {
	s.detaching.Lock()
	defer s.detaching.Unlock()
	if sent, err := s.wasSent(ctx, conversation, folder); err != nil {
		return err
	} else if sent {
		return errors.New("that file has been sent, and stays until the conversation is deleted")
	}
	return errors.Join(os.RemoveAll(folder), os.RemoveAll(folder+unsentMark))
}

// sweep discards the uploads that a page left behind long ago. What fails is tried at the next start.
func (s *server) sweep(ctx context.Context) {
	root := s.Home.Attachments("")
	marks, _ := fs.Glob(os.DirFS(root), "*/*"+unsentMark)
	for _, name := range marks {
		mark := filepath.Join(root, name)
		if info, err := os.Stat(mark); err == nil && time.Since(info.ModTime()) > unsentLife {
			_ = s.discard(ctx, filepath.Dir(name), strings.TrimSuffix(mark, unsentMark))
		}
	}
}

// wasSent asks the journal whether an event names the file in an upload's folder, since the hub may be behind.
func (s *server) wasSent(ctx context.Context, conversation, folder string) (bool, error) {
	sent := false
	err := s.client.Journal(ctx)(conversation, 0, func(raw []byte) error {
		e, err := events.Decode(raw)
		sent = sent || err == nil && slices.ContainsFunc(e.Data.Attachments, func(path string) bool { return strings.EqualFold(filepath.Dir(path), folder) })
		return err
	})
	return sent, err
}
