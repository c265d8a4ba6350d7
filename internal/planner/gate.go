package planner

import (
	"fmt"
)

func waiting(format string, args ...any) Gate {
	return Gate{State: Waiting, Message: fmt.Sprintf(format, args...)}
}

func stuck(format string, args ...any) Gate {
	return Gate{State: Stuck, Message: fmt.Sprintf(format, args...)}
}

func failure(format string, args ...any) Gate {
	return Gate{State: Failed, Message: fmt.Sprintf(format, args...)}
}

func passed(format string, args ...any) Gate { return Gate{Message: fmt.Sprintf(format, args...)} }

// worst returns the worse of two gates or, of equals, the first that says anything.
func worst(a, b Gate) Gate {
	if b.State > a.State || b.State == a.State && a.Message == "" {
		return b
	}
	return a
}
