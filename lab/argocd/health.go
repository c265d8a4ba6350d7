package main

import (
	"fmt"

	"github.com/argoproj/gitops-engine/pkg/health"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// GetResourceHealth runs the health check that the ArgoCD object defines for o's kind, if any, in the Lua interpreter
// that Argo CD uses. As in Argo CD, the script gets none of Lua's optional libraries.
func (a *application) GetResourceHealth(o *unstructured.Unstructured) (*health.HealthStatus, error) {
	script, ok := a.Spec.ExtraConfig["resource.customizations.health."+o.GroupVersionKind().Group+"_"+o.GetKind()]
	if !ok {
		return nil, nil
	}
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	state.SetGlobal("obj", toLua(state, o.Object))
	if err := state.DoString(script); err != nil {
		return nil, err
	}
	result, ok := state.Get(-1).(*lua.LTable) // The script's return value is at the top of the stack.
	if !ok {
		return nil, fmt.Errorf("the health check for %s returned no table", o.GetKind())
	}
	return &health.HealthStatus{
		Status: health.HealthStatusCode(result.RawGetString("status").String()), Message: result.RawGetString("message").String(),
	}, nil
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case map[string]any:
		table := state.NewTable()
		for key, child := range value {
			table.RawSetString(key, toLua(state, child))
		}
		return table
	case []any:
		table := state.NewTable()
		for _, item := range value {
			table.Append(toLua(state, item))
		}
		return table
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	}
	return lua.LNil
}
