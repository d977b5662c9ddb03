package web

import (
	"cmp"
	"maps"
	"net/http"

	"orkas/internal/config"
	"orkas/internal/trust"
	"orkas/skills"
)

func (s *server) skillRoutes() routes {
	all := routes{
		"GET /api/skills":        query(s.listSkills),
		"GET /api/skills/text":   query(s.openSkill),
		"POST /api/skills":       exchange(s.addSkill),
		"DELETE /api/skills":     command(s.removeSkill),
		"PUT /api/skills/global": command(s.switchGlobalSkills),
		"GET /api/trust":         query(s.reviewWorkspace),
		"PUT /api/trust":         command(s.trustWorkspace),
		"DELETE /api/trust":      command(s.distrustWorkspace),
	}
	maps.Copy(all, s.packageRoutes())
	return all
}

// workspaceOf is the folder that a request's query names, or else the server's own.
func (s *server) workspaceOf(r *http.Request) (string, error) {
	return s.realFolder(cmp.Or(r.URL.Query().Get("workspace"), s.Workspace))
}

func (s *server) catalogue(r *http.Request) (_ *skills.Catalogue, err error) {
	sources := skills.Sources{Home: s.Home, UserHome: s.Environ.UserHome()}
	if sources.Workspace, err = s.workspaceOf(r); err != nil {
		return nil, err
	} else if sources.Config, err = config.Load(string(s.Home)); err != nil {
		return nil, err
	}
	return skills.Load(sources), nil
}

type skillList struct {
	Global bool       `json:"global"`
	Skills []skillRow `json:"skills"`
}

type skillRow struct {
	skills.Row
	Note string `json:"note,omitempty"`
}

func (s *server) listSkills(r *http.Request) (skillList, error) {
	c, err := s.catalogue(r)
	if err != nil {
		return skillList{}, err
	}
	list := skillList{c.Config.Skills.UseGlobal(), []skillRow{}}
	for _, row := range c.Rows(r.URL.Query().Get("search")) {
		list.Skills = append(list.Skills, skillRow{row, row.Note()})
	}
	return list, nil
}

func (s *server) openSkill(r *http.Request) (skills.Opened, error) {
	c, err := s.catalogue(r)
	if err != nil {
		return skills.Opened{}, err
	}
	return c.Open(r.URL.Query().Get("name"), r.URL.Query().Get("path"))
}

type addedSkill struct {
	Name    string   `json:"name"`
	LeftOut []string `json:"left_out,omitempty"`
}

func (s *server) addSkill(r *http.Request, which struct{ Source string }) (added addedSkill, err error) {
	c, err := s.catalogue(r)
	if err == nil {
		added.Name, added.LeftOut, err = c.Add(which.Source, c.Workspace)
	}
	return added, err
}

func (s *server) removeSkill(r *http.Request, which struct{ Name string }) error {
	c, err := s.catalogue(r)
	if err != nil {
		return err
	}
	return c.Remove(which.Name)
}

func (s *server) switchGlobalSkills(_ *http.Request, to struct{ On bool }) error {
	return s.editConfig(func(text string) (string, error) { return config.WithBool(text, to.On, "skills", "global"), nil })
}

func (s *server) trustOf(r *http.Request) (trust.Workspace, error) {
	path, err := s.workspaceOf(r)
	return trust.Workspace{Home: s.Home, Path: path}, err
}

func (s *server) reviewWorkspace(r *http.Request) (trust.Review, error) {
	w, err := s.trustOf(r)
	if err != nil {
		return trust.Review{}, err
	}
	return w.Review()
}

func (s *server) trustWorkspace(r *http.Request, shown struct{ Digest string }) error {
	w, err := s.trustOf(r)
	if err != nil {
		return err
	}
	return w.Trust(shown.Digest)
}

func (s *server) distrustWorkspace(r *http.Request, _ nothing) error {
	w, err := s.trustOf(r)
	if err != nil {
		return err
	}
	return w.Revoke()
}
