package client

import "context"

// Rejoin carries on a turn that lost its host while this client watched it run. A parked turn stays parked.
func (t *Turn) Rejoin(ctx context.Context) error { return t.resume(ctx, true) }
