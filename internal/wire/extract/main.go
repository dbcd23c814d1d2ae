// Command extract rewrites internal/wire/models from botocore's API models. The Go SDK carries
// no length, range or pattern constraints, and botocore does.
//
//	go run ./internal/wire/extract BOTOCORE/data internal/wire/models
package main

import (
	"cmp"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/internal/wire"
)

type ref struct {
	Shape string `json:"shape"`
}

type source struct {
	Operations map[string]struct {
		Input ref `json:"input"`
	} `json:"operations"`
	Shapes map[string]struct {
		Members   map[string]ref `json:"members"`
		Required  []string       `json:"required"`
		Member    ref            `json:"member"`
		Key       ref            `json:"key"`
		Value     ref            `json:"value"`
		Min       *float64       `json:"min"`
		Max       *float64       `json:"max"`
		Pattern   string         `json:"pattern"`
		Enum      []string       `json:"enum"`
		Sensitive bool           `json:"sensitive"`
		Exception bool           `json:"exception"`
		Fault     bool           `json:"fault"`
		Error     struct {
			Status int `json:"httpStatusCode"`
		} `json:"error"`
	} `json:"shapes"`
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: extract BOTOCORE_DATA OUTPUT_FOLDER")
	}
	for _, service := range []string{"emr", "emr-serverless", "cloudcontrol"} {
		if err := extract(os.Args[1], os.Args[2], service); err != nil {
			log.Fatal(err)
		}
	}
}

func extract(from, to, service string) error {
	paths, err := filepath.Glob(filepath.Join(from, service, "*", "service-2.json"))
	if err != nil || len(paths) != 1 {
		return fmt.Errorf("found %d models of %s in %s", len(paths), service, from)
	}
	data, err := os.ReadFile(paths[0])
	if err != nil {
		return err
	}
	var src source
	if err := json.Unmarshal(data, &src); err != nil {
		return err
	}
	out := wire.Spec{Inputs: map[string]string{}, Errors: map[string]int{}, Shapes: map[string]*wire.Shape{}}
	for name, op := range src.Operations {
		out.Inputs[name] = op.Input.Shape
		src.copyShape(out.Shapes, op.Input.Shape)
	}
	for name, s := range src.Shapes {
		if s.Exception && (s.Fault || strings.HasPrefix(name, "InternalServer")) {
			out.Errors[name] = cmp.Or(s.Error.Status, http.StatusInternalServerError)
		} else if s.Exception {
			out.Errors[name] = cmp.Or(s.Error.Status, http.StatusBadRequest)
		}
	}
	if data, err = json.Marshal(out, json.Deterministic(true), json.OmitZeroStructFields(true)); err != nil {
		return err
	}
	// One shape a line keeps the diffs of an update readable.
	data = regexp.MustCompile(`\},("[A-Z]\w+":\{)`).ReplaceAll(data, []byte("},\n$1"))
	return os.WriteFile(filepath.Join(to, service+".json"), append(data, '\n'), 0o600)
}

func (src *source) copyShape(to map[string]*wire.Shape, name string) {
	s, ok := src.Shapes[name]
	if !ok || to[name] != nil {
		return
	}
	shape := &wire.Shape{
		Required: s.Required, Item: cmp.Or(s.Member.Shape, s.Value.Shape), Key: s.Key.Shape,
		Min: s.Min, Max: s.Max, Pattern: s.Pattern, Enum: s.Enum, Sensitive: s.Sensitive,
	}
	if name == "Arn" || name == "PolicyDocument" {
		shape.Pattern = "" // the control characters of these two were lost on their way into botocore
	}
	to[name] = shape
	for member, target := range s.Members {
		if shape.Members == nil {
			shape.Members = map[string]string{}
		}
		shape.Members[member] = target.Shape
		src.copyShape(to, target.Shape)
	}
	src.copyShape(to, shape.Item)
	src.copyShape(to, shape.Key)
}
