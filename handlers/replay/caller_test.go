package replay

import (
	"github.com/capi-faultline/faultline/handlers/hooks"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

var caller = hooktest.Caller{Hooks: hooks.Handler{}}
