package apply

import (
	"cmp"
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
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/runrecord"
	"github.com/infranodes/oc-infra/internal/timing"
)

// The Lease object that lets only one run at a time change a cluster.
const (
	LeaseNamespace = "openshift-config"
	LeaseName      = "oc-infra"

	leasePath = LeaseNamespace + "/" + LeaseName
	// leaseTimeout limits the requests of one renewal or release.
	leaseTimeout = 5 * time.Second
	// renewalsPerDuration is how many times the Lease is renewed within its duration, so that it survives a failed renewal.
	renewalsPerDuration = 5
)

var leases = coordinationv1.SchemeGroupVersion.WithResource("leases")

// Lease acquires, renews and releases the Lease object for one run.
//
// client-go's leader election gives up during an outage of the API server. This type only suspends writes until the next
// successful renewal shows that no other run has taken the Lease. It measures expiry on the local clock, so the clocks of two
// hosts need not agree.
type Lease struct {
	client   *Client
	clock    clock.Clock
	duration time.Duration
	holder   string

	// otherVersion is the last resource version seen while another run held the Lease, and otherSince is when this run
	// first saw that version.
	otherVersion string
	otherSince   time.Time
	// stopRenewing ends the renewals and waits for them. It is set only while this run holds the Lease.
	stopRenewing func()

	mu sync.Mutex
	// renewedAt is when the last successful renewal was sent, and renewErr is the error of the latest attempt.
	renewedAt time.Time
	renewErr  error
	// lost is set once another client has taken or deleted the Lease.
	lost *runrecord.Failure
}

// leaseHeldError means that another run holds the Lease.
type leaseHeldError struct {
	holder string
	// alive is true if the holder was seen to renew the Lease. Otherwise the holder may have died.
	alive bool
}

func (e *leaseHeldError) Error() string {
	if e.alive {
		return fmt.Sprintf("another run is changing this cluster: %s holds the Lease %s", e.holder, leasePath)
	}
	return fmt.Sprintf("%s holds the Lease %s; waiting to see whether that run is still alive", e.holder, leasePath)
}

// NewLease returns a Lease that is not held yet.
func NewLease(client *Client, clk clock.Clock) *Lease {
	return &Lease{client: client, clock: clk, duration: timing.Default().Lease}
}

// TryAcquire takes the Lease and renews it until Release. holder must be unique, and is shown to other runs.
//
// TryAcquire does not wait: it returns an error if another run holds the Lease. It takes the Lease from a dead holder
// once repeated calls have seen no renewal for the Lease's whole duration.
func (l *Lease) TryAcquire(ctx context.Context, holder string) error {
	if l.stopRenewing != nil {
		return nil
	}
	current, err := l.get(ctx)
	if err != nil {
		return err
	}
	if other := holderOf(current); other != "" && other != holder {
		if err := l.checkExpired(current); err != nil {
			return err
		}
	}
	current.Spec = coordinationv1.LeaseSpec{
		HolderIdentity:       &holder,
		LeaseDurationSeconds: new(int32(math.Ceil(l.duration.Seconds()))),
		AcquireTime:          &metav1.MicroTime{Time: l.clock.Now()},
	}
	if err := l.write(ctx, current); apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return &leaseHeldError{holder: "another run"}
	} else if err != nil {
		return err
	}
	l.holder = holder
	l.otherVersion = ""
	l.lost = nil
	l.startRenewing(ctx)
	return nil
}

// checkExpired returns a *leaseHeldError unless another run's Lease has had the same resource version for its whole duration.
func (l *Lease) checkExpired(current *coordinationv1.Lease) error {
	if l.otherVersion != current.ResourceVersion {
		wasRenewed := l.otherVersion != ""
		l.otherVersion = current.ResourceVersion
		l.otherSince = l.clock.Now()
		return &leaseHeldError{holder: holderOf(current), alive: wasRenewed}
	}
	duration := time.Duration(ptr.Deref(current.Spec.LeaseDurationSeconds, 0)) * time.Second
	if l.clock.Since(l.otherSince) < duration {
		return &leaseHeldError{holder: holderOf(current)}
	}
	return nil
}

// Err returns an error if the Lease was acquired but it is not safe to write now. A *runrecord.Failure means that the
// Lease is lost. Any other error may clear with the next renewal.
func (l *Lease) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.stopRenewing == nil:
		return nil
	case l.lost != nil:
		return l.lost
	case l.clock.Since(l.renewedAt) < l.duration*2/3: // The last third is reserved for a write that is in flight.
		return nil
	}
	return cmp.Or(l.renewErr, fmt.Errorf("the Lease %s has not been renewed in time", leasePath))
}

// Release deletes the Lease object if this run holds it, even when ctx has ended.
func (l *Lease) Release(ctx context.Context) error {
	if l.stopRenewing == nil {
		return nil
	}
	l.stopRenewing()
	l.stopRenewing = nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTimeout)
	defer cancel()
	current, err := l.get(ctx)
	if err != nil || holderOf(current) != l.holder {
		return err
	}
	_, err = send(ctx, l.request(http.MethodDelete).Name(LeaseName), metav1.NewRVDeletionPrecondition(current.ResourceVersion), nil)
	return err
}

func (l *Lease) startRenewing(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	quit, done := make(chan struct{}), make(chan struct{})
	l.stopRenewing = func() {
		close(quit)
		// Let a renewal in flight finish. A canceled renewal might still be stored, and the deletion of the Lease would
		// then fail with a conflict.
		select {
		case <-done:
		case <-l.clock.After(time.Second):
		}
		cancel()
		<-done
	}
	go func() {
		defer close(done)
		for {
			select {
			case <-quit:
				return
			case <-l.clock.After(l.duration / renewalsPerDuration):
				if stillHeld := l.renew(ctx); !stillHeld {
					return
				}
			}
		}
	}()
}

// renew renews the Lease once. It returns false if this run is known to have lost the Lease.
func (l *Lease) renew(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	current, err := l.get(ctx)
	var howLost string
	switch {
	case err != nil:
	case holderOf(current) == l.holder:
		err = l.write(ctx, current)
	case holderOf(current) == "":
		howLost = "was deleted or cleared by someone else"
	default:
		howLost = "was taken by " + holderOf(current)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// After a conflict or a 404, the next renewal reads the Lease again and finds out who holds it.
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		l.renewErr = err
	}
	if howLost != "" {
		l.lost = &runrecord.Failure{Reason: runrecord.LeaseLost, Cause: "the Lease " + leasePath + " " + howLost,
			Next: finding.Advice("When no other run is in progress, run the command again. " + resumesNote)}
	}
	return l.lost == nil
}

func (l *Lease) request(method string) *rest.Request {
	return l.client.request(method, leases, LeaseNamespace)
}

// get reads the Lease object. If there is none, it returns an empty one with no resource version.
func (l *Lease) get(ctx context.Context) (*coordinationv1.Lease, error) {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: LeaseNamespace, Name: LeaseName}}
	if _, err := send(ctx, l.request(http.MethodGet).Name(LeaseName), nil, lease); err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the Lease %s: %w", leasePath, err)
	}
	return lease, nil
}

// write creates or updates the Lease object, with the current time as its renewal time.
func (l *Lease) write(ctx context.Context, lease *coordinationv1.Lease) error {
	request := l.request(http.MethodPut).Name(LeaseName)
	if lease.ResourceVersion == "" {
		request = l.request(http.MethodPost)
	}
	lease.Spec.RenewTime = &metav1.MicroTime{Time: l.clock.Now()}
	if _, err := send(ctx, request.Param("fieldManager", FieldManager), lease, nil); err != nil {
		return fmt.Errorf("writing the Lease %s: %w", leasePath, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renewedAt = lease.Spec.RenewTime.Time
	return nil
}

func holderOf(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }
