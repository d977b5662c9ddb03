package web

func (s *server) recallRoutes() routes { return nil }
