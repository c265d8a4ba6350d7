package savings

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Contract is what the user says about their subscriptions. Either field may be nil.
type Contract struct {
	Owned *int `json:"owned,omitempty"`
	// Price is for one subscription, in the user's currency and period.
	Price *float64 `json:"price,omitempty"`
}

// Balance compares the need with a Contract. A number is absent if it is not known.
type Balance struct {
	Contract
	// SurplusToday and SurplusAtBest are negative for a shortfall. They assume that every node that may be billable is.
	SurplusToday  *int `json:"surplusToday,omitempty"`
	SurplusAtBest *int `json:"surplusAtBest,omitempty"`
	// The values are the surpluses, and the subscriptions that the actions save, times the price.
	SurplusValueToday  *float64 `json:"surplusValueToday,omitempty"`
	SurplusValueAtBest *float64 `json:"surplusValueAtBest,omitempty"`
	SavingValue        *float64 `json:"savingValue,omitempty"`
}

// Balance compares what is needed today and at best with the Contract. It returns nil if the user gave neither number.
func (c Contract) Balance(today, best Need) *Balance {
	if c == (Contract{}) {
		return nil
	}
	minus := func(a, b *int) *int {
		if a == nil || b == nil {
			return nil
		}
		return new(*a - *b)
	}
	value := func(subscriptions *int) *float64 {
		if subscriptions == nil || c.Price == nil {
			return nil
		}
		amount := float64(*subscriptions) * *c.Price
		return new(math.Round(amount*100) / 100)
	}
	b := &Balance{Contract: c, SurplusToday: minus(c.Owned, today.SubscriptionsAtMost), SurplusAtBest: minus(c.Owned, best.SubscriptionsAtMost)}
	b.SurplusValueToday = value(b.SurplusToday)
	b.SurplusValueAtBest = value(b.SurplusAtBest)
	b.SavingValue = value(minus(today.Subscriptions, best.Subscriptions))
	return b
}

// Sentences describes the Balance. It may be called on nil.
func (b *Balance) Sentences(unit Unit) (sentences []string) {
	if b == nil {
		return nil
	}
	describe := func(surplus int, value *float64) string {
		text := "a surplus of " + unit.Count(surplus)
		if surplus == 0 {
			return "neither a surplus nor a shortfall"
		} else if surplus < 0 {
			text = "a shortfall of " + unit.Count(-surplus)
		}
		if value != nil {
			text += " (" + Money(math.Abs(*value)) + ")"
		}
		return text
	}
	switch {
	case b.Owned == nil:
	case b.SurplusToday == nil || b.SurplusAtBest == nil:
		sentences = append(sentences, fmt.Sprintf("You own %s. Not every node was counted, so it is not known whether that is enough.", unit.Count(*b.Owned)))
	default:
		sentences = append(sentences, fmt.Sprintf("You own %s, which leaves %s today, and %s at best.",
			unit.Count(*b.Owned), describe(*b.SurplusToday, b.SurplusValueToday), describe(*b.SurplusAtBest, b.SurplusValueAtBest)))
	}
	if ptr.Deref(b.SavingValue, 0) > 0 {
		sentences = append(sentences, fmt.Sprintf("At %s each, the actions save %s in subscriptions, before the cost of any new machines.",
			Money(*b.Price), Money(*b.SavingValue)))
	}
	return sentences
}

// NewFleet sums up the members.
func NewFleet(members []Member, c Contract) *Fleet {
	t := Totals{Today: zeroNeed(), Best: zeroNeed()}
	for _, m := range members {
		switch {
		case m.SameAs != "":
		case m.Report == nil || m.Today.Subscriptions == nil || m.Best.Subscriptions == nil:
			t.Missing++
		default:
			t.Clusters++
			if t.Unit == "" || t.Unit == m.Unit {
				t.Unit = m.Unit
			} else {
				t.Unit = Mixed
			}
			t.Today = t.Today.plus(m.Today)
			t.Best = t.Best.plus(m.Best)
		}
	}
	t.Unit = cmp.Or(t.Unit, CorePair)
	if t.Missing > 0 {
		t.Today.SubscriptionsAtMost, t.Best.SubscriptionsAtMost = nil, nil
	}
	t.Balance = c.Balance(t.Today, t.Best)
	return &Fleet{Clusters: members, Totals: t, Notice: subscription.Notice}
}

func zeroNeed() Need {
	return Need{Subscriptions: new(0), SubscriptionsAtMost: new(0), CorePairs: new(0), BillableNodes: new(0)}
}

func (n Need) plus(other Need) Need {
	add := func(a, b *int) *int {
		if a == nil || b == nil {
			return nil
		}
		return new(*a + *b)
	}
	return Need{
		Subscriptions:       add(n.Subscriptions, other.Subscriptions),
		SubscriptionsAtMost: add(n.SubscriptionsAtMost, other.SubscriptionsAtMost),
		CorePairs:           add(n.CorePairs, other.CorePairs),
		BillableNodes:       add(n.BillableNodes, other.BillableNodes),
		Machines:            n.Machines + other.Machines,
		Incomplete:          n.Incomplete || other.Incomplete,
	}
}

// Ranked returns the members that have a Report, with the largest saving first.
func (f *Fleet) Ranked() []Member {
	read := lists.Filter(f.Clusters, func(m Member) bool { return m.Report != nil })
	slices.SortStableFunc(read, func(a, b Member) int { return cmp.Compare(b.Saved(), a.Saved()) })
	return read
}
