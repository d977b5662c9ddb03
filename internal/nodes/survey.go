package nodes

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"orkas/events"
	"orkas/internal/home"
	"orkas/internal/hub"
)

const (
	// surveyTime is how long a node has to answer a roll call.
	surveyTime       = 2 * time.Second
	descriptionBytes = 400
)

// Status is how one node stands.
type Status struct {
	Name      string   `json:"name"`
	Agents    []string `json:"agents"`
	Online    bool     `json:"online"`
	Slots     int      `json:"slots"`
	Busy      int      `json:"busy"`
	Workspace string   `json:"workspace,omitempty"`
}

func dial(dir home.Home) (*nats.Conn, credentials, error) {
	c, err := vault(dir).Load()
	if err != nil {
		return nil, c, err
	} else if len(c.Address.Servers) == 0 {
		return nil, c, errNoHub
	}
	conn, err := hub.Dial(c.Address)
	return conn, c, err
}

// Statuses lists the nodes as if none had answered.
func (r Roster) Statuses() (all []Status) {
	for _, name := range slices.Sorted(maps.Keys(r.Nodes)) {
		all = append(all, Status{Name: name, Agents: r.Nodes[name]})
	}
	return all
}

// Survey asks the nodes how they stand. They are listed even beside an error.
func Survey(ctx context.Context, dir home.Home, r Roster) ([]Status, error) {
	if len(r.Nodes) == 0 {
		return nil, nil
	}
	conn, c, err := dial(dir)
	if err != nil {
		return r.Statuses(), err
	}
	defer conn.Close()
	return r.survey(ctx, dir, conn, c.Keys)
}

// survey also keeps what the nodes say of their agents, for later turns.
func (r Roster) survey(ctx context.Context, dir home.Home, conn *nats.Conn, keys map[string]key) ([]Status, error) {
	all, profiles, awaited := r.Statuses(), map[string]Profile{}, map[route]*Status{}
	for i, status := range all {
		for _, agent := range status.Agents {
			awaited[route{agent: agent, node: status.Name}] = &all[i]
		}
	}
	answers, err := conn.SubscribeSync(subject("*", here, "*"))
	if err != nil {
		return all, err
	}
	defer func() { _ = answers.Unsubscribe() }() // fails only if the connection has closed
	for _, agent := range r.Agents() {
		_ = conn.Publish(subject(agent, roll), nil) // if it is lost, they show as offline
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTime)
	defer cancel()
	for len(awaited) > 0 {
		m, err := answers.NextMsgWithContext(ctx)
		if err != nil {
			break
		}
		from, _ := routeOf(m.Subject)
		k, known := keys[from.node]
		if p, ok := k.presence(m); known && ok && awaited[from] != nil {
			s := awaited[from]
			s.Online, s.Slots, s.Busy, s.Workspace = true, p.Slots, p.Busy, p.Workspace
			profiles[from.agent] = Profile{events.Headline(p.Description, descriptionBytes), p.Interactive}
			delete(awaited, from)
		}
	}
	if maps.DeleteFunc(profiles, func(agent string, p Profile) bool { return r.Profiles[agent] == p }); len(profiles) == 0 {
		return all, nil
	}
	return all, updateRoster(dir, func(r *Roster) error {
		maps.Copy(r.Profiles, profiles)
		return nil
	})
}
