package controllers_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capi-faultline/faultline/handlers/controllers"
)

func TestAServingSecretGetsItsAuthorityOnlyIfItLacksOne(t *testing.T) {
	for given, want := range map[string]string{"": "chain", "own": "own"} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: "tls"}, Data: map[string][]byte{"tls.crt": []byte("chain"), "ca.crt": []byte(given)}}
		c := fake.NewClientBuilder().WithObjects(secret).Build()
		s := controllers.ServingSecret{Key: client.ObjectKeyFromObject(secret), CertDir: t.TempDir(), Reader: c, Writer: c}
		require.NoError(t, s.Complete(t.Context()))
		require.NoError(t, c.Get(t.Context(), s.Key, secret))
		assert.Equal(t, want, string(secret.Data["ca.crt"]))
	}

	withoutClient := controllers.ServingSecret{CertDir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(withoutClient.CertDir, "ca.crt"), nil, 0o600))
	assert.NoError(t, withoutClient.Complete(t.Context()))
}
