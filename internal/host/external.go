package host

func (h *Host) externalFeature() feature { return feature{} }
