package ec2

import (
	"cmp"
	"encoding/base64"
	"time"

	"github.com/fake-emr/fake-emr/internal/engine"
)

type keyInput struct {
	tagged
	KeyName string `query:",required" range:"1..255" pattern:"[[:ascii:]]*"`
}

type keyView struct {
	*keyPair
	ID       string    `xml:"keyPairId" filter:"key-pair-id"`
	Since    time.Time `xml:"createTime"`
	Public   string    `xml:"publicKey,omitempty"`
	Material string    `xml:"keyMaterial,omitempty"`
}

func (k *keyPair) view(call) keyView { return keyView{keyPair: k, ID: k.ID, Since: k.Created.UTC()} }

func (in *keyInput) store(c call, k *keyPair) (*keyView, error) {
	if engine.Count[*keyPair](c.Tx, in.KeyName) > 0 {
		return nil, refuse("InvalidKeyPair.Duplicate", "The keypair already exists")
	}
	k.Name = in.KeyName
	err := in.create(c, k)
	return new(k.view(c)), err
}

type createKeyPairInput struct {
	keyInput
	KeyType   string `pattern:"rsa|ed25519"`
	KeyFormat string `pattern:"pem"`
}

// createKeyPair makes a real key. As at AWS, the private half is not kept.
func createKeyPair(c call, in *createKeyPairInput) (*keyView, error) {
	generate := generateRSA
	if in.KeyType == "ed25519" {
		generate = generateEd25519
	}
	k, private, err := generate()
	if err != nil {
		return nil, err
	}
	v, err := in.store(c, k)
	if err != nil {
		return nil, err
	}
	v.Material = private
	return v, nil
}

type importKeyPairInput struct {
	keyInput
	PublicKeyMaterial string `query:",required" range:"0..8192"`
}

func importKeyPair(c call, in *importKeyPairInput) (*keyView, error) {
	text, err := base64.StdEncoding.DecodeString(in.PublicKeyMaterial)
	k := newKeyPair(parsePublicKey(string(text)))
	if err != nil || k == nil {
		return nil, refuse("InvalidKey.Format", "Key is not in valid OpenSSH public key format")
	}
	return in.store(c, k)
}

type describeKeyPairsInput struct {
	Filters          []filter `query:"Filter"`
	Names            []string `query:"KeyName"`
	IDs              []string `query:"KeyPairId"`
	IncludePublicKey bool
}

type keyList struct {
	Items []keyView `xml:"keySet>item"`
}

func describeKeyPairs(c call, in *describeKeyPairsInput) (*keyList, error) {
	for _, name := range in.Names {
		named := under[*keyPair](c.Tx, name)
		if len(named) == 0 {
			return nil, new(keyPair).class().notFound(name)
		}
		in.IDs = append(in.IDs, named[0].ID)
	}
	views, _, err := describe(c, listing{Filters: in.Filters}, in.IDs, (*keyPair).view,
		index[*keyPair]{"key-pair-id", byID[*keyPair]}, index[*keyPair]{"key-name", under[*keyPair]})
	for i, v := range views {
		if in.IncludePublicKey {
			views[i].Public = v.PublicKey + " " + v.Name + "\n"
		}
	}
	return &keyList{views}, err
}

type deleteKeyPairInput struct {
	KeyName string
	ID      string `query:"KeyPairId"`
}

// deleteKeyPair succeeds for a key that does not exist, as EC2 does.
func deleteKeyPair(c call, in *deleteKeyPairInput) (*done, error) {
	if cmp.Or(in.KeyName, in.ID) == "" {
		return nil, refuse("MissingParameter", "The request must contain the parameter KeyName")
	}
	if in.ID != "" {
		removeAll(c, byID[*keyPair](c.Tx, in.ID))
	} else {
		removeAll(c, under[*keyPair](c.Tx, in.KeyName))
	}
	return &done{true}, nil
}
