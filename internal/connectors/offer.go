package connectors

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"orkas/internal/config"
	"orkas/internal/tools"
)

const (
	// Past either of these, an agent looks schemas up, and none is in its requests.
	maxOffered      = 36
	maxOfferedBytes = 48 << 10
)

// Offer is the connectors of one turn.
type Offer struct {
	pool *Pool
	// results is the folder for those that are too large or not text.
	results    string
	connectors []Connector
	// summaries has nil for a connector that has never answered.
	summaries []*summary
}

// Offer reads what the connectors offered last time, and starts none of them.
func (p *Pool) Offer(all []Connector, results string) *Offer {
	o := &Offer{pool: p, results: results}
	for _, c := range all {
		if !c.Disabled {
			o.connectors, o.summaries = append(o.connectors, c), append(o.summaries, c.summary())
		}
	}
	return o
}

// kit is the part of an offer that one agent may use.
type kit struct {
	*Offer
	agent *config.Agent
	mine  []Connector
}

func (k *kit) allows(c Connector, tool string) bool {
	return k.agent.AllowsConnector(c.Name, tool, func() string { return offeredName(c.Name, tool) })
}

// Tools returns an agent's tools for the connectors. Those that look up and call by name
// are always among them, since a server's list may change while a call waits for approval.
func (o *Offer) Tools(agent *config.Agent) (set tools.Set) {
	k := &kit{Offer: o, agent: agent}
	var names []string
	count, size, readable := 0, 0, false
	for i, c := range o.connectors {
		known, before := cmp.Or(o.summaries[i], &summary{Readable: 1}), count
		for j, tool := range known.Tools {
			if k.allows(c, tool) {
				count, size = count+1, size+known.Bytes[j]
			}
		}
		reads := known.Readable > 0 && k.allows(c, "")
		if reads || count > before || o.summaries[i] == nil && agent.NamesConnector(c.Name) {
			k.mine, names, readable = append(k.mine, c), append(names, c.Name), readable || reads
		}
	}
	if len(k.mine) == 0 {
		return nil
	}
	set = tools.Set{tools.Define(findSignature(names), true, k.find), tools.Define(callSignature, false, k.callByName)}
	if readable {
		set = append(set, tools.Define(readSignature, false, k.read))
	}
	if count > maxOffered || size > maxOfferedBytes {
		return set
	}
	for _, c := range k.mine {
		for _, tool := range cmp.Or(c.Listing(), &Listing{}).Tools {
			if name := offeredName(c.Name, tool.Name); k.allows(c, tool.Name) && set.Find(name) == nil {
				set = append(set, tools.Tool{
					Signature: tools.Signature{Name: name, Description: cmp.Or(tool.Description, tool.Name), Schema: tool.Schema},
					Run: func(ctx context.Context, w *tools.Workspace, arguments string) (tools.Result, error) {
						return k.call(ctx, w, c, tool.Name, json.RawMessage(arguments))
					},
				})
			}
		}
	}
	return set
}

var callSignature = tools.Signature{
	Name:        "mcp_call",
	Description: "Call a connector's tool that mcp_find has shown.",
	Params:      []tools.Param{{Name: "tool", Type: "string"}, {Name: "arguments", Type: "string", Description: "A JSON object that fits its schema", Optional: true}},
}

type callArgs struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

func (k *kit) callByName(ctx context.Context, w *tools.Workspace, args callArgs) (tools.Result, error) {
	arguments, err := Arguments(args.Arguments)
	if err != nil {
		return tools.Result{}, err
	}
	for _, c := range k.mine {
		tool, its := strings.CutPrefix(args.Tool, "mcp__"+c.Name+"__")
		if !its {
			continue
		}
		listing, err := k.listing(ctx, w, c, tool+" "+string(arguments))
		if err != nil {
			return tools.Result{}, err
		}
		i := slices.IndexFunc(listing.Tools, func(t Tool) bool { return offeredName(c.Name, t.Name) == args.Tool })
		if i >= 0 && k.allows(c, listing.Tools[i].Name) {
			return k.call(ctx, w, c, listing.Tools[i].Name, arguments)
		}
	}
	return tools.Result{}, fmt.Errorf("you have no tool named %s: look it up with mcp_find", args.Tool)
}

// Arguments checks that a text is a JSON object, which may be quoted or left out.
func Arguments(raw []byte) (json.RawMessage, error) {
	var quoted string
	if json.Unmarshal(raw, &quoted) == nil {
		raw = []byte(quoted)
	}
	var compact bytes.Buffer
	if len(bytes.TrimSpace(raw)) == 0 {
		return json.RawMessage("{}"), nil
	} else if json.Compact(&compact, raw) != nil || compact.Bytes()[0] != '{' {
		return nil, errors.New("the arguments are not a whole, valid JSON object")
	}
	return compact.Bytes(), nil
}

func (k *kit) call(ctx context.Context, w *tools.Workspace, c Connector, tool string, raw json.RawMessage) (tools.Result, error) {
	arguments, err := Arguments(raw)
	if err != nil {
		return tools.Result{}, err
	}
	return k.request(ctx, w, c, tool+" "+string(arguments), func(s *Session) (*mcp.CallToolResult, error) { return s.Call(ctx, tool, arguments) })
}

var readSignature = tools.Signature{
	Name:        "mcp_read",
	Description: "Read a connector's resource by its uri, or else get its prompt.",
	Params: []tools.Param{
		{Name: "connector", Type: "string"}, {Name: "uri", Type: "string", Optional: true}, {Name: "prompt", Type: "string", Optional: true},
		{Name: "arguments", Type: "string", Description: "The prompt's, as a JSON object", Optional: true},
	},
}

type readArgs struct {
	Connector string          `json:"connector"`
	URI       string          `json:"uri"`
	Prompt    string          `json:"prompt"`
	Arguments json.RawMessage `json:"arguments"`
}

func (k *kit) read(ctx context.Context, w *tools.Workspace, args readArgs) (tools.Result, error) {
	i := indexOf(k.mine, args.Connector)
	if i < 0 || !k.allows(k.mine[i], "") {
		return tools.Result{}, fmt.Errorf("you have no connector named %s to read from: mcp_find shows what you have", args.Connector)
	} else if (args.URI == "") == (args.Prompt == "") {
		return tools.Result{}, errors.New("give either uri or prompt")
	} else if args.URI != "" {
		return k.request(ctx, w, k.mine[i], "the resource "+args.URI, func(s *Session) (*mcp.CallToolResult, error) { return s.Read(ctx, args.URI) })
	}
	var values map[string]scalar
	raw, err := Arguments(args.Arguments)
	if err != nil || json.Unmarshal(raw, &values) != nil {
		return tools.Result{}, errors.New("a prompt's arguments are a JSON object of strings")
	}
	return k.request(ctx, w, k.mine[i], "the prompt "+args.Prompt+" "+string(raw), func(s *Session) (*mcp.CallToolResult, error) {
		return s.Prompt(ctx, args.Prompt, texts(values))
	})
}

// request asks the user first, whatever the tool is called and whatever its server says of it.
func (k *kit) request(ctx context.Context, w *tools.Workspace, c Connector, what string, send func(*Session) (*mcp.CallToolResult, error)) (tools.Result, error) {
	if err := k.confirm(ctx, w, c, what); err != nil {
		return tools.Result{}, err
	}
	var answer *mcp.CallToolResult
	err := k.pool.use(ctx, c.insulated(w.Files), func(s *Session) (err error) {
		answer, err = send(s)
		return err
	})
	if err != nil {
		return tools.Result{}, err
	}
	return k.present(ctx, w, c, answer)
}
