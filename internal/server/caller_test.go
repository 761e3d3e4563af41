package server_test

import (
	"github.com/capi-faultline/faultline/handlers/hooks"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

var hookServer = hooktest.Caller{Hooks: hooks.Handler{}}
