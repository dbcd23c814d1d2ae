// Package iam stores the roles, instance profiles and policies that EMR configurations create.
// It evaluates no policy.
package iam

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// entity is what roles, profiles and policies share. Its Row.ID is given by key.
type entity struct {
	lifecycle.Row
	Name, Path, ARN, UniqueID string
	Tags                      []tag
}

func (e *entity) common() *entity { return e }

const uniqueIDLength = 17 // after its prefix

type tag struct {
	Key   string `query:",required" range:"1..128" pattern:"[\\p{L}\\p{Z}\\p{N}_.:/=+\\-@]+"`
	Value string `range:"0..256" pattern:"[\\p{L}\\p{Z}\\p{N}_.:/=+\\-@]*"`
}

type role struct {
	entity
	Trust, Description string
	MaxSessionDuration int32
	Boundary           string
	Inline             map[string]inlinePolicy // by lower-case name
	Attached           []string                // policy ARNs
}

// References lets a policy's roles be listed without a look at the others.
func (r *role) References() []string {
	facets := handlers.Map(r.Attached, attachedFacet)
	if r.Boundary != "" {
		facets = append(facets, boundaryFacet(r.Boundary))
	}
	return facets
}

func attachedFacet(policyARN string) string { return "attached " + policyARN }
func boundaryFacet(policyARN string) string { return "boundary " + strings.ToLower(policyARN) }

type inlinePolicy struct{ Name, Document string }

type profile struct {
	entity
	Role string // its Row.ID, if there is one
}

type policy struct {
	entity
	Description string
	Versions    []policyVersion // oldest first
	Default     string
	LastVersion int
	// Attachments and Boundaries count the roles that use the policy.
	Attachments, Boundaries int
}

type policyVersion struct {
	ID, Document string
	Created      lifecycle.Time
}

func (*role) Kind() string    { return "iam-role" }
func (*profile) Kind() string { return "iam-instance-profile" }
func (*policy) Kind() string  { return "iam-policy" }

// Facet lists profiles by their role.
func (p *profile) Facet() string { return p.Role }

// key is the Row.ID of a name. IAM ignores letter case, and the prefix keeps a name that a user
// chose from passing for the id of one of EMR's resources.
func key(name string) string { return "iam/" + strings.ToLower(name) }

// lookup finds an entity of the account from any region.
func lookup[T lifecycle.Resource](tx *engine.Tx, nameOrARN string) (found T, ok bool) {
	if strings.HasPrefix(nameOrARN, "arn:") && !strings.Contains(nameOrARN, ":iam::"+tx.Account+":") {
		return found, false
	}
	region := tx.Region
	defer func() { tx.Region = region }()
	tx.Region = ""
	return engine.Get[T](tx, key(lastPart(nameOrARN)))
}

func lastPart(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// Role returns the trust policy of one of the account's roles.
func Role(tx *engine.Tx, nameOrARN string) (trustPolicy string, ok bool) {
	r, ok := lookup[*role](tx, nameOrARN)
	if !ok {
		return "", false
	}
	return r.Trust, true
}

// RoleID returns a role's unique id. A role that the account lacks has one too, made from its ARN.
func RoleID(tx *engine.Tx, arn string) string {
	if r, ok := lookup[*role](tx, arn); ok {
		return r.UniqueID
	}
	return derivedID("AROA", arn)
}

func derivedID(prefix, arn string) string {
	sum := sha256.Sum256([]byte(arn))
	return prefix + base32.StdEncoding.EncodeToString(sum[:])[:uniqueIDLength]
}

// HasProfile reports whether the account has an instance profile.
func HasProfile(tx *engine.Tx, nameOrARN string) bool {
	_, ok := lookup[*profile](tx, nameOrARN)
	return ok
}
