package apply

import (
	"context"
	"errors"
	"fmt"

	"github.com/infranodes/oc-infra/internal/timing"
)

// ErrBusy means that another run holds the Lease and is alive.
var ErrBusy = errors.New("another run is changing this cluster")

// Acquire takes the Lease, for a command that makes no run but must keep one from starting. It waits only as long as it
// takes to tell a dead holder from a live one. For a live one, it returns an error that wraps ErrBusy.
func (l *Lease) Acquire(ctx context.Context, holder string) error {
	for {
		err := l.TryAcquire(ctx, holder)
		if held, isHeld := errors.AsType[*leaseHeldError](err); !isHeld {
			return err
		} else if held.alive {
			return fmt.Errorf("%w: %s holds the Lease %s", ErrBusy, held.holder, leasePath)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.clock.After(timing.Default().Poll):
		}
	}
}
