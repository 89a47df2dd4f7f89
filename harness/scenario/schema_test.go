package scenario

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/landfall/landfall/internal/manifest"
)

var update = flag.Bool("update", false, "rewrite the JSON Schema")

const schemaFile = "../../schema/landfall.schema.json"

func TestSchemaFileIsCurrent(t *testing.T) {
	if *update {
		if err := os.WriteFile(schemaFile, Schema(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, err := os.ReadFile(schemaFile); err != nil || !bytes.Equal(stored, Schema()) {
		t.Errorf("the schema is stale (%v); run: go test ./harness/scenario -run Schema -update", err)
	}
}

func TestSchemaAgreesWithTheReader(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	check := func(valid bool, roots []manifest.Node, err error) {
		t.Helper()
		if err != nil || len(roots) == 0 {
			t.Fatal("no document: ", err)
		}
		for _, root := range roots {
			value, err := root.JSON()
			if err != nil {
				t.Fatal(err)
			}
			if err := schema.Validate(value); (err == nil) != valid {
				t.Errorf("%s: got %v, want valid=%v", root.Position(), err, valid)
			}
		}
	}
	for _, file := range []string{"testdata/all.scenario.yaml", "testdata/nodes.yaml"} {
		roots, err := manifest.ReadFile(file)
		check(true, roots, err)
	}
	for _, step := range []string{
		"aply: [a]", "scale: {deploy/web: many}", "expect: [{pods: a/b, runing: 1}]", "expect: [{pods: a/b, running: }]",
		"expect: [{pods: a/b, because: {taints: [a]}}]", "expect: [{admission: a/b}]",
	} {
		roots, err := manifest.Parse(step, []byte(text("s", single, step)))
		check(false, roots, err)
	}
}
