package host

func (h *Host) nodesFeature() feature { return feature{} }
