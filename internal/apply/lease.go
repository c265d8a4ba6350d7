package apply

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/timing"
)

// The Lease that lets one run at a time change a cluster.
const (
	LeaseNamespace = "openshift-config"
	LeaseName      = "oc-infra"

	leasePath      = LeaseNamespace + "/" + LeaseName
	renewTimeout   = 5 * time.Second
	releaseTimeout = 5 * time.Second
)

var leases = coordinationv1.SchemeGroupVersion.WithResource("leases")

// Lease is one contender's hold on the lease.
//
// Unlike client-go's leader election it outlasts an outage of the API server: nobody could take the lease meanwhile,
// and the version on the next renewal proves that nobody did. No clock is compared with another machine's.
type Lease struct {
	client   *client
	holder   string
	duration time.Duration

	// other is the last sight of someone else's hold, and otherSince when it was first seen.
	other      *coordinationv1.Lease
	otherSince time.Time
	// stop ends the renewals and waits for them. It is set while the lease is ours.
	stop func()

	mu sync.Mutex
	// renewed is when the last successful renewal was sent, and failure what went wrong with the latest.
	renewed time.Time
	failure error
	lost    *Failure
}

// HeldError says that someone else has the lease.
type HeldError struct {
	Holder string
	// Alive says that the holder was seen to renew it. Otherwise it may have died, which time will tell.
	Alive bool
}

func (e *HeldError) Error() string {
	if e.Alive {
		return fmt.Sprintf("another run is changing this cluster: %s holds the Lease %s", e.Holder, leasePath)
	}
	return fmt.Sprintf("%s holds the Lease %s; waiting to see whether that run is still alive", e.Holder, leasePath)
}

// NewLease returns a contender for the lease. The holder's name must be its alone, and is shown to the others.
func NewLease(cfg *rest.Config, holder string) (*Lease, error) {
	c, err := newClient(cfg)
	if err != nil {
		return nil, err
	}
	return newLease(c, holder, timing.Default().Lease), nil
}

func newLease(c *client, holder string, duration time.Duration) *Lease {
	return &Lease{client: c, holder: holder, duration: duration}
}

// TryAcquire takes the lease and renews it until Release, or returns a *HeldError. It does not wait: a dead holder's
// lease is taken by the first call after its duration has passed since the call that first saw it.
func (l *Lease) TryAcquire(ctx context.Context) error {
	if l.stop != nil {
		return nil
	}
	current, err := l.get(ctx)
	if err != nil {
		return err
	}
	if holder := holderOf(current); holder != "" && holder != l.holder {
		previous := l.other
		if previous == nil || previous.ResourceVersion != current.ResourceVersion {
			l.other, l.otherSince = current, time.Now()
			return &HeldError{Holder: holder, Alive: previous != nil}
		}
		if time.Since(l.otherSince) < time.Duration(ptr.Deref(current.Spec.LeaseDurationSeconds, 0))*time.Second {
			return &HeldError{Holder: holder}
		}
	}
	current.Spec = coordinationv1.LeaseSpec{
		HolderIdentity:       &l.holder,
		LeaseDurationSeconds: new(int32(math.Ceil(l.duration.Seconds()))),
		AcquireTime:          new(metav1.NowMicro()),
	}
	if err := l.write(ctx, current); apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return &HeldError{Holder: "another run"}
	} else if err != nil {
		return err
	}
	l.startRenewing(ctx)
	return nil
}

// Err says why the holder must not write now, or returns nil. A *Failure is final; another error may pass.
func (l *Lease) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.stop == nil:
		return nil
	case l.lost != nil:
		return l.lost
	case time.Since(l.renewed) < l.duration*2/3: // The last third is for a write in flight.
		return nil
	case l.failure != nil:
		return l.failure
	}
	return fmt.Errorf("the Lease %s has not been renewed in time", leasePath)
}

// Release deletes the lease if it is ours, even when ctx has ended.
func (l *Lease) Release(ctx context.Context) error {
	if l.stop == nil {
		return nil
	}
	l.stop()
	l.stop = nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	current, err := l.get(ctx)
	if err != nil || holderOf(current) != l.holder {
		return err
	}
	_, err = do(ctx, l.client.request(http.MethodDelete, leases, LeaseNamespace).Name(LeaseName), metav1.NewRVDeletionPrecondition(current.ResourceVersion), nil)
	return err
}

func (l *Lease) startRenewing(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	quit := make(chan struct{})
	var renewals sync.WaitGroup
	l.other, l.lost = nil, nil
	l.stop = func() {
		// A renewal that is cut off may still land, and get in the way of the deletion.
		defer time.AfterFunc(time.Second, cancel).Stop()
		close(quit)
		renewals.Wait()
		cancel()
	}
	renewals.Go(func() {
		for held := true; held; {
			select {
			case <-quit:
				return
			case <-time.After(l.duration / 5):
				held = l.renew(ctx)
			}
		}
	})
}

// renew reports whether the lease may still be ours.
func (l *Lease) renew(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, renewTimeout)
	defer cancel()
	current, err := l.get(ctx)
	var lost string
	switch {
	case err != nil:
	case holderOf(current) == l.holder:
		err = l.write(ctx, current)
	case holderOf(current) == "":
		lost = "was deleted or cleared by someone else"
	default:
		lost = "was taken by " + holderOf(current)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) { // The next renewal finds out what these mean.
		l.failure = err
	}
	if lost != "" {
		l.lost = &Failure{Reason: LeaseLost, Cause: "the Lease " + leasePath + " " + lost,
			Next: "When no other run is going on, run the command again: it resumes where it stopped."}
	}
	return lost == ""
}

// get returns the lease, or a blank one with no resourceVersion.
func (l *Lease) get(ctx context.Context) (*coordinationv1.Lease, error) {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: LeaseNamespace, Name: LeaseName}}
	if _, err := do(ctx, l.client.request(http.MethodGet, leases, LeaseNamespace).Name(LeaseName), nil, lease); err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the Lease %s: %w", leasePath, err)
	}
	return lease, nil
}

func (l *Lease) write(ctx context.Context, lease *coordinationv1.Lease) error {
	request := l.client.request(http.MethodPut, leases, LeaseNamespace).Name(LeaseName)
	if lease.ResourceVersion == "" {
		request = l.client.request(http.MethodPost, leases, LeaseNamespace)
	}
	now := metav1.NowMicro()
	lease.Spec.RenewTime = &now
	if _, err := do(ctx, request.Param("fieldManager", FieldManager), lease, nil); err != nil {
		return fmt.Errorf("writing the Lease %s: %w", leasePath, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renewed = now.Time
	return nil
}

func holderOf(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }
