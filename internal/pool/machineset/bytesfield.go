package machineset

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
)

// bytesField is a providerSpec field that holds an amount of memory or disk space.
type bytesField struct {
	// findParent returns the object that path starts from. It is nil if path starts from the providerSpec.
	findParent func(fields) (fields, error)
	// addParent, if set, creates that object when findParent finds none and the field is to be written.
	addParent func(fields) fields
	path      string
	// unit is the number of bytes of which the amount must be a multiple.
	unit int64
	// isQuantity is set if the field holds a quantity such as "32Gi", and not a number of units.
	isQuantity bool
	// min and max are the number of units that the Machine API's webhook accepts. Both are 0 if it has no limits.
	min, max int64
}

func (f bytesField) parent(spec fields) (fields, error) {
	if f.findParent == nil {
		return spec, nil
	}
	return f.findParent(spec)
}

func (f bytesField) read(spec fields) *resource.Quantity {
	parent, err := f.parent(spec)
	if err != nil {
		return nil
	}
	bytes := parent.number(f.path) * f.unit
	if f.isQuantity {
		q, _ := resource.ParseQuantity(fmt.Sprint(parent.get(f.path))) // An absent or malformed value gives zero.
		bytes = q.Value()
	}
	if bytes <= 0 {
		return nil
	}
	return resource.NewQuantity(bytes, resource.BinarySI)
}

func (f bytesField) write(spec fields, q resource.Quantity) error {
	parent, err := f.parent(spec)
	if err != nil {
		if f.addParent == nil {
			return err
		}
		parent = f.addParent(spec)
	}
	units := q.Value() / f.unit
	suffix := map[int64]string{mebibyte: "Mi", gibibyte: "Gi"}[f.unit]
	switch {
	case units < 1 || q.Value()%f.unit != 0:
		return fmt.Errorf("the size must be a whole number of %s", suffix)
	case f.max > 0 && (units < f.min || units > f.max):
		return fmt.Errorf("the size must be between %d%s and %d%s", f.min, suffix, f.max, suffix)
	case f.isQuantity:
		parent.set(f.path, resource.NewQuantity(q.Value(), resource.BinarySI).String())
	default:
		parent.set(f.path, units)
	}
	return nil
}
