package host

import (
	"context"
	"errors"
	"os"

	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/history"
	"orkas/internal/knowledge"
	"orkas/internal/recall"
	"orkas/internal/secrets"
)

// library is the host's two indexes, each with its backlog.
type library struct {
	host                     *Host
	past                     *history.History
	forgotten                *history.Forgotten
	base                     *knowledge.Base
	pastBacklog, baseBacklog *recall.Backlog
}

func (h *Host) recallFeature() feature {
	past := &history.History{Lazy: recall.Lazy{Dir: h.Home.Index("conversations")}, Journal: h.journal, Deletions: h.removing.RLocker()}
	forgotten := &history.Forgotten{Dir: h.Home.Forgotten(), Index: &past.Lazy}
	base := knowledge.New(h.leaving, h.Home)
	l := library{
		h, past, forgotten, base,
		&recall.Backlog{Path: h.Home.Indexing("conversations"), Life: h.leaving, Building: past.Busy},
		&recall.Backlog{Path: h.Home.Indexing("knowledge"), Life: h.leaving, Building: base.Busy},
	}
	return feature{
		start:  l.start,
		busy:   func() bool { return l.pastBacklog.Busy() || l.baseBacklog.Busy() },
		stop:   func() { _, _ = past.Close(), base.Close() }, // they are caches
		forget: forgotten.Add,
		purge:  forgotten.Purge,
		join:   l.join,
	}
}

func (l library) join(s *sitting, terminal *control.Terminal) (part, error) {
	roots, err := knowledge.LoadRoots(l.host.Home)
	if s.warn(err); len(roots) == 0 {
		return part{}, nil
	}
	who := control.Seeker{Environ: terminal.Environ, Keys: terminal.Keys}
	tool := knowledge.Tool(func(ctx context.Context, query recall.Query) (control.Found[control.PassageHit], error) {
		return seek(l.host, l.baseBacklog, who, func(asker knowledge.Asker) (control.Found[control.PassageHit], error) {
			return l.base.Search(ctx, asker, query)
		})
	})
	return part{brief: func(definition *config.Agent, brief *agent.Brief) {
		if definition.Allows(tool.Name) {
			brief.Tools = append(brief.Tools, tool)
		}
	}}, nil
}

func (l library) start() error {
	h, base := l.host, l.base
	if _, err := os.Stat(l.forgotten.Dir); err == nil {
		go h.withJournal(func() {
			if err := l.forgotten.Purge(); err != nil {
				h.Log.Warn().Err(err).Msg("deleted conversations stay in the index until the next search")
			}
		})
	}
	l.resume(l.pastBacklog, func(asker knowledge.Asker) (err error) {
		h.withJournal(func() { err = l.past.Build(h.leaving, asker.Embedder) })
		return err
	})
	l.resume(l.baseBacklog, base.Build)
	return errors.Join(
		serveSeeker(h, l.pastBacklog, control.SearchConversations, func(asker knowledge.Asker, want control.Search) (control.Found[control.MessageHit], error) {
			return l.past.Search(h.leaving, want, asker.Embedder)
		}),
		serveSeeker(h, l.baseBacklog, control.SearchKnowledge, func(asker knowledge.Asker, want control.Search) (control.Found[control.PassageHit], error) {
			return base.Search(h.leaving, asker, recall.Query{Text: want.Text, Limit: want.Limit})
		}),
		serveSeeker(h, l.baseBacklog, control.AddKnowledge, func(asker knowledge.Asker, edit control.KnowledgeEdit) (control.KnowledgeReport, error) {
			return base.Add(asker, edit.Paths)
		}),
		serveSeeker(h, l.baseBacklog, control.RemoveKnowledge, func(asker knowledge.Asker, edit control.KnowledgeEdit) (control.KnowledgeReport, error) {
			return base.Remove(asker, edit.Paths)
		}),
		serveSeeker(h, l.baseBacklog, control.DescribeKnowledge, func(asker knowledge.Asker, _ control.Seeker) (control.Knowledge, error) {
			return base.Describe(h.leaving, asker)
		}),
		serveSeeker(h, l.baseBacklog, control.CiteKnowledge, func(asker knowledge.Asker, at control.Citation) ([]control.Cited, error) {
			return base.Cite(h.leaving, asker, at.Path, at.Place)
		}),
		serve(h, control.KnowledgeProgress, func(control.Nothing) (control.Progress, error) { return base.Progress(), nil }),
	)
}

// resume embeds only with the model that the work began with: the variables that were kept may not lead to another.
func (l library) resume(backlog *recall.Backlog, build func(knowledge.Asker) error) {
	h := l.host
	backlog.Resume(func(work recall.Work) {
		asker := knowledge.Asker{Environ: work.Environ}
		if settings, err := config.Load(string(h.Home)); err == nil && work.Model != "" && work.Model == settings.Search.EmbeddingModel {
			keys, _ := secrets.Open(h.Home).Load() // a key that cannot be read shows as one that is missing
			asker.Embedder = recall.ChosenEmbedder(settings.Services(work.Environ, keys))
		}
		if err := build(asker); err != nil && h.leaving.Err() == nil {
			h.Log.Warn().Err(err).Msg("indexing will go on at the next search")
		}
	})
}

// seek uses an index with the settings as they are now.
func seek[Answer any](h *Host, backlog *recall.Backlog, who control.Seeker, use func(knowledge.Asker) (Answer, error)) (none Answer, _ error) {
	settings, err := config.Load(string(h.Home))
	if err != nil {
		return none, err
	}
	services, work := settings.Services(who.Environ, who.Keys), recall.Work{Environ: config.Environ(who.Environ).Harmless()}
	if model := services.EmbeddingModel(); services.ServesDetached(model) {
		work.Model = model
	}
	defer backlog.Begin(work)()
	return use(knowledge.Asker{Environ: who.Environ, Embedder: recall.ChosenEmbedder(services)})
}

// serveSeeker has a client ask the next host again for what this one's leaving cuts short.
func serveSeeker[Request interface{ Who() control.Seeker }, Answer any](
	h *Host, backlog *recall.Backlog, call control.Call[Request, Answer], handle func(knowledge.Asker, Request) (Answer, error),
) error {
	return serve(h, call, func(request Request) (Answer, error) {
		answer, err := seek(h, backlog, request.Who(), func(asker knowledge.Asker) (Answer, error) { return handle(asker, request) })
		if err != nil && h.leaving.Err() != nil {
			err = errNotNow
		}
		return answer, err
	})
}
