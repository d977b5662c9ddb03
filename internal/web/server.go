// Package web serves the page: its files, and the API of docs/http-api.md. It
// is a client of the host like any other, and the page holds only views that are folded here.
package web

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/phone"
)

//go:embed dist
var bundle embed.FS

// maxRequestBytes holds the largest message, however it is escaped.
const maxRequestBytes = 6*client.MaxMessageBytes + 1<<20

// Options say whose page is served.
type Options struct {
	Home home.Home
	// Environ is what the page's turns take for their terminal's.
	Environ config.Environ
	// Workspace is the one that a new conversation is offered.
	Workspace string
	// Banner, if set, is shown above everything.
	Banner string
	// Port is 0 for any that is free.
	Port uint16
	// Door, if set, is where paired phones are served.
	Door *phone.Door
}

type server struct {
	Options
	// life ends with the server.
	life   context.Context
	client *client.Client
	hub    *hub
	marks  *marks
	// waited has the turns that are being seen to their end, and frames the previews that are yet to be loaded.
	waited, frames sync.Map
	// editing is held while settings are rewritten.
	editing sync.Mutex
	// detaching is held while an upload is deleted, and shared while one is sent.
	detaching sync.RWMutex
}

// Serve serves the page on loopback until ctx ends. It gives invite a sign-in URL, and another whenever one has been used.
func Serve(ctx context.Context, options Options, invite func(url string)) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", options.Port))
	if err != nil {
		return fmt.Errorf("%w: choose another port, or leave --port out", err)
	}
	defer listener.Close()
	ctx, end := context.WithCancel(ctx)
	defer end()
	s := &server{Options: options, life: ctx, client: client.New(options.Home, client.Launch), marks: loadMarks(options.Home)}
	defer s.client.Close()
	if s.hub, err = startHub(ctx, s.client); err != nil {
		return err
	}
	go s.sweep(ctx)
	go s.servePhones()
	web := &http.Server{
		Handler:     newGate(listener.Addr().String(), invite, s.routes()),
		BaseContext: func(net.Listener) context.Context { return ctx }, ReadHeaderTimeout: 10 * time.Second,
	}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// routes has the handler of each pattern.
type routes map[string]handler

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	for _, some := range []routes{
		s.coreRoutes(), s.skillRoutes(), s.connectorRoutes(), s.externalRoutes(),
		s.recallRoutes(), s.memoryRoutes(), s.scheduleRoutes(), s.syncRoutes(), s.nodeRoutes(), s.managedRoutes(), s.phoneRoutes(),
	} {
		for pattern, handle := range some {
			mux.Handle(pattern, handle)
		}
	}
	return mux
}

func (s *server) coreRoutes() routes {
	const one = "/api/conversations/{id}"
	return routes{
		"GET /{$}":              func(w http.ResponseWriter, _ *http.Request) error { return shell(w, "") },
		"GET /assets/{name}":    asset,
		"GET /frame/{ticket}":   s.frame,
		"GET /api/stream":       s.stream,
		"GET /api/settings":     query(s.settings),
		"GET /api/models":       query(s.models),
		"GET /api/folders":      query(s.folders),
		"PUT /api/theme":        command(s.setTheme),
		"PUT /api/config":       command(s.saveConfig),
		"POST /api/trial":       exchange(s.tryProvider),
		"POST /api/providers":   command(s.saveProvider),
		"DELETE /api/keys":      command(s.removeKey),
		"PUT /api/agents":       command(s.saveAgent),
		"DELETE /api/agents":    command(s.removeAgent),
		"PUT /api/grants":       command(s.addGrant),
		"DELETE /api/grants":    command(s.removeGrant),
		"GET " + one:            query(s.past),
		"DELETE " + one:         command(s.remove),
		"POST " + one + "/{do}": exchange(s.holdUploads),

		"GET " + one + "/events/{seq}": query(s.event),
		"GET " + one + "/export":       s.export,
		"GET " + one + "/changes":      query(s.changes),
		"GET " + one + "/file":         s.file,
		"GET " + one + "/text":         query(s.text),
		"POST " + one + "/frame":       exchange(s.prepareFrame),
		"POST " + one + "/attachments": query(s.upload),
		"POST " + one + "/undo":        exchange(s.undo),
		"POST " + one + "/fork":        exchange(s.fork),
		"POST " + one + "/seen":        command(s.markSeen),

		"DELETE " + one + "/attachments": command(s.detach),
	}
}

// handler answers with an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if id := r.PathValue("id"); id != "" && !events.ValidID(id) {
		refuse(w, http.StatusNotFound, "that is not the id of a conversation")
	} else if err := h(w, r); err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
	}
}

func refuse(w http.ResponseWriter, status int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": reason}) // the browser may have gone
}

// query makes a handler of a function that answers with JSON.
func query[Answer any](answer func(*http.Request) (Answer, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		value, err := answer(r)
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", "application/json")
		return json.NewEncoder(w).Encode(value)
	}
}

// exchange makes a handler of a function that takes JSON too. An empty body is the zero request.
func exchange[Request, Answer any](answer func(*http.Request, Request) (Answer, error)) handler {
	return query(func(r *http.Request) (none Answer, _ error) {
		var request Request
		body, err := io.ReadAll(io.LimitReader(r.Body, maxRequestBytes+1))
		switch {
		case len(body) > maxRequestBytes:
			return none, fmt.Errorf("the request is larger than %d MiB: put the text in a file in the workspace, and name that", maxRequestBytes>>20)
		case events.Crowded(body):
			return none, errors.New("the request has too many values: send fewer at a time")
		case err == nil && len(bytes.TrimSpace(body)) > 0:
			err = json.Unmarshal(body, &request)
		}
		if err != nil {
			return none, fmt.Errorf("the request cannot be read: %w", err)
		}
		return answer(r, request)
	})
}

type nothing struct{}

// command makes a handler of a function that takes JSON and has nothing to say.
func command[Request any](do func(*http.Request, Request) error) handler {
	return exchange(func(r *http.Request, request Request) (nothing, error) { return nothing{}, do(r, request) })
}

func asset(w http.ResponseWriter, r *http.Request) error {
	http.ServeFileFS(w, r, bundle, "dist/"+r.PathValue("name"))
	return nil
}
