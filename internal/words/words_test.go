package words_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/words"
)

func TestAShellReadsACommandAsItsArguments(t *testing.T) {
	args := []string{"zone a", "it's", "$(echo x);", `"`, "", "NutanixMetro/east"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", words.Command(append([]string{"printf", "%s|"}, args...)...)).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(args, "|")+"|", string(out))
}
