package host

func (h *Host) recallFeature() feature { return feature{} }
