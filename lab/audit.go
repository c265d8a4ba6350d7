package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// A Request is one call to the API server, from its audit log.
type Request struct {
	User, Verb string
	// Resource includes any subresource, as in "pods/eviction".
	Group, Resource, Namespace, Name string
	DryRun                           bool
	// Code is the HTTP status, or 0 for a watch that is still open.
	Code int
	// Body is the object or patch that was sent. It is empty for requests by the lab's own controllers.
	Body json.RawMessage
}

func (r Request) String() string {
	return fmt.Sprintf("%s %s %s", r.Verb, r.Resource, path.Join(r.Namespace, r.Name))
}

// IsWrite reports whether the request changed an object. A refused request, a dry run and an access review do not.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb) &&
		!r.DryRun && r.Code < http.StatusBadRequest && r.Group != "authorization.k8s.io" && r.Group != "authentication.k8s.io"
}

// Writes returns the changes that user has made so far, oldest first.
func (c *Cluster) Writes(ctx context.Context, user string) ([]Request, error) {
	requests, err := c.Requests(ctx, user)
	return slices.DeleteFunc(requests, func(r Request) bool { return !r.IsWrite() }), err
}

// Requests returns the requests that user has made so far, oldest first. An empty user means all users. For the lab's
// own controllers, only deletions and evictions of pods are recorded.
func (c *Cluster) Requests(ctx context.Context, user string) ([]Request, error) {
	var requests []Request
	// A client can get its response just before the server logs it, so wait for the log to catch up. The wait has a
	// deadline, because a request that a restart cut off never gets a response.
	deadline := time.Now().Add(2 * time.Second)
	err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		log, err := os.ReadFile(c.controlPlane.AuditLog())
		if err != nil {
			return false, err
		}
		requests, err = parseAuditLog(log, user)
		unanswered := slices.ContainsFunc(requests, func(r Request) bool { return r.Code == 0 && r.Verb != "watch" })
		return !unanswered || time.Now().After(deadline), err
	})
	return requests, err
}

type auditEvent struct {
	AuditID, RequestURI, Verb string
	User                      struct{ Username string }
	ObjectRef                 struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus            struct{ Code int }
	RequestObject             json.RawMessage
}

// parseAuditLog returns one Request for the two events that the server logs: one on arrival and one with the response.
func parseAuditLog(log []byte, user string) ([]Request, error) {
	var requests []Request
	position := map[string]int{}
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // Still being written.
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		if user != "" && event.User.Username != user {
			continue
		}
		if _, seen := position[event.AuditID]; !seen {
			position[event.AuditID] = len(requests)
			requests = append(requests, Request{})
		}
		requests[position[event.AuditID]] = event.request()
	}
	return requests, nil
}

func (e auditEvent) request() Request {
	// Deletions and evictions ask for a dry run in the body. A JSON patch fails to decode here, which is harmless
	// because its body cannot ask for one.
	var body struct {
		DryRun        []string
		DeleteOptions struct{ DryRun []string }
	}
	_ = json.Unmarshal(e.RequestObject, &body)
	uri, err := url.Parse(e.RequestURI)
	object := e.ObjectRef
	return Request{
		User: e.User.Username, Verb: e.Verb, Code: e.ResponseStatus.Code, Body: e.RequestObject,
		Group: object.APIGroup, Resource: path.Join(object.Resource, object.Subresource), Namespace: object.Namespace, Name: object.Name,
		DryRun: err == nil && uri.Query().Has("dryRun") || len(body.DryRun) > 0 || len(body.DeleteOptions.DryRun) > 0,
	}
}
