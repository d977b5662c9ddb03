package host

func (h *Host) memoryFeature() feature { return feature{} }
