package simulated

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// A webhook is an admission check, served on loopback.
type webhook struct {
	name     string
	resource schema.GroupVersionResource
	// A mutating webhook is called only for creates. A validating one is called for updates too.
	mutating bool
	handle   admission.HandlerFunc
}

// validating returns a webhook that denies the objects for which check returns an error.
func validating[T any](name string, resource schema.GroupVersionResource, check func(*T) error) webhook {
	return webhook{name: name, resource: resource, handle: func(_ context.Context, request admission.Request) admission.Response {
		var object T
		if err := json.Unmarshal(request.Object.Raw, &object); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if err := check(&object); err != nil {
			return admission.Denied(err.Error())
		}
		return admission.Allowed("")
	}}
}

func serveWebhooks(ctx context.Context, e *env, operators map[Name]*operator, opts Options) (*http.Server, error) {
	certificate, err := tls.X509KeyPair(opts.Cert, opts.Key)
	if err != nil {
		return nil, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0",
		&tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS13})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	for _, op := range operators {
		for _, hook := range op.webhooks {
			mux.Handle("/"+hook.name, &admission.Webhook{Handler: op.admitWhilePaused(hook)})
			err = errors.Join(err, e.registerWebhook(ctx, hook, admissionv1.WebhookClientConfig{
				URL: new("https://" + listener.Addr().String() + "/" + hook.name), CABundle: opts.CA,
			}))
		}
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(opts.Log, "", log.LstdFlags)}
	go func() { _ = server.Serve(listener) }()
	return server, nil
}

// admitWhilePaused returns a handler that admits every request while the operator is paused, and calls hook otherwise.
func (op *operator) admitWhilePaused(hook webhook) admission.HandlerFunc {
	return func(ctx context.Context, request admission.Request) admission.Response {
		if op.paused.Load() {
			return admission.Allowed("")
		}
		return hook.handle(ctx, request)
	}
}

func (e *env) registerWebhook(ctx context.Context, hook webhook, address admissionv1.WebhookClientConfig) error {
	rules := []admissionv1.RuleWithOperations{{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule: admissionv1.Rule{
			APIGroups: []string{hook.resource.Group}, APIVersions: []string{"*"}, Resources: []string{hook.resource.Resource},
		},
	}}
	meta := objectMeta("", "lab."+hook.name)
	sideEffects := new(admissionv1.SideEffectClassNone)
	reviewVersions := []string{"v1"}
	timeoutSeconds := new(int32(30))
	if hook.mutating {
		return e.live.Create(ctx, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admissionv1.MutatingWebhook{{
			Name: hook.name, ClientConfig: address, Rules: rules, SideEffects: sideEffects, AdmissionReviewVersions: reviewVersions,
			TimeoutSeconds: timeoutSeconds,
		}}})
	}
	rules[0].Operations = append(rules[0].Operations, admissionv1.Update)
	return e.live.Create(ctx, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admissionv1.ValidatingWebhook{{
		Name: hook.name, ClientConfig: address, Rules: rules, SideEffects: sideEffects, AdmissionReviewVersions: reviewVersions,
		TimeoutSeconds: timeoutSeconds,
	}}})
}
