package web

func (s *server) managedRoutes() routes { return nil }
