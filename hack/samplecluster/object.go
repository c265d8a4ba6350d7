package main

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	registryv1 "github.com/openshift/api/imageregistry/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcov1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

type (
	object interface {
		metav1.Object
		runtime.Object
	}
	stringMap = map[string]string
)

var (
	installedAt = metav1.Date(2026, time.March, 10, 8, 30, 0, 0, time.UTC)
	upgradedAt  = metav1.Date(2026, time.November, 17, 21, 40, 0, 0, time.UTC)
	scheme      = newScheme()
)

func newScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		appsv1.AddToScheme, batchv1.AddToScheme, corev1.AddToScheme, policyv1.AddToScheme,
		schedulingv1.AddToScheme, storagev1.AddToScheme,
		configv1.Install, machinev1.Install, mcov1.Install, operatorv1.Install, registryv1.Install,
	)
	utilruntime.Must(builder.AddToScheme(s))
	return s
}

// named gives obj its kind, its name and a UID that is derived from them.
func named[T object](namespace, name string, obj T) T {
	kinds, _, err := scheme.ObjectKinds(obj)
	utilruntime.Must(err)
	obj.GetObjectKind().SetGroupVersionKind(kinds[0])
	obj.SetNamespace(namespace)
	obj.SetName(name)
	obj.SetUID(types.UID(uuid(kinds[0].GroupKind().String() + "/" + namespace + "/" + name)))
	return obj
}

// owned names obj and makes owner its controller.
func owned[T object](owner object, name string, obj T) T {
	obj.SetOwnerReferences([]metav1.OwnerReference{controllerRef(owner)})
	return named(owner.GetNamespace(), name, obj)
}

func controllerRef(owner object) metav1.OwnerReference {
	apiVersion, kind := owner.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true)}
}

func digest(seed string, length int) string {
	sum := sha256.Sum256([]byte(seed))
	return hex.EncodeToString(sum[:])[:length]
}

func uuid(seed string) string {
	h := digest(seed, 30)
	return fmt.Sprintf("%s-%s-4%s-a%s-%s", h[:8], h[8:12], h[12:15], h[15:18], h[18:])
}

// hash returns a hash in the form that controllers put in names and labels.
func hash(seed string) string {
	h := fnv.New32()
	h.Write([]byte(seed))
	return rand.SafeEncodeString(strconv.FormatUint(uint64(h.Sum32()), 10))
}

// generatedName returns a name like those that the API server makes from generateName.
func generatedName(prefix, seed string) string {
	sum := sha256.Sum256([]byte(prefix + seed))
	// Each byte keeps seven bits, so that it is a single ASCII character.
	suffix := make([]byte, 5)
	for i := range suffix {
		suffix[i] = sum[i] & 0x7f
	}
	return prefix + "-" + rand.SafeEncodeString(string(suffix))
}

func merge(sets ...stringMap) stringMap {
	all := stringMap{}
	for _, s := range sets {
		maps.Copy(all, s)
	}
	return all
}

func labelSelector(labels stringMap) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: labels}
}

// splitWords splits a space-separated list into API constants.
func splitWords[T ~string](list string) []T {
	var all []T
	for word := range strings.FieldsSeq(list) {
		all = append(all, T(word))
	}
	return all
}

func mustJSON(value any) []byte {
	data, err := json.Marshal(value)
	utilruntime.Must(err)
	return data
}
