package manifest

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/google/uuid"
	helm "helm.sh/helm/v4/pkg/chart/v2"
)

// fixedRandom replaces the template functions that give another answer each time. Each template has a
// series of its own, so that an edit to one changes nothing in the others.
type fixedRandom struct {
	seed   string
	now    time.Time
	source *rand.ChaCha8
	made   []string
}

// newFixedRandom gives each revision other values, since charts use them to restart Pods on an upgrade.
func newFixedRandom(release string, revision int) *fixedRandom {
	f := &fixedRandom{seed: fmt.Sprint(release, " ", revision), now: time.Date(2026, time.January, revision, 0, 0, 0, 0, time.UTC)}
	f.enter("")
	return f
}

const enterFunction = "landfallEnter"

// markTemplates makes each template say when it starts, on the line that it starts with.
func markTemplates(chart *helm.Chart) {
	chart.Templates = slices.Clone(chart.Templates)
	for i, file := range chart.Templates {
		marked := *file
		marked.Data = fmt.Appendf(nil, "{{%s %q}}%s", enterFunction, chart.ChartFullPath()+"/"+file.Name, file.Data)
		chart.Templates[i] = &marked
	}
	for _, inner := range chart.Dependencies() {
		markTemplates(inner)
	}
}

func (f *fixedRandom) enter(name string) string {
	f.source = rand.NewChaCha8(sha256.Sum256([]byte(f.seed + " " + name)))
	return ""
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func (f *fixedRandom) functions() template.FuncMap {
	signed := func(name string, _, _ []any, _ int, _ ...any) (certificate, error) { return f.certificate(name) }
	authority := func(name string, _ int, _ ...string) (certificate, error) { return f.certificate(name) }
	return template.FuncMap{
		enterFunction:  f.enter,
		"randAlpha":    f.textOf(letters),
		"randNumeric":  f.textOf(digits),
		"randAlphaNum": f.textOf(letters + digits),
		"randAscii":    f.textOf(letters + digits + "+-./_"),
		"randBytes":    func(count int) string { return f.keep(base64.StdEncoding.EncodeToString(f.bytes(count))) },
		"randInt":      func(least, limit int) int { return least + rand.New(f.source).IntN(limit-least) },
		"uuidv4":       func() string { return f.keep(uuid.Must(uuid.NewRandomFromReader(f.source)).String()) },
		"shuffle":      f.shuffle,
		"now":          func() time.Time { return f.now },
		"keys":         sortedKeys,
		"values":       sortedValues,
		"bcrypt":       f.hash,
		"encryptAES":   f.encrypt,
		"htpasswd":     func(user, password string) string { return user + ":" + f.hash(password) },

		"genPrivateKey":            func(string) (string, error) { return f.encodeKey(f.key()) },
		"genCA":                    authority,
		"genCAWithKey":             authority,
		"genSelfSignedCert":        signed,
		"genSelfSignedCertWithKey": signed,
		"genSignedCert":            signed,
		"genSignedCertWithKey":     signed,
	}
}

func (f *fixedRandom) keep(value string) string {
	f.made = append(f.made, value)
	return value
}

// secrets leaves out what is too short to be a password, and what the chart put in a name or a label.
func (f *fixedRandom) secrets(objects []Object) []string {
	const shortest = 8
	var public strings.Builder
	for _, object := range objects {
		_, _ = fmt.Fprintln(&public, object.GetName(), object.GetLabels())
	}
	return slices.DeleteFunc(f.made, func(value string) bool { return len(value) < shortest || strings.Contains(public.String(), value) })
}

func (f *fixedRandom) bytes(count int) []byte {
	data := make([]byte, count)
	_, _ = f.source.Read(data)
	return data
}

func (f *fixedRandom) textOf(alphabet string) func(int) string {
	return func(count int) string {
		text := f.bytes(max(count, 0))
		for i, b := range text {
			text[i] = alphabet[int(b)%len(alphabet)]
		}
		return f.keep(string(text))
	}
}

func (f *fixedRandom) shuffle(text string) string {
	runes := []rune(text)
	rand.New(f.source).Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
	return f.keep(string(runes))
}

// hash has the form of bcrypt's. No container runs that could check it.
func (f *fixedRandom) hash(password string) string {
	return f.keep(fmt.Sprintf("$2a$10$%.53s", fmt.Sprintf("%x", sha256.Sum256([]byte(f.seed+password)))))
}

// encrypt gives what decryptAES reads: the vector, and then the padded text under AES-256 in CBC mode.
func (f *fixedRandom) encrypt(password, text string) (string, error) {
	var key [32]byte
	copy(key[:], password)
	block, err := aes.NewCipher(key[:])
	if err != nil || text == "" {
		return "", err
	}
	padding := aes.BlockSize - len(text)%aes.BlockSize
	vector, data := f.bytes(aes.BlockSize), append([]byte(text), slices.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, vector).CryptBlocks(data, data)
	return f.keep(base64.StdEncoding.EncodeToString(append(vector, data...))), nil
}

// certificate has the fields that templates read from one of Helm's.
type certificate struct{ Cert, Key string }

// certificate is well-formed, and signs itself. Of the kinds of key, only Ed25519 can be made repeatably.
func (f *fixedRandom) certificate(name string) (certificate, error) {
	key := f.key()
	fields := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, NotBefore: f.now, NotAfter: f.now.AddDate(100, 0, 0),
		IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(f.source, fields, fields, key.Public(), key)
	if err != nil {
		return certificate{}, err
	}
	encoded, err := f.encodeKey(key)
	return certificate{Cert: f.encode("CERTIFICATE", signed), Key: encoded}, err
}

func (f *fixedRandom) key() ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(f.bytes(ed25519.SeedSize))
}

func (f *fixedRandom) encodeKey(key ed25519.PrivateKey) (string, error) {
	data, err := x509.MarshalPKCS8PrivateKey(key)
	return f.encode("PRIVATE KEY", data), err
}

func (f *fixedRandom) encode(kind string, data []byte) string {
	return f.keep(string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})))
}

func sortedKeys(dictionaries ...map[string]any) []string {
	keys := []string{}
	for _, dictionary := range dictionaries {
		keys = append(keys, slices.Sorted(maps.Keys(dictionary))...)
	}
	return keys
}

func sortedValues(dictionary map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dictionary) {
		values = append(values, dictionary[key])
	}
	return values
}
