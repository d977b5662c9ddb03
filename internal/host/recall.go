package host

import (
	"context"
	"errors"

	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/history"
	"orkas/internal/knowledge"
	"orkas/internal/recall"
)

func (h *Host) recallFeature() feature {
	past := &history.History{Lazy: recall.Lazy{Dir: h.Home.Index("conversations")}, Journal: h.journal, Deletions: h.removing.RLocker()}
	base := knowledge.New(h.leaving, h.Home)
	return feature{
		start:  func() error { return h.serveRecall(past, base) },
		busy:   func() bool { return past.Busy() || base.Busy() },
		stop:   func() { _, _ = past.Close(), base.Close() }, // they are caches
		forget: past.Forget,
		join: func(s *sitting, _ *control.Terminal) (part, error) {
			roots, err := knowledge.LoadRoots(h.Home)
			if s.warn(err); len(roots) == 0 {
				return part{}, nil
			}
			tool := base.Tool(knowledge.Asker{Environ: s.environ, Embedder: h.embedder(s.services)})
			return part{brief: func(definition *config.Agent, brief *agent.Brief) {
				if definition.Allows(tool.Name) {
					brief.Tools = append(brief.Tools, tool)
				}
			}}, nil
		},
	}
}

// embedder is the chosen one for as long as it stays chosen: a turn, or work in the background, may outlast the choice.
func (h *Host) embedder(services *config.Services) *recall.Embedder {
	chosen := recall.ChosenEmbedder(services)
	if chosen == nil {
		return nil
	}
	return &recall.Embedder{Model: chosen.Model, Embed: func(ctx context.Context, texts []string) ([][]float32, error) {
		if settings, err := config.Load(string(h.Home)); err != nil {
			return nil, err
		} else if settings.Search.EmbeddingModel != chosen.Model {
			return nil, errors.New("it is no longer the embedding_model in config.toml")
		}
		return chosen.Embed(ctx, texts)
	}}
}

func (h *Host) serveRecall(past *history.History, base *knowledge.Base) error {
	return errors.Join(
		serveSeeker(h, control.SearchConversations, func(asker knowledge.Asker, want control.Search) (control.Found[control.MessageHit], error) {
			return past.Search(h.leaving, want, asker.Embedder)
		}),
		serveSeeker(h, control.SearchKnowledge, func(asker knowledge.Asker, want control.Search) (control.Found[control.PassageHit], error) {
			return base.Search(h.leaving, asker, recall.Query{Text: want.Text, Limit: want.Limit})
		}),
		serveSeeker(h, control.AddKnowledge, func(asker knowledge.Asker, edit control.KnowledgeEdit) (control.KnowledgeReport, error) {
			return base.Add(asker, edit.Paths)
		}),
		serveSeeker(h, control.RemoveKnowledge, func(asker knowledge.Asker, edit control.KnowledgeEdit) (control.KnowledgeReport, error) {
			return base.Remove(asker, edit.Paths)
		}),
		serveSeeker(h, control.DescribeKnowledge, func(asker knowledge.Asker, _ control.Seeker) (control.Knowledge, error) {
			return base.Describe(h.leaving, asker)
		}),
		serveSeeker(h, control.CiteKnowledge, func(asker knowledge.Asker, at control.Citation) ([]control.Cited, error) {
			return base.Cite(h.leaving, asker, at.Path, at.Place)
		}),
		serve(h, control.KnowledgeProgress, func(control.Nothing) (control.Progress, error) { return base.Progress(), nil }),
	)
}

// serveSeeker serves a call with the settings as they are now. What a leaving host cuts short, the next one carries on.
func serveSeeker[Request interface{ Who() control.Seeker }, Answer any](h *Host, call control.Call[Request, Answer], handle func(knowledge.Asker, Request) (Answer, error)) error {
	return serve(h, call, func(request Request) (answer Answer, _ error) {
		settings, err := config.Load(string(h.Home))
		if err != nil {
			return answer, err
		}
		who := request.Who()
		answer, err = handle(knowledge.Asker{Environ: who.Environ, Embedder: h.embedder(settings.Services(who.Environ, who.Keys))}, request)
		if err != nil && h.leaving.Err() != nil {
			err = errNotNow
		}
		return answer, err
	})
}
