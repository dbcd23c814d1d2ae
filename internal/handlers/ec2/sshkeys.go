package ec2

import (
	"crypto/ed25519"
	"crypto/md5"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// sshStrings encodes values as RFC 4251's strings, each after its length.
func sshStrings(values ...[]byte) (blob []byte) {
	for _, v := range values {
		blob = append(binary.BigEndian.AppendUint32(blob, uint32(len(v))), v...)
	}
	return blob
}

// sshNumber is the content of a positive mpint.
func sshNumber(n *big.Int) []byte { return n.FillBytes(make([]byte, n.BitLen()/8+1)) }

func ed25519Blob(key ed25519.PublicKey) []byte { return sshStrings([]byte("ssh-ed25519"), key) }

// parsePublicKey reads the forms that EC2 imports: an OpenSSH line, an RFC 4716 file, or DER in
// base64. It returns nil for anything else.
func parsePublicKey(text string) any {
	var body string
	if words := strings.Fields(text); len(words) > 1 && strings.HasPrefix(words[0], "ssh-") {
		body = words[1]
	} else {
		for line := range strings.Lines(text) {
			if !strings.ContainsAny(line, `-:"`) { // a marker or a header
				body += strings.TrimSpace(line)
			}
		}
	}
	blob, err := base64.StdEncoding.DecodeString(body)
	if err != nil {
		return nil
	}
	if key, err := x509.ParsePKIXPublicKey(blob); err == nil {
		return key
	}
	var parts [][]byte
	for len(blob) >= 4 && uint64(binary.BigEndian.Uint32(blob)) <= uint64(len(blob)-4) {
		end := 4 + binary.BigEndian.Uint32(blob)
		parts, blob = append(parts, blob[4:end]), blob[end:]
	}
	switch {
	case len(parts) == 2 && string(parts[0]) == "ssh-ed25519" && len(parts[1]) == ed25519.PublicKeySize:
		return ed25519.PublicKey(parts[1])
	case len(parts) == 3 && string(parts[0]) == "ssh-rsa":
		return &rsa.PublicKey{E: int(new(big.Int).SetBytes(parts[1]).Int64()), N: new(big.Int).SetBytes(parts[2])}
	}
	return nil
}

// newKeyPair returns the row of a public key with the fingerprint that EC2 gives it on import,
// or nil if EC2 takes no such key.
func newKeyPair(public any) *keyPair {
	encode := base64.StdEncoding.EncodeToString
	switch key := public.(type) {
	case ed25519.PublicKey:
		sum := sha256.Sum256(ed25519Blob(key))
		return &keyPair{Type: "ed25519", Fingerprint: encode(sum[:]), PublicKey: "ssh-ed25519 " + encode(ed25519Blob(key))}
	case *rsa.PublicKey:
		if der, err := x509.MarshalPKIXPublicKey(key); err == nil {
			sum, blob := md5.Sum(der), sshStrings([]byte("ssh-rsa"), sshNumber(big.NewInt(int64(key.E))), sshNumber(key.N))
			return &keyPair{Type: "rsa", Fingerprint: colonHex(sum[:]), PublicKey: "ssh-rsa " + encode(blob)}
		}
	}
	return nil
}

func colonHex(sum []byte) string { return strings.ReplaceAll(fmt.Sprintf("% x", sum), " ", ":") }

func generateRSA() (k *keyPair, private string, err error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, "", err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	sum := sha1.Sum(der)
	k = newKeyPair(&key.PublicKey)
	k.Fingerprint = colonHex(sum[:]) // of the private key, when EC2 has made it
	return k, string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})), err
}

// generateEd25519 writes the private key as OpenSSH's PROTOCOL.key describes.
func generateEd25519() (k *keyPair, private string, err error) {
	public, key, err := ed25519.GenerateKey(nil)
	secret := slices.Concat(make([]byte, 8), ed25519Blob(public), sshStrings(key, nil)) // two equal check numbers, the key, no comment
	for pad := byte(1); len(secret)%8 != 0; pad++ {
		secret = append(secret, pad)
	}
	none := []byte("none") // the cipher and its key derivation
	file := slices.Concat([]byte("openssh-key-v1\x00"), sshStrings(none, none, nil), []byte{0, 0, 0, 1}, sshStrings(ed25519Blob(public), secret))
	return newKeyPair(public), string(pem.EncodeToMemory(&pem.Block{Type: "OPENSSH PRIVATE KEY", Bytes: file})), err
}
