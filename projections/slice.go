package projections

import "orkas/events"

// InSlice reports whether a participant can see e: it sent e or was addressed
// by it. The commander also sees every chat message.
func InSlice(name string, e *events.Event) bool {
	return e.From == name || e.AddressedTo(name) || name == events.Commander && e.Kind == events.Message
}
