package web

func (s *server) scheduleRoutes() routes { return nil }
