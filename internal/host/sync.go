package host

func (h *Host) syncFeature() feature { return feature{} }
