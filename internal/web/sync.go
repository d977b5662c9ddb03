package web

func (s *server) syncRoutes() routes { return nil }
