package judge_test

import (
	"regexp"
	"testing"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

func fleet() *result.Observation {
	split := func(east, west int) []result.Copy {
		return []result.Copy{{Cluster: "east", Replicas: &east}, {Cluster: "west", Replicas: &west}}
	}
	east := []result.Copy{{Cluster: "east"}}
	return &result.Observation{
		Clusters: []result.Cluster{
			{},
			{Name: "east", Member: &result.Member{Region: "us", Zones: []string{"1", "2"}, Labels: map[string]string{"env": "prod"}}},
			{Name: "west", Member: &result.Member{Region: "us", Zones: []string{"3"}}},
			{Name: "south", Member: &result.Member{Region: "br"}},
		},
		Propagations: []result.Propagation{
			{Object: id("deployment/web"), Policy: new(id("propagationpolicy/main")), Copies: split(4, 2)},
			{Object: id("deployment/odd"), Policy: new(id("propagationpolicy/even")), Copies: split(2, 1)},
			{Object: id("deployment/lost"), Message: "no cluster fits"},
			{Object: id("secret/used"), RequiredBy: []result.ObjectID{id("deployment/web")}, Copies: east, Scheduled: split(0, 0)},
		},
	}
}

func TestPropagation(t *testing.T) {
	type (
		claim  = scenario.ExpectPropagation
		spread = scenario.Spread
	)
	web, odd, lost, both := ref("deployment/web"), ref("deployment/odd"), ref("deployment/lost"), []string{"west", "east"}
	for name, c := range map[string]struct {
		expect claim
		want   string
	}{
		"clusters":              {claim{Ref: web, Clusters: both, NotClusters: []string{"south"}}, ""},
		"not nowhere":           {claim{Ref: web, Clusters: []string{}}, "clusters | claimed by propagationpolicy/main"},
		"nowhere":               {claim{Ref: lost, Clusters: []string{}, Message: regexp.MustCompile("fits")}, ""},
		"deleted":               {claim{Ref: ref("deployment/gone"), Clusters: []string{}}, ""},
		"never existed":         {claim{Ref: ref("deployment/wbe"), Clusters: []string{}}, "propagation | deployment/web?"},
		"barred, never existed": {claim{Ref: ref("deployment/wbe"), NotClusters: both}, "propagation"},
		"no field":              {claim{Ref: lost}, "propagation"},
		"not delivered":         {claim{Ref: ref("secret/used"), Clusters: both}, "clusters | not delivered to: west"},
		"barred":                {claim{Ref: web, NotClusters: []string{"west"}}, "notClusters"},
		"replicas":              {claim{Ref: web, Replicas: counts{"east": *count(4), "west": *count(2), "south": *count(0)}}, ""},
		"replicas elsewhere":    {claim{Ref: web, Replicas: counts{"east": *count(4)}}, "replicas"},
		"replicas of a Secret":  {claim{Ref: ref("secret/used"), Replicas: counts{"east": *count(0)}}, "replicas"},
		"replicas in a range":   {claim{Ref: odd, Replicas: counts{"east": {Min: new(1)}, "west": {Min: new(1)}}}, ""},
		"by cluster":            {claim{Ref: web, Spread: &spread{By: "cluster", Domains: count(2), MaxSkew: new(1)}}, ""},
		"by zone":               {claim{Ref: web, Spread: &spread{By: "zone", Domains: count(3)}}, ""},
		"by region":             {claim{Ref: web, Spread: &spread{By: "region", MaxPerDomain: new(1)}}, "spread | us: 2"},
		"by a missing label":    {claim{Ref: web, Spread: &spread{By: "env", MaxPerDomain: new(2)}}, "spread | without env"},
		"spread of nothing":     {claim{Ref: lost, Spread: &spread{By: "cluster", MaxPerDomain: new(1)}}, "spread"},
		"policy":                {claim{Ref: web, Policy: "main"}, ""},
		"policy with its kind":  {claim{Ref: web, Policy: "propagationpolicy/main"}, ""},
		"another kind":          {claim{Ref: web, Policy: "clusterpropagationpolicy/main"}, "policy"},
		"unclaimed":             {claim{Ref: lost, Policy: "main"}, "policy | no policy claimed it"},
		"no message":            {claim{Ref: web, Message: regexp.MustCompile(".*")}, "message"},
	} {
		t.Run(name, func(t *testing.T) { verify(t, fleet(), &c.expect, c.want) })
	}
}

func TestCaptures(t *testing.T) {
	captures := func(policy string, objects ...string) scenario.Expectation {
		e := &scenario.ExpectCaptures{Policy: ref("propagationpolicy/" + policy)}
		for _, object := range objects {
			e.Objects = append(e.Objects, ref(object))
		}
		return e
	}
	verify(t, fleet(), captures("main", "secret/used", "deployment/web"), "")
	verify(t, fleet(), captures("idle"), "")
	verify(t, fleet(), captures("main", "deployment/web"), "objects | unexpected: secret/used")
	verify(t, fleet(), captures("even", "deployment/odd", "deployment/web"), "objects | missing: deployment/web")
	verify(t, fleet(), captures("even", "deployment/odd", "secret/typo"), "objects | not on the control plane")
	verify(t, fleet(), captures("typo"), "captures | never existed")
}
