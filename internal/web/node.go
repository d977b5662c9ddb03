package web

import (
	"net/http"

	"orkas/internal/nodes"
)

// nodeList is the Nodes screen. Problem is why the nodes could not be asked.
type nodeList struct {
	Hub     string         `json:"hub"`
	Nodes   []nodes.Status `json:"nodes,omitempty"`
	Problem string         `json:"problem,omitempty"`
}

type nodeRequest struct{ URL, Name, Agents string }

func (s *server) nodeRoutes() routes {
	return routes{
		"GET /api/nodes": query(s.listNodes),
		"PUT /api/nodes/hub": command(func(_ *http.Request, r nodeRequest) error {
			_, err := nodes.Connect(s.Home, r.URL, 0)
			return err
		}),
		"DELETE /api/nodes/hub": command(func(*http.Request, nothing) error { return nodes.Disconnect(s.Home) }),
		"POST /api/nodes": exchange(func(_ *http.Request, r nodeRequest) (nodes.Invitation, error) {
			return nodes.Add(s.Home, r.Name, []string{r.Agents})
		}),
		"DELETE /api/nodes": exchange(func(_ *http.Request, r nodeRequest) (map[string]string, error) {
			warning, err := nodes.Remove(s.Home, r.Name)
			return map[string]string{"warning": warning}, err
		}),
	}
}

// listNodes asks the nodes only with ?ask, since that takes a while if one is away.
func (s *server) listNodes(r *http.Request) (nodeList, error) {
	roster, err := nodes.LoadRoster(s.Home)
	list := nodeList{Hub: roster.Hub, Nodes: roster.Statuses()}
	if err != nil || !r.URL.Query().Has("ask") {
		return list, err
	}
	if list.Nodes, err = nodes.Survey(r.Context(), s.Home, roster); err != nil {
		list.Problem = err.Error()
	}
	return list, nil
}
