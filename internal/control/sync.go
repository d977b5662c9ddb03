package control

import "time"

// The calls of sync between devices.
const (
	SyncState  Call[Nothing, SyncStatus]       = "sync-status"
	SyncInit   Call[Pairing, Synced]           = "slow-sync-init"
	SyncJoin   Call[Pairing, Synced]           = "slow-sync-join"
	SyncInvite Call[time.Duration, Invitation] = "slow-sync-invite"
	SyncNow    Call[Nothing, Synced]           = "slow-sync-now"
	SyncRefill Call[Nothing, Synced]           = "slow-sync-refill"
	SyncRemove Call[string, Synced]            = "slow-sync-remove"
	SyncLeave  Call[Nothing, Synced]           = "slow-sync-leave"
)

// An invitation lasts InvitationLife, unless another time up to MaxInvitationLife is asked for.
const (
	InvitationLife    = 15 * time.Minute
	MaxInvitationLife = time.Hour
)

// Pairing is how a device comes into a group.
type Pairing struct {
	// Way is a hub's URL or an invitation's code.
	Way string `json:"way"`
	// Name is empty for the device's host name.
	Name string `json:"name"`
}

// Invitation lets one more device join.
type Invitation struct {
	Code    string    `json:"code"`
	Expires time.Time `json:"expires"`
}

// Synced is what one sync did.
type Synced struct {
	Sent     Traffic  `json:"sent"`
	Received Traffic  `json:"received"`
	Notices  []string `json:"notices,omitempty"`
}

// Traffic counts what went one way. Deletions are of conversations and files alike.
type Traffic struct {
	Events    int `json:"events"`
	Files     int `json:"files"`
	Deletions int `json:"deletions"`
}

// SyncStatus is what this device knows without asking the hub.
type SyncStatus struct {
	Paired bool `json:"paired"`
	// Hub has no credentials.
	Hub  string `json:"hub,omitempty"`
	Live bool   `json:"live"`
	// Synced is when a sync last went through, and Problem why the latest did not.
	Synced  time.Time `json:"synced,omitzero"`
	Problem string    `json:"problem,omitempty"`
	// Unsent counts the conversations that may have changed since.
	Unsent  int          `json:"unsent"`
	Devices []Device     `json:"devices,omitempty"`
	Notices []SyncNotice `json:"notices,omitempty"`
}

// Device is one that is or was in the group.
type Device struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	This    bool      `json:"this"`
	Removed bool      `json:"removed"`
	Wrote   time.Time `json:"wrote,omitzero"`
}

// SyncNotice is something that a sync did or met, which the user should know of.
type SyncNotice struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}
