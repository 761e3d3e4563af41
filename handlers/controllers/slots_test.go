package controllers

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestASlotIsFreeOnceItsClusterIsDoneOrSlow(t *testing.T) {
	key := func(i int) client.ObjectKey { return client.ObjectKey{Name: fmt.Sprint(i)} }
	s, now := &slots{}, time.Now()
	for i := range shiftSlots {
		assert.True(t, s.take(key(i), now))
	}
	assert.True(t, s.take(key(0), now), "it has one")
	assert.False(t, s.take(key(-1), now))
	s.release(key(0))
	assert.True(t, s.take(key(-1), now))
	assert.False(t, s.take(key(-2), now.Add(slotTime-time.Second)))
	assert.True(t, s.take(key(-2), now.Add(slotTime)))
}
