package web

func (s *server) memoryRoutes() routes { return nil }
