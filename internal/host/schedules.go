package host

func (h *Host) schedulesFeature() feature { return feature{} }
