package apiserver

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// seedFormat changes whenever the API server's flags or the layout of a seed do.
const seedFormat = 2

// seed is the paths that may hold the objects that a new cluster starts with, saved from an earlier start:
// the API server's own, and the add-ons' CRDs. It holds no credentials. It is only a cache, so
// one that is missing, damaged or cannot be written just means a slower start.
type seed []string

func seedOf(run *control.Run, plan control.Plan) seed {
	key := fmt.Sprintln(seedFormat, run.Kubernetes.Fingerprint, control.GateFlag(plan.Kubernetes.FeatureGates), plan.Karmada,
		plan.SettingsArgs(run.Kubernetes.Minor()))
	manifests := sha256.New()
	for _, manifest := range plan.Manifests {
		_, _ = manifests.Write(manifest)
	}
	return run.Store.Seeds(digest(fmt.Sprintf("%s%v", key, manifests.Sum(nil))))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (s seed) load() []journal.Write {
	for _, path := range s {
		if writes := readSeed(path); writes != nil {
			return writes
		}
	}
	return nil
}

func readSeed(path string) []journal.Write {
	content, err := os.ReadFile(path)
	if err != nil || len(content) < crc32.Size || binary.BigEndian.Uint32(content) != crc32.ChecksumIEEE(content[crc32.Size:]) {
		return nil
	}
	var writes []journal.Write
	if gob.NewDecoder(bytes.NewReader(content[crc32.Size:])).Decode(&writes) != nil {
		return nil
	}
	return writes
}

func (s seed) save(writes []journal.Write) {
	var body bytes.Buffer
	if len(s) == 0 || gob.NewEncoder(&body).Encode(writes) != nil || os.MkdirAll(filepath.Dir(s[0]), 0o755) != nil {
		return
	}
	// Racing writers can tear the file, which the checksum shows, and the next start mends.
	content := append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(body.Bytes())), body.Bytes()...)
	_ = os.WriteFile(s[0], content, 0o644)
}
