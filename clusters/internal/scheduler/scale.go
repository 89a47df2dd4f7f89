package scheduler

import (
	"encoding/json"

	"sigs.k8s.io/yaml"
)

// scale is above any bonus that the extender gives: ten points for each of a cluster's nodes.
const scale = 100_000

// CanScale is false once the weights are scaled, and beside an extender of the user's that adds scores.
func (s *Scheduler) CanScale() bool { return s.Settings.Scaled == nil && !s.extended }

// Scale multiplies every weight in a configuration that the scheduler has written with its defaults
// filled in. An extender can then break ties without knowing the scores.
func Scale(written []byte) (map[string]json.RawMessage, error) {
	type weighted struct {
		Name   string `json:"name"`
		Weight int64  `json:"weight"`
	}
	var config struct {
		Profiles []struct {
			SchedulerName string
			Plugins       map[string]map[string][]weighted
		}
	}
	if err := yaml.Unmarshal(written, &config); err != nil {
		return nil, err
	}
	scaled := map[string]json.RawMessage{}
	for _, profile := range config.Profiles {
		for _, point := range []string{"multiPoint", "score"} {
			enabled := profile.Plugins[point]["enabled"]
			for i := range enabled {
				enabled[i].Weight = max(enabled[i].Weight, 1) * scale
			}
		}
		scaled[profile.SchedulerName] = encode(profile.Plugins)
	}
	return scaled, nil
}
