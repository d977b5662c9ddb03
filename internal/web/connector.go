package web

func (s *server) connectorRoutes() routes { return nil }
