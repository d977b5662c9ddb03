package host

func (h *Host) skillsFeature() feature { return feature{} }
