package web

func (s *server) skillRoutes() routes { return nil }
