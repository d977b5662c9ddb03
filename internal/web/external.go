package web

func (s *server) externalRoutes() routes { return nil }
