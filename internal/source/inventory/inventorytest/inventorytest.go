// Package inventorytest runs the real ansible-inventory, for tests to compare with.
package inventorytest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// List returns the output of `ansible-inventory --list`. It skips the test if that program is not on the PATH.
func List(t *testing.T, path string) ([]byte, error) {
	t.Helper()
	program, err := exec.LookPath("ansible-inventory")
	if err != nil {
		t.Skip("ansible-inventory is not on the PATH; it comes with ansible-core")
	}
	home := t.TempDir()
	config := filepath.Join(home, "ansible.cfg")
	const settings = "[inventory]\nenable_plugins = yaml, ini\nany_unparsed_is_failed = true\n"
	if err := os.WriteFile(config, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, "--inventory", path, "--list")
	cmd.Env = []string{"HOME=" + home, "ANSIBLE_CONFIG=" + config, "LC_ALL=C.UTF-8", "PATH=" + os.Getenv("PATH")}
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("ansible-inventory: %w\n%s", err, &stderr)
	}
	return out, nil
}
