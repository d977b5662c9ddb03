package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/hub"
)

const maxDeviceNameBytes = 64

func deviceName(given string) string {
	host, _ := os.Hostname() // a device without a name goes by its id
	return events.Headline(cmp.Or(strings.TrimSpace(given), host), maxDeviceNameBytes)
}

func (r *Replica) nameOf(id string) string { return cmp.Or(r.state.Names[id], id) }

// inGroup is false for a device that has been removed, or whose joining did not go through.
func (r *Replica) inGroup() bool { return r.me != nil && r.state.Known.active(r.me.Member.ID()) }

// Init starts a group with this device alone. One that is in a group takes it to the hub given.
func (r *Replica) Init(ctx context.Context, request control.Pairing) (control.Synced, error) {
	address, err := hub.ParseAddress(request.Way)
	if err != nil {
		return control.Synced{}, err
	}
	return r.do(func() error {
		me, err := newIdentity(address, events.NewID(), deviceName(request.Name))
		if err != nil {
			return err
		}
		moving := r.inGroup()
		if moving {
			me = new(*r.me)
			me.Hub, me.Name = address, deviceName(cmp.Or(request.Name, me.Name))
		}
		if err := r.visit(ctx, me); err != nil {
			return err
		}
		if moving {
			err = r.become(me)
		} else {
			err = r.startOver(me, roster{me.Member.ID(): me.Member})
		}
		if err != nil {
			return err
		}
		return r.round(ctx)
	})
}

// visit connects as a device that is not yet stored, and makes sure that the hub will serve.
func (r *Replica) visit(ctx context.Context, me *identity) (err error) {
	r.hangUp()
	if r.relay, err = dial(me.Hub, me.Group, r.Nudge); err == nil {
		_, err = r.relay.stream(ctx, r.relay.invitationStream())
	}
	return err
}

// startOver forgets all about sync, and takes another identity or, with nil, none.
func (r *Replica) startOver(me *identity, known roster) error {
	r.problem.Store(nil)
	if err := r.become(nil); err != nil {
		return err
	} else if err := errors.Join(r.Journal.SetNotes(nil, ""), os.RemoveAll(r.Home.Sync())); err != nil || me == nil {
		return err
	}
	var err error
	if r.state, err = r.storedState(); err != nil {
		return err
	}
	r.state.Known = known
	if err := r.save(); err != nil {
		return err
	}
	return r.become(me)
}

// Remove takes a device, given its name or the start of its id, out of the group, and starts an epoch whose key it does not get.
func (r *Replica) Remove(ctx context.Context, which string) (control.Synced, error) {
	return r.do(func() error {
		// Nothing is sent before the removal, so what was done since the last sync stays from that device too.
		if err := r.connect(); err != nil {
			return err
		} else if err := r.pull(ctx); err != nil {
			return err
		}
		id, err := r.find(strings.TrimSpace(which))
		for err == nil && r.state.Known.active(id) {
			if err = r.prepareLog(ctx); err == nil {
				next := header{Remove: id}
				if next.Key, err = newEpoch(r.state.Log.Members, id); err == nil {
					err = r.write(ctx, next, nil)
				}
			}
		}
		if err != nil {
			return err
		}
		return r.round(ctx)
	})
}

func (r *Replica) find(which string) (string, error) {
	var found []string
	for id := range r.state.Known {
		if r.state.Known.active(id) && which != "" && (strings.EqualFold(r.state.Names[id], which) || len(which) >= 4 && strings.HasPrefix(id, strings.ToLower(which))) {
			found = append(found, id)
		}
	}
	switch {
	case len(found) == 0:
		return "", fmt.Errorf("no device in the group is called %q: `orkas sync devices` shows their names and ids", which)
	case len(found) > 1:
		return "", fmt.Errorf("more than one device is called %q: give its id, which `orkas sync devices` shows", which)
	case found[0] == r.me.Member.ID():
		return "", errors.New("that is this device: `orkas sync leave` takes it out of the group")
	}
	return found[0], nil
}

// Leave syncs once more, takes this device out of the group and forgets its keys. It keeps all its data.
func (r *Replica) Leave(ctx context.Context) (control.Synced, error) {
	return r.do(func() error {
		if r.me == nil {
			return errUnpaired
		} else if r.inGroup() {
			if err := r.resign(ctx); ctx.Err() != nil {
				return err
			} else if err != nil && !errors.Is(err, errRemoved) {
				r.notify("The other devices could not be told: %v. Run `orkas sync remove %s` on one of them.", err, r.me.Member.ID())
			}
		}
		r.hangUp()
		return r.startOver(nil, nil)
	})
}

// resign ends with errRemoved, unless this is the last device, which clears the hub.
func (r *Replica) resign(ctx context.Context) error {
	err, others := r.round(ctx), false
	for id := range r.state.Known {
		others = others || id != r.me.Member.ID() && r.state.Known.active(id)
	}
	if err == nil && !others {
		return errors.Join(r.relay.drop(ctx, r.relay.logStream()), r.relay.drop(ctx, r.relay.invitationStream()))
	}
	for err == nil {
		if err = r.prepareLog(ctx); err == nil {
			err = r.write(ctx, header{Remove: r.me.Member.ID()}, nil)
		}
	}
	return err
}

// Refill takes in what it can, deletes the hub's log and starts another from this device. The others add what it lacks when they next sync.
func (r *Replica) Refill(ctx context.Context) (control.Synced, error) {
	return r.do(func() error {
		if err := r.connect(); err != nil {
			return err
		} else if !r.inGroup() {
			return errors.New("this device has not finished joining: refill from one that is in the group, and join with a new invitation")
		} else if err := r.pull(ctx); err != nil && !errors.Is(err, errTampered) {
			return err
		}
		var err error
		clear(r.unsaved)
		if r.state, err = r.storedState(); err == nil {
			err = errors.Join(r.relay.drop(ctx, r.relay.logStream()), r.forgetLog())
		}
		if err != nil {
			return err
		}
		return r.round(ctx)
	})
}
