package host

func (h *Host) connectorsFeature() feature { return feature{} }
