package web

func (s *server) nodeRoutes() routes { return nil }
