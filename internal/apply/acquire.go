package apply

import (
	"context"
	"errors"
	"fmt"

	"github.com/infranodes/oc-infra/internal/timing"
)

// ErrBusy means that another run holds the Lease and is alive.
var ErrBusy = errors.New("another run is changing this cluster")

// Acquire takes the Lease for a command, such as uninstall, that must keep runs from starting. If the Lease is held, Acquire
// waits until the holder either renews it or lets it expire. If the holder renews it, the error wraps ErrBusy.
func (l *Lease) Acquire(ctx context.Context, holder string) error {
	for {
		err := l.TryAcquire(ctx, holder)
		held, isHeld := errors.AsType[*leaseHeldError](err)
		if !isHeld {
			return err
		}
		if held.alive {
			return fmt.Errorf("%w: %s holds the Lease %s", ErrBusy, held.holder, leasePath)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.clock.After(timing.Default().Poll):
		}
	}
}
