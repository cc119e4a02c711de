package provider

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

func TestDefaultModelsHaveAPriceAndNoShutdownDate(t *testing.T) {
	for _, p := range All() {
		if m := p.Models[p.DefaultModel]; p.DefaultModel != "" && (m.Tariff == nil || m.ShutdownDate != "") {
			t.Errorf("the default model of %s is %s: %+v", p.Name, p.DefaultModel, m)
		}
	}
}

func TestTheManualAndTheExamplesChooseNoModelWithAShutdownDate(t *testing.T) {
	choice := regexp.MustCompile(`(?:model = "|model use )([\w.-]+)`)
	for _, pattern := range []string{"docs/*.md", "examples/*/.ctx/config.toml"} {
		files, _ := filepath.Glob("../../../../" + pattern)
		if len(files) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, chosen := range choice.FindAllStringSubmatch(string(text), -1) {
				for _, p := range All() {
					if date := p.Models[chosen[1]].ShutdownDate; date != "" {
						t.Errorf("%s chooses %s, which is shut down on %s", file, chosen[1], date)
					}
				}
			}
		}
	}
}

func TestCost(t *testing.T) {
	tariff := Tariff{
		Price:     resources.Price{Input: 2, Output: 10, CacheRead: 0.2, CacheWrite: 2.5},
		LongAbove: 1000,
		LongPrice: resources.Price{Input: 4, Output: 15},
	}
	for name, test := range map[string]struct {
		used       model.Usage
		millionths float64
	}{
		"every kind":     {model.Usage{InputTokens: 1000, CachedTokens: 500, CacheWriteTokens: 200, OutputTokens: 10}, 1300},
		"a long request": {model.Usage{InputTokens: 1001, OutputTokens: 10}, 4154},
		"odd counts":     {model.Usage{InputTokens: 10, CachedTokens: 100}, 20},
	} {
		if got := tariff.Cost(test.used) * 1e6; math.Abs(got-test.millionths) > 1e-6 {
			t.Errorf("%s: costs %v millionths, want %v", name, got, test.millionths)
		}
	}
}
